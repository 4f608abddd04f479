/* The single-threaded client, libzookeeper_st, runs from the select loop of its manual. */
#include <dlfcn.h>
#include <sys/select.h>

#include "harness/tests/assertions.h"

#include <zksim/cmocka.h>
#include <zookeeper/zookeeper.h>

static void ignore_reply(int status, const char *path, const void *context) { (void)status, (void)path, (void)context; }

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *context) {
    (void)path, (void)context;
    if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE)
        zoo_acreate(zk, "/member", "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, ignore_reply, NULL);
}

static void turn(zhandle_t *zk) {
    int number = -1, interest = 0;
    struct timeval timeout = {0, 100000};
    zookeeper_interest(zk, &number, &interest, &timeout);
    fd_set reads, writes;
    FD_ZERO(&reads);
    FD_ZERO(&writes);
    if (number >= 0 && interest & ZOOKEEPER_READ) FD_SET(number, &reads);
    if (number >= 0 && interest & ZOOKEEPER_WRITE) FD_SET(number, &writes);
    if (select(number + 1, &reads, &writes, NULL, &timeout) > 0)
        zookeeper_process(zk, (FD_ISSET(number, &reads) ? ZOOKEEPER_READ : 0) |
                                  (FD_ISSET(number, &writes) ? ZOOKEEPER_WRITE : 0));
}

static void be_a_member(void *unused) {
    (void)unused;
    for (;;) {
        zhandle_t *zk = zookeeper_init("localhost:2181", on_event, 4000, NULL, NULL, 0);
        while (is_unrecoverable(zk) == ZOK) turn(zk);
        zookeeper_close(zk);
    }
}

static void a_session_lives_on_pings_expires_in_a_cut_and_is_replaced(void) {
    zksim_cluster_start(&(zksim_cluster_options){.hosts = "localhost:2181"});
    zksim_spawn("a", be_a_member, NULL);
    zksim_eventually(zksim_owner("/member"), 1000);
    int64_t session = zksim_owner_session("/member");
    zksim_sleep(30000);
    assert_int_equal(zksim_owner_session("/member"), session);
    zksim_isolate("a");
    zksim_eventually(!zksim_owner("/member"), 7000);
    zksim_heal();
    zksim_eventually(zksim_owner("/member"), 10000);
    assert_int_not_equal(zksim_owner_session("/member"), session);
}

static void the_client_is_the_single_threaded_one(void **state) {
    (void)state;
    Dl_info found;
    assert_true(dladdr(dlsym(RTLD_NEXT, "zookeeper_init"), &found));
    assert_contains(found.dli_fname, "libzookeeper_st");
}

static void real_threads_give_the_same_digest(void **state) {
    (void)state;
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        setenv("ZKSIM_THREADS", i ? "1" : "0", 1);
        digests[i] =
            zksim_run("member", a_session_lives_on_pings_expires_in_a_cut_and_is_replaced, &(zksim_options){.seeds = 4})
                .digest;
    }
    assert_int_equal(digests[0], digests[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_client_is_the_single_threaded_one),
        zksim_test(a_session_lives_on_pings_expires_in_a_cut_and_is_replaced, .seeds = 20),
        cmocka_unit_test(real_threads_give_the_same_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
