// A user's election, in which whoever creates a znode leads. With FLAWED set, so does whoever finds it there.
#include <cstdlib>

#include <zksim/gtest.h>
#include <zookeeper/zookeeper.h>

static void contend(bool is_flawed) {
    zhandle_t *zk = zookeeper_init(zksim_hosts(), nullptr, 4000, nullptr, nullptr, 0);
    int result = zoo_create(zk, "/leader", "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, nullptr, 0);
    if (result == ZOK || is_flawed) zksim_hold("leader", 1);
    zksim_sleep(60000);
}

static void elect(bool is_flawed) {
    zksim_cluster_start(nullptr);
    for (const char *name : {"a", "b", "c"}) zksim::spawn(name, [=] { contend(is_flawed); });
    zksim_sleep(1000);
}

ZKSIM_TEST(Election, HasAWinner, .seeds = 10) {
    elect(false);
    EXPECT_STREQ(zksim_holder("leader"), zksim_owner("/leader"));
}

ZKSIM_TEST(Election, HasOneLeader, .seeds = 10, .variant = "a, b & c (3)") { elect(std::getenv("FLAWED")); }
