/* The client's states, its retries and its closing. */
#include <dlfcn.h>
#include <zookeeper/zookeeper.h>

#include "fixture.h"

static zkrec_client *client;
static char heard[256];

static void record(void *unused, zkrec_state state) {
    (void)unused;
    static const char *const NAMES[] = {"", "connected ", "suspended ", "reconnected ", "lost ", "read-only "};
    strncat(heard, NAMES[state], sizeof heard - strlen(heard) - 1);
}

#define hears(states, within_ms) zksim_eventually(strcmp(heard, states " ") == 0, within_ms)

static void start_listening_client(int servers, zkrec_client_options options) {
    start_ensemble(servers);
    client = spawn_client("a", options);
    must(zkrec_client_add_listener(client, record, NULL));
    hears("connected", SOON_MS);
}

static int64_t session_of_client(void) {
    zkrec_stat stat;
    must(zkrec_create(client, "/mark", NULL, 0, &(zkrec_create_options){.mode = ZKREC_EPHEMERAL}, NULL));
    must(zkrec_exists(client, "/mark", &stat));
    must(zkrec_delete(client, "/mark", 0));
    return stat.owner;
}

static void nothing_is_heard_before_the_first_connection(void) {
    start_ensemble(1);
    zksim_kill("zk1");
    client = start_client((zkrec_client_options){.retry.kind = ZKREC_RETRY_NEVER});
    must(zkrec_client_add_listener(client, record, NULL));
    expect(zkrec_client_await(client, RECOVERY_MS), ZKREC_TIMEOUT);
    expect(zkrec_exists(client, "/", NULL), ZKREC_CONNECTION_LOSS);
    assert_string_equal(heard, "");
    zksim_restart("zk1");
    hears("connected", RECOVERY_MS);
}

static void short_outage_keeps_the_session(void) {
    start_listening_client(3, (zkrec_client_options){0});
    int64_t session = session_of_client();
    zksim_refuse("a");
    hears("connected suspended", SOON_MS);
    zksim_heal();
    hears("connected suspended reconnected", SOON_MS);
    zksim_sleep(RECOVERY_MS);
    assert_int_equal(session_of_client(), session);
}

static void expired_session_is_replaced(void) {
    start_listening_client(3, (zkrec_client_options){0});
    int64_t session = session_of_client();
    zksim_expire("a");
    hears("connected suspended lost reconnected", SOON_MS);
    assert_int_not_equal(session_of_client(), session);
}

static void client_that_is_cut_off_declares_the_loss_itself(void) {
    start_listening_client(3, (zkrec_client_options){0});
    zksim_isolate("a");
    hears("connected suspended", SESSION_MS);
    int64_t suspended_ms = zksim_now();
    hears("connected suspended lost", 2 * SESSION_MS);
    assert_in_range(zksim_now() - suspended_ms, SESSION_MS - TICK_MS, SESSION_MS + TICK_MS);
    zksim_heal();
    hears("connected suspended lost reconnected", RECOVERY_MS);
}

static void listen_slowly(void *unused, zkrec_state state) {
    (void)unused;
    if (state == ZKREC_STATE_CONNECTED) zksim_sleep(RECOVERY_MS);
}

static void listener_that_falls_behind_still_hears_of_the_loss(void) {
    start_listening_client(3, (zkrec_client_options){0});
    must(zkrec_client_add_listener(client, listen_slowly, NULL));
    zksim_sleep(SOON_MS);
    zksim_expire("a");
    zksim_sleep(SOON_MS);
    zksim_disconnect("a");
    hears("connected suspended lost reconnected", RECOVERY_MS);
}

static void start_plain_client(void *unused) {
    (void)unused;
    client = start_client((zkrec_client_options){0});
}

/* After its first round libzookeeper alone would try only two of the four, for ever. */
static void any_one_of_four_servers_is_found(void) {
    static const char *const ALL_BUT_ONE[] = {"zk2,zk3,zk4", "zk1,zk3,zk4", "zk1,zk2,zk4", "zk1,zk2,zk3"};
    start_ensemble(4);
    zksim_spawn("a", NULL, NULL);
    zksim_isolate("a");
    zksim_call("a", start_plain_client, NULL);
    zksim_sleep(RECOVERY_MS);
    zksim_heal();
    zksim_partition("a", ALL_BUT_ONE[zksim_random(4)]);
    must(zkrec_client_await(client, RECOVERY_MS));
}

static void read_outlasts_a_lost_session(void) {
    start_listening_client(3, (zkrec_client_options){0});
    zksim_on(&(zksim_trigger){.op = "exists", .action = ZKSIM_LOSE_REPLY, .outage_ms = 2 * SESSION_MS});
    must(zkrec_exists(client, "/", NULL));
    hears("connected suspended lost reconnected", SOON_MS);
}

static void call_gives_up_when_its_policy_does(void) {
    zkrec_retry twice = {.kind = ZKREC_RETRY_N_TIMES, .max_retries = 2, .sleep_ms = 500};
    start_listening_client(1, (zkrec_client_options){.connection_timeout_ms = 1000, .retry = twice});
    zksim_refuse("a");
    hears("connected suspended", SOON_MS);
    int64_t began_ms = zksim_now();
    expect(zkrec_set(client, "/", "x", 1, ZKREC_ANY_VERSION, NULL), ZKREC_CONNECTION_LOSS);
    assert_in_range(zksim_now() - began_ms, 3 * 1000 + 2 * 500, 3 * 1000 + 3 * 500);
}

static void close_later(void *unused) {
    (void)unused;
    zksim_sleep(SOON_MS + (int64_t)zksim_random(RECOVERY_MS));
    zkrec_client_close(client);
}

static void close_ends_a_call_that_would_retry_for_ever(void) {
    start_listening_client(1, (zkrec_client_options){.connection_timeout_ms = 1000, .retry.kind = ZKREC_RETRY_FOREVER});
    zksim_isolate("a");
    zksim_spawn("closer", close_later, NULL);
    expect(zkrec_exists(client, "/", NULL), ZKREC_CLOSED);
}

static void close_ends_the_session_at_once(void) {
    start_listening_client(3, (zkrec_client_options){0});
    zkrec_create_options options = {.mode = ZKREC_EPHEMERAL};
    must(zkrec_create(client, "/mine", NULL, 0, &options, NULL));
    zkrec_client_free(client);
    zksim_eventually(zksim_child_count("/mine") < 0, SOON_MS);
    assert_string_equal(heard, "connected ");
}

static void credentials_outlive_the_session(void) {
    zkrec_auth auth = {"digest", "user:secret", strlen("user:secret")};
    zkrec_acl mine = {ZKREC_MAY_ALL, "auth", NULL};
    start_listening_client(1, (zkrec_client_options){.auth = &auth, .auth_count = 1, .acl = &mine, .acl_count = 1});
    must(zkrec_create(client, "/private", NULL, 0, NULL, NULL));
    zksim_expire("a");
    must(zkrec_get(client, "/private", NULL, NULL, NULL));
    expect(zkrec_get(spawn_client("b", (zkrec_client_options){0}), "/private", NULL, NULL, NULL), ZKREC_NO_AUTH);
}

static void refused_credentials_end_the_client(void) {
    start_ensemble(1);
    client = start_client((zkrec_client_options){.auth = &(zkrec_auth){.scheme = "unheard-of"}, .auth_count = 1});
    expect(zkrec_exists(client, "/", NULL), ZKREC_AUTH_FAILED);
    expect(zkrec_client_await(client, 0), ZKREC_AUTH_FAILED);
    zkrec_client_free(client);
}

/* libzookeeper never answers a request that is queued just after its I/O thread has heard of the expiry. */
static void call_that_races_with_expiry_is_answered(void) {
    start_ensemble(1);
    client = spawn_client("a", (zkrec_client_options){.retry.kind = ZKREC_RETRY_NEVER});
    zksim_expire("a");
    for (int answers = 0; answers < 3;) answers += zkrec_exists(client, "/", NULL) == ZKREC_OK;
}

static bool expires_within_multi;

/* libzookeeper leaks the request then, and ci/libzookeeper-leaks.txt knows this function by name. */
__attribute__((noinline)) static int expire_and_send(__typeof__(zoo_amulti) *send, zhandle_t *handle,
                                                     const zoo_op_t *op, zoo_op_result_t *result,
                                                     void_completion_t then, const void *context) {
    zksim_expire("a");
    zksim_eventually(zoo_state(handle) == ZOO_EXPIRED_SESSION_STATE, RECOVERY_MS);
    return send(handle, 1, op, result, then, context);
}

/* Stands before libzookeeper's own, to hold the caller up just after the library has looked at the handle. */
int zoo_amulti(zhandle_t *handle, int count, const zoo_op_t *ops, zoo_op_result_t *results, void_completion_t then,
               const void *context) {
    __typeof__(zoo_amulti) *original = dlsym(RTLD_NEXT, "zoo_amulti");
    if (expires_within_multi) return expire_and_send(original, handle, ops, results, then, context);
    return original(handle, count, ops, results, then, context);
}

/* libzookeeper calls it a marshalling error, as it does a failed allocation. */
static void expiry_within_a_multi_is_not_taken_for_a_lack_of_memory(void) {
    start_ensemble(1);
    client = spawn_client("a", (zkrec_client_options){.retry.kind = ZKREC_RETRY_NEVER});
    expires_within_multi = true;
    zkrec_op check = {ZKREC_OP_CHECK, "/", .version = ZKREC_ANY_VERSION};
    expect(zkrec_multi(client, &check, 1, NULL, NULL), ZKREC_CONNECTION_LOSS);
}

static void require_sasl(const char *op) {
    zksim_on(&(zksim_trigger){
        .op = op, .action = ZKSIM_FAIL_REQUEST, .error = ZSESSIONCLOSEDREQUIRESASLAUTH, .times = 1000});
}

static void server_that_requires_sasl_ends_the_client(void) {
    start_listening_client(1, (zkrec_client_options){0});
    require_sasl(NULL);
    zkrec_latch *latch;
    must(zkrec_latch_new(client, &(zkrec_latch_options){.path = "/election"}, &latch));
    must(zkrec_latch_start(latch));
    expect(zkrec_latch_await(latch, SOON_MS, NULL), ZKREC_AUTH_FAILED);
    expect(zkrec_exists(client, "/", NULL), ZKREC_AUTH_FAILED);
    zksim_sleep(RECOVERY_MS);
    hears("connected suspended lost", 0);
    zkrec_latch_free(latch);
}

static void server_that_requires_sasl_ends_an_idle_client_too(void) {
    start_listening_client(1, (zkrec_client_options){0});
    require_sasl(NULL);
    require_sasl("ping");
    zksim_sleep(SESSION_MS);
    expect(zkrec_client_await(client, 0), ZKREC_AUTH_FAILED);
}

static void idle_session_outlasts_any_number_of_resets(void) {
    start_listening_client(3, (zkrec_client_options){0});
    int64_t session = session_of_client();
    for (int i = 0; i < 30; i++) {
        zksim_disconnect("a");
        zksim_sleep(TICK_MS);
    }
    assert_int_equal(session_of_client(), session);
}

static void start_read_only_client(void) {
    zksim_cluster_start(&(zksim_cluster_options){.servers = 3, .tick_ms = TICK_MS, .read_only_mode = true});
    zksim_create("/config", "hello", 5);
    zksim_create("/config/child", NULL, 0);
    zksim_kill("zk1,zk2");
    zksim_sleep(RECOVERY_MS);
    client = spawn_client("a", (zkrec_client_options){.allow_read_only = true});
    must(zkrec_client_add_listener(client, record, NULL));
    hears("read-only", SOON_MS);
}

static void read_the_truth(void) {
    char *data;
    must(zkrec_get(client, "/config", &data, NULL, NULL));
    assert_string_equal(data, "hello");
    free(data);
    zkrec_strings names;
    must(zkrec_children(client, "/config", &names));
    assert_int_equal(names.count, 1);
    assert_string_equal(names.items[0], "child");
    zkrec_strings_free(&names);
    expect(zkrec_exists(client, "/missing", NULL), ZKREC_NO_NODE);
    expect(zkrec_get(client, "/missing", NULL, NULL, NULL), ZKREC_NO_NODE);
}

/* libzookeeper then makes up a success for the read. Only zk3 is kept from the quorum, so that its connection lasts. */
static void read_that_is_under_way_when_a_better_server_is_found_is_true(void) {
    static const char *const OPS[] = {"exists", "getData", "getChildren"};
    start_read_only_client();
    zksim_partition("zk3", "zk1,zk2");
    zksim_restart("zk1,zk2");
    uint64_t read = zksim_random(4);
    zksim_on(
        &(zksim_trigger){.op = OPS[read % 3], .path = read < 3 ? "/config" : "/missing", .action = ZKSIM_HOLD_REPLY});
    read_the_truth();
    hears("read-only suspended connected", RECOVERY_MS);
}

static void read_only_server_serves_reads_until_the_quorum_is_back(void) {
    start_read_only_client();
    read_the_truth();
    expect(zkrec_create(client, "/node", NULL, 0, NULL, NULL), ZKREC_READ_ONLY);
    zksim_restart("zk1,zk2");
    hears("read-only suspended connected", RECOVERY_MS);
    must(zkrec_create(client, "/node", NULL, 0, NULL, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        zksim_test(nothing_is_heard_before_the_first_connection),
        zksim_test(short_outage_keeps_the_session),
        zksim_test(expired_session_is_replaced),
        zksim_test(client_that_is_cut_off_declares_the_loss_itself),
        zksim_test(listener_that_falls_behind_still_hears_of_the_loss),
        zksim_test(any_one_of_four_servers_is_found),
        zksim_test(read_outlasts_a_lost_session),
        zksim_test(call_gives_up_when_its_policy_does),
        zksim_test(close_ends_a_call_that_would_retry_for_ever),
        zksim_test(close_ends_the_session_at_once),
        zksim_test(credentials_outlive_the_session),
        zksim_test(refused_credentials_end_the_client),
        zksim_test(call_that_races_with_expiry_is_answered, .seeds = 500, .time_limit_ms = RECOVERY_MS),
        zksim_test(expiry_within_a_multi_is_not_taken_for_a_lack_of_memory, .seeds = 10),
        zksim_test(server_that_requires_sasl_ends_the_client, .seeds = 20),
        zksim_test(server_that_requires_sasl_ends_an_idle_client_too, .seeds = 20),
        zksim_test(idle_session_outlasts_any_number_of_resets, .seeds = 10),
        zksim_test(read_that_is_under_way_when_a_better_server_is_found_is_true, .seeds = 50),
        zksim_test(read_only_server_serves_reads_until_the_quorum_is_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
