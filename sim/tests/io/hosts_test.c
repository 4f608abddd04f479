/* The cluster answers at a connect string that is fixed in the code under test. */
#include "sim/tests/io/kit.h"

static const char *server_at(const char *hosts) {
    static int count;
    char name[16];
    snprintf(name, sizeof name, "p%d", ++count);
    connect_with((struct client){.process = name, .hosts = hosts});
    return zksim_server_of(name);
}

static void each_entry_is_a_server_and_the_chroot_exists(void) {
    zksim_cluster_start(&(zksim_cluster_options){.hosts = " ZK-a.prod : 2181 ,zk-b.prod:2182, 10.1.2.3:9,/App/v1 "});
    assert_string_equal(zksim_hosts(), "zk-a.prod:2181,zk-b.prod:2182,10.1.2.3:9/App/v1");
    assert_string_equal(server_at("zk-a.prod:2181"), "zk1");
    assert_string_equal(server_at("ZK-B.PROD:2182"), "zk2");
    assert_string_equal(server_at("10.1.2.3:9"), "zk3");
    assert_string_equal(server_at("zk2:2181"), "zk2");
    assert_fails(dial("zk-b.prod", 2181), EHOSTUNREACH);
    assert_int_equal(create(connect_as("a"), "/x", ZOO_EPHEMERAL), ZOK);
    assert_string_equal(zksim_owner("/App/v1/x"), "a");
}

static void ports_of_localhost_are_servers_that_faults_hit(void) {
    zksim_cluster_start(&(zksim_cluster_options){.servers = 3, .hosts = "localhost:2181,localhost:2182"});
    assert_string_equal(server_at("127.0.0.1:2182"), "zk2");
    struct client *client = connect_as("a");
    const char *first = zksim_server_of("a");
    zksim_partition("a", first);
    zksim_eventually(client->disconnects > 0 && client->state == ZOO_CONNECTED_STATE, 10000);
    assert_string_not_equal(zksim_server_of("a"), first);
}

static void a_host_with_a_servers_name_is_that_server(void) {
    zksim_cluster_start(&(zksim_cluster_options){.hosts = "zk0:2181,zk1:2181,zk2:3000"});
    assert_string_equal(server_at("zk0:2181"), "zk3");
    assert_string_equal(server_at("zk1:2181"), "zk1");
    assert_string_equal(server_at("zk2:3000"), "zk2");
}

static void start_with_its_argument(void) { zksim_cluster_start(zksim_arg()); }

static void a_bad_string_is_refused_with_its_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {" ", "names no server"},
        {"/app", "names no server"},
        {"a:1,b", "\"b\" has no port"},
        {"a:", "the port of \"a:\" is no number"},
        {"a:65536", "from 1 to 65535"},
        {"a:1 b:2", "the port of \"a:1 b:2\""},
        {":1", "\"\" is no host name"},
        {"a b:1", "\"a b\" is no host name"},
        {"[::1]:2181", "only IPv4"},
        {"a:1/app/", "the chroot \"/app/\" is no valid znode path"},
        {"localhost:1,127.0.0.1:1", "127.0.0.1:1 names the same server as localhost:1"},
        {"a:1,b:1,c:1", "names 3 servers, but the cluster has 2"},
        {"a:1,a:2,a:3,a:4,a:5,a:6,a:7,a:8,a:9,a:10,a:11,a:12,a:13", "at most 12 servers"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        zksim_options options = {.seeds = 1, .arg = &(zksim_cluster_options){.servers = 2, .hosts = cases[i][0]}};
        zksim_result result = run_quietly(start_with_its_argument, options, NULL);
        assert_contains(result.message, "zksim_cluster_start: hosts");
        assert_contains(result.message, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        simulated(each_entry_is_a_server_and_the_chroot_exists, .seeds = 4),
        simulated(ports_of_localhost_are_servers_that_faults_hit, .seeds = 4),
        simulated(a_host_with_a_servers_name_is_that_server, .seeds = 4),
        cmocka_unit_test(a_bad_string_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
