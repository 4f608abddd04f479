/* zksim/server.h does what it says, as the real C client sees it. */
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>

#include "harness/server/tests/raw_client.h"

static const zksim_server_options ONE = {0}, THREE = {.servers = 3};

static const char *others_than(const char *server) {
    return strcmp(server, "zk1") == 0 ? "zk2,zk3" : strcmp(server, "zk2") == 0 ? "zk1,zk3" : "zk1,zk2";
}

static const char *a_follower(zksim_server *cluster) {
    return strcmp(zksim_server_leader(cluster), "zk1") == 0 ? "zk2" : "zk1";
}

static bool another_leads(zksim_server *cluster, const char *earlier) {
    const char *leader = zksim_server_leader(cluster);
    return leader && strcmp(leader, earlier) != 0;
}

TEST(the_default_is_one_server_with_a_tick_of_two_seconds) {
    zksim_server *cluster = zksim_server_start(NULL);
    char hosts[32];
    snprintf(hosts, sizeof hosts, "127.0.0.1:%d", zksim_server_port(cluster, "zk1"));
    assert_string_equal(zksim_server_hosts(cluster), hosts);
    zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    zhandle_t *zk = zookeeper_init(hosts, NULL, 1000000, NULL, NULL, 0);
    assert_int_equal(zoo_exists(zk, "/", 0, NULL), ZOK);
    assert_int_equal(zoo_recv_timeout(zk), 20 * 2000);
    zookeeper_close(zk);
    zksim_server_close(cluster);
}

TEST(every_server_and_observer_serves_the_same_data) {
    zksim_server *cluster = start((zksim_server_options){.servers = 3, .observers = 1});
    assert_int_equal(create(connect_to_hosts(zksim_server_hosts(cluster), 0), "/a", 0), ZOK);
    const char *servers[] = {"zk1", "zk2", "zk3", "zk4"};
    for (int i = 0; i < 4; i++) assert_int_equal(exists(connect_to(cluster, servers[i], 0), "/a"), ZOK);
}

TEST(a_port_can_be_asked_for_as_soon_as_its_cluster_is_closed) {
    zksim_server *first = zksim_server_start(NULL);
    int port = zksim_server_port(first, "zk1"), client = raw_session(port);
    zksim_server_close(first);
    assert_int_equal(raw_drain(client), 0);
    close(client);
    assert_int_equal(zksim_server_port(start((zksim_server_options){.port = port}), "zk1"), port);
}

TEST(a_port_in_use_is_refused) {
    int port = zksim_server_port(start(ONE), "zk1");
    char words[64];
    snprintf(words, sizeof words, "127.0.0.1:%d: the port is in use", port);
    assert_refused(zksim_server_start(&(zksim_server_options){.port = port}), words);
}

TEST(a_server_that_is_down_keeps_its_port_from_others) {
    zksim_server *cluster = start(ONE);
    assert_true(zksim_server_stop(cluster, NULL));
    assert_refused(zksim_server_start(&(zksim_server_options){.port = zksim_server_port(cluster, "zk1")}), "in use");
    assert_true(zksim_server_restart(cluster, NULL));
}

TEST(bad_options_are_refused_with_their_cause) {
    static const struct {
        zksim_server_options options;
        const char *words;
    } cases[] = {
        {{.servers = -1}, "1 to 7 servers"},
        {{.servers = 8}, "1 to 7 servers"},
        {{.observers = -1}, "0 to 5 observers"},
        {{.observers = 6}, "0 to 5 observers"},
        {{.tick_ms = INT64_MIN}, "a tick lasts"},
        {{.tick_ms = INT64_MAX}, "a tick lasts"},
        {{.port = -1}, "from 1 to 65535"},
        {{.port = 65536}, "from 1 to 65535"},
        {{.port = 65534, .servers = 3}, "1 to 65533"},
        {{.reap_interval_ms = -1}, "cannot be negative"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(zksim_server_start(&cases[i].options), cases[i].words);
}

TEST(a_bad_call_is_refused_and_changes_nothing) {
    zksim_server *cluster = start(THREE);
    assert_refused(zksim_server_stop(cluster, "zk1,zk9"), "zk9");
    assert_refused(zksim_server_kill(cluster, ""), "unknown");
    assert_refused(zksim_server_port(cluster, NULL) != -1, "unknown");
    assert_refused(zksim_server_partition(cluster, "zk1", "zk1,zk2"), "both sides");
    assert_refused(zksim_server_partition(cluster, "zk1", NULL), "both sides");
    assert_refused(zksim_server_partition(cluster, "zk1", "clients"), "unknown server");
    assert_refused(zksim_server_expire_session(cluster, 42), "not alive");
    assert_refused(zksim_server_heal(NULL), "NULL");
    assert_int_equal(create(connect_to(cluster, "zk1", 0), "/a", 0), ZOK);
}

TEST(stopping_closes_connections_and_refuses_new_ones) {
    zksim_server *cluster = start(ONE);
    int port = zksim_server_port(cluster, "zk1"), client = raw_session(port);
    assert_true(zksim_server_stop(cluster, "zk1"));
    assert_int_equal(raw_drain(client), 0);
    close(client);
    assert_int_equal(raw_connect(port), -1);
    assert_int_equal(errno, ECONNREFUSED);
    assert_refused(zksim_server_stop(cluster, "zk1"), "is not running");
    assert_refused(zksim_server_leader(cluster), "no server leads");
}

TEST(stopping_the_leader_returns_once_another_leads) {
    zksim_server *cluster = start(THREE);
    const char *leader = zksim_server_leader(cluster);
    assert_true(zksim_server_stop(cluster, leader));
    assert_true(another_leads(cluster, leader));
}

TEST(killing_resets_connections) {
    zksim_server *cluster = start(ONE);
    int client = raw_session(zksim_server_port(cluster, "zk1"));
    assert_true(zksim_server_kill(cluster, NULL));
    assert_int_equal(raw_drain(client), ECONNRESET);
    close(client);
}

TEST(ports_data_and_sessions_outlast_a_restart_of_all) {
    for (int i = 0; i < 4; i++) {
        zksim_server *cluster = start(i < 2 ? ONE : THREE);
        struct client *client = connect_to_hosts(zksim_server_hosts(cluster), 0);
        assert_int_equal(create(client, "/mine", ZOO_EPHEMERAL), ZOK);
        assert_true((i % 2 ? zksim_server_kill : zksim_server_stop)(cluster, NULL));
        assert_true(zksim_server_restart(cluster, NULL));
        assert_non_null(zksim_server_leader(cluster));
        eventually(exists(client, "/mine") == ZOK);
    }
}

TEST(a_server_that_cannot_listen_stays_down) {
    zksim_server *cluster = start(ONE);
    assert_true(zksim_server_stop(cluster, NULL));
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){STDERR_FILENO + 1, usual.rlim_max});
    bool restarted = zksim_server_restart(cluster, NULL);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_refused(restarted, "cannot listen");
    assert_null(zksim_server_leader(cluster));
    assert_true(zksim_server_restart(cluster, NULL));
}

TEST(a_restarted_follower_has_what_it_missed) {
    zksim_server *cluster = start(THREE);
    const char *follower = a_follower(cluster);
    assert_true(zksim_server_kill(cluster, follower));
    assert_int_equal(create(connect_to(cluster, zksim_server_leader(cluster), 0), "/missed", 0), ZOK);
    assert_true(zksim_server_restart(cluster, follower));
    int client = raw_session(zksim_server_port(cluster, follower)); /* which does not retry */
    assert_int_equal(raw_call(client, raw_create("/missed", 0, 0)), ZNODEEXISTS);
    close(client);
}

TEST(a_session_outlasts_the_leader) {
    zksim_server *cluster = start(THREE);
    struct client *client = connect_to_hosts(zksim_server_hosts(cluster), 0);
    assert_int_equal(create(client, "/mine", ZOO_EPHEMERAL), ZOK);
    const char *leader = zksim_server_leader(cluster);
    assert_true(zksim_server_stop(cluster, leader));
    eventually(another_leads(cluster, leader));
    eventually(exists(client, "/mine") == ZOK);
}

TEST(a_leader_that_is_cut_off_is_replaced_and_catches_up_when_healed) {
    zksim_server *cluster = start((zksim_server_options){.servers = 3, .tick_ms = 200});
    const char *leader = zksim_server_leader(cluster);
    assert_true(zksim_server_partition(cluster, leader, others_than(leader)));
    eventually(another_leads(cluster, leader));
    assert_int_equal(create(connect_to(cluster, zksim_server_leader(cluster), 0), "/missed", 0), ZOK);
    assert_true(zksim_server_heal(cluster));
    struct client *client = connect_to(cluster, leader, 0);
    eventually(exists(client, "/missed") == ZOK);
}

TEST(a_server_without_a_quorum_can_serve_reads) {
    zksim_server *cluster = start((zksim_server_options){.servers = 3, .read_only_mode = true});
    assert_true(zksim_server_stop(cluster, NULL));
    assert_true(zksim_server_restart(cluster, "zk1"));
    struct client *client = connect_to(cluster, "zk1", ZOO_READONLY);
    assert_int_equal(zoo_exists(client->zk, "/", 0, NULL), ZOK);
    assert_int_equal(create(client, "/a", 0), ZNOTREADONLY);
}

TEST(expiring_a_session_ends_it_and_no_other) {
    zksim_server *cluster = start(THREE);
    struct client *doomed = connect_to(cluster, "zk1", 0), *other = connect_to(cluster, "zk2", 0);
    assert_int_equal(create(doomed, "/mine", ZOO_EPHEMERAL), ZOK);
    assert_true(zksim_server_expire_session(cluster, zoo_client_id(doomed->zk)->client_id));
    assert_int_equal(exists(other, "/mine"), ZNONODE);
    eventually(doomed->state == ZOO_EXPIRED_SESSION_STATE);
}

TEST(clusters_that_run_at_once_share_nothing) {
    zksim_server *clusters[] = {start(ONE), start(THREE), start(ONE)};
    struct client *clients[3];
    for (int i = 0; i < 3; i++) {
        clients[i] = connect_to_hosts(zksim_server_hosts(clusters[i]), 0);
        assert_int_equal(create(clients[i], "/a", 0), ZOK);
    }
    assert_true(zksim_server_kill(clusters[0], NULL));
    for (int i = 1; i < 3; i++) assert_int_equal(exists(clients[i], "/a"), ZOK);
}

static void *restart_often(void *cluster) {
    for (int i = 0; i < 100; i++)
        if (!zksim_server_restart(cluster, NULL) || zksim_server_leader(cluster) == NULL) return NULL;
    return cluster;
}

TEST(any_thread_may_call_and_keeps_its_own_error) {
    zksim_server *cluster = start(ONE);
    assert_false(zksim_server_stop(cluster, "mine"));
    pthread_t threads[4];
    void *results[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, restart_often, i ? cluster : NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], &results[i]);
    for (int i = 0; i < 4; i++) assert_ptr_equal(results[i], i ? cluster : NULL);
    assert_contains(zksim_server_error(), "mine");
}

TEST(a_fault_hits_the_client_that_it_names_and_no_other) {
    zksim_server *cluster = start(THREE);
    struct client *a = connect_to_hosts(zksim_server_client(cluster, "a"), 0), *other = connect_to(cluster, "zk1", 0);
    assert_ptr_equal(zksim_server_client(cluster, "a"), zksim_server_client(cluster, "a"));
    assert_true(zksim_server_control(cluster, "on a create /a lose-reply", NULL));
    assert_int_equal(create(a, "/a", ZOO_EPHEMERAL), ZCONNECTIONLOSS);
    assert_int_equal(exists(other, "/a"), ZOK);
    assert_true(zksim_server_control(cluster, "expire a", NULL));
    assert_int_equal(exists(other, "/a"), ZNONODE);
    eventually(a->state == ZOO_EXPIRED_SESSION_STATE);
}

TEST(control_gives_its_reply_or_the_cause_of_its_failure) {
    zksim_server *cluster = start(ONE);
    char *reply;
    assert_true(zksim_server_control(cluster, "on * create hold-reply", &reply));
    assert_string_equal(reply, "{\"version\":1,\"ok\":true,\"trigger\":1}");
    free(reply);
    assert_refused(zksim_server_control(cluster, "isolate a", &reply), "unknown node \"a\"");
    assert_null(reply);
    assert_refused(zksim_server_control(cluster, "spawn a -- true", NULL), "only the zksim command");
    assert_refused(zksim_server_control(cluster, NULL, NULL), "expected a verb");
    assert_refused(zksim_server_control(NULL, "heal", NULL), "the cluster is NULL");
    assert_refused(zksim_server_client(cluster, NULL), "is no name");
    assert_refused(zksim_server_client(cluster, "zk1"), "zk1 is a server");
    assert_true(zksim_server_control(cluster, "hold test leader", NULL));
    assert_refused(zksim_server_control(cluster, "hold test leader", NULL), "has 2 holders");
}

static void *run_chaos(void *cluster) { return zksim_server_control(cluster, "chaos 1m", NULL) ? NULL : cluster; }

static bool has_chaos(zksim_server *cluster) {
    char *status;
    assert_true(zksim_server_control(cluster, "status", &status));
    bool found = strstr(status, "\"chaos\":true");
    free(status);
    return found;
}

TEST(a_call_that_waits_holds_up_no_other) {
    zksim_server *cluster = start(ONE);
    zksim_server_client(cluster, "a");
    pthread_t thread;
    pthread_create(&thread, NULL, run_chaos, cluster);
    eventually(has_chaos(cluster));
    for (int i = 0; i < 2; i++) zksim_server_control(cluster, "hold a leader", NULL); /* which ends it */
    void *failed;
    pthread_join(thread, &failed);
    assert_non_null(failed);
}

/* Closes a cluster with a session, half a frame, a server down and a cut link, and fails to start another. */
static void *live_untidily(void *unused) {
    zksim_server *cluster = zksim_server_start(&THREE);
    const char *leader = zksim_server_leader(cluster), *follower = a_follower(cluster);
    int port = zksim_server_port(cluster, leader), client = raw_session(port);
    assert_int_equal(raw_call(client, raw_create("/mine", 1000, ZOO_EPHEMERAL)), ZOK);
    assert_true(raw_send(client, (struct frame){"\0\0\1\0half", 8}));
    assert_true(zksim_server_stop(cluster, follower) && zksim_server_partition(cluster, leader, follower));
    assert_true(zksim_server_client(cluster, "a") && zksim_server_control(cluster, "on a * lose-reply", NULL));
    assert_null(zksim_server_start(&(zksim_server_options){.port = port}));
    zksim_server_close(cluster);
    close(client);
    return unused;
}

/* What a thread has freed counts as in use until the thread ends. */
static void live_on_a_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, live_untidily, NULL);
    pthread_join(thread, NULL);
}

TEST(closing_leaves_no_thread_socket_or_memory) {
    int threads = count_entries("/proc/self/task");
    for (int i = 0; i < 3; i++) live_on_a_thread(); /* libuv and libc set some things up once a process */
    int descriptors = count_entries("/proc/self/fd");
    size_t heap = heap_size();
    for (int i = 0; i < 20; i++) live_on_a_thread();
    assert_in_range(heap_size(), 0, heap);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    eventually(count_entries("/proc/self/task") <= threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        tidy_test(the_default_is_one_server_with_a_tick_of_two_seconds),
        tidy_test(every_server_and_observer_serves_the_same_data),
        tidy_test(a_port_can_be_asked_for_as_soon_as_its_cluster_is_closed),
        tidy_test(a_port_in_use_is_refused),
        tidy_test(a_server_that_is_down_keeps_its_port_from_others),
        tidy_test(bad_options_are_refused_with_their_cause),
        tidy_test(a_bad_call_is_refused_and_changes_nothing),
        tidy_test(stopping_closes_connections_and_refuses_new_ones),
        tidy_test(stopping_the_leader_returns_once_another_leads),
        tidy_test(killing_resets_connections),
        tidy_test(ports_data_and_sessions_outlast_a_restart_of_all),
        tidy_test(a_server_that_cannot_listen_stays_down),
        tidy_test(a_restarted_follower_has_what_it_missed),
        tidy_test(a_session_outlasts_the_leader),
        tidy_test(a_leader_that_is_cut_off_is_replaced_and_catches_up_when_healed),
        tidy_test(a_server_without_a_quorum_can_serve_reads),
        tidy_test(expiring_a_session_ends_it_and_no_other),
        tidy_test(clusters_that_run_at_once_share_nothing),
        tidy_test(any_thread_may_call_and_keeps_its_own_error),
        tidy_test(a_fault_hits_the_client_that_it_names_and_no_other),
        tidy_test(control_gives_its_reply_or_the_cause_of_its_failure),
        tidy_test(a_call_that_waits_holds_up_no_other),
        tidy_test(closing_leaves_no_thread_socket_or_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
