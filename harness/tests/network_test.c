/* Faults on links and at single requests, as the real client meets them. */
#include "harness/tests/election.h"
#include "harness/tests/support.h"

static struct client *one_client(void) {
    start_cluster(3);
    return connect_as("a");
}

static void a_client_that_is_cut_off_notices_after_two_thirds_of_its_timeout(void) {
    const struct client *a = one_client();
    int64_t heard_ms = zksim_now();
    zksim_isolate("a");
    zksim_eventually(a->disconnects == 1, 5000);
    assert_in_range(a->changed_ms - heard_ms, 2667 - 25, 2667 + 25);
}

static void a_successor_leads_between_the_timeout_and_a_tick_and_a_half_later(void) {
    start_election(SOUND, 0);
    zksim_eventually(zksim_holder("leader") != NULL, 1000);
    int64_t contact_ms = zksim_now();
    zksim_isolate(zksim_holder("leader"));
    zksim_eventually(zksim_holder("leader") == NULL, 3000);
    zksim_eventually(zksim_holder("leader") != NULL, 3000);
    assert_in_range(zksim_now() - contact_ms, SESSION_TIMEOUT_MS - 25, SESSION_TIMEOUT_MS + TICK_MS * 3 / 2 + 50);
}

static void traffic_that_a_short_partition_held_flows_again(void) {
    const struct client *a = one_client();
    zksim_partition("a", "zk1,zk2,zk3");
    start_create(a, "/held", ZOO_PERSISTENT);
    zksim_sleep(1000);
    assert_int_equal(zksim_child_count("/held"), -1);
    zksim_heal();
    zksim_eventually(zksim_child_count("/held") == 0, 10);
    assert_int_equal(a->disconnects, 0);
}

static void a_block_stops_one_direction(void) {
    const struct client *a = one_client();
    zksim_block("zk1,zk2,zk3", "a");
    assert_int_equal(create(a, "/unanswered", 0), ZOPERATIONTIMEOUT);
    assert_int_equal(zksim_child_count("/unanswered"), 0);
}

static void a_refused_client_knows_at_once_and_returns_with_its_session(void) {
    const struct client *a = one_client();
    create(a, "/mine", ZOO_EPHEMERAL);
    zksim_refuse("a");
    zksim_eventually(a->state == ZOO_CONNECTING_STATE, 50);
    zksim_sleep(2000);
    zksim_heal();
    zksim_eventually(a->state == ZOO_CONNECTED_STATE, 200);
    assert_string_equal(zksim_owner("/mine"), "a");
}

static void a_reset_reaches_the_client_though_the_link_is_cut_next(void) {
    const struct client *a = one_client();
    zksim_disconnect("a");
    zksim_isolate("a");
    zksim_eventually(a->disconnects == 1, 50);
}

static void an_expiry_removes_the_nodes_and_kills_the_handle(void) {
    const struct client *a = one_client();
    create(a, "/mine", ZOO_EPHEMERAL);
    zksim_expire("a");
    assert_int_equal(zksim_child_count("/mine"), -1);
    zksim_eventually(a->state == ZOO_EXPIRED_SESSION_STATE, 500);
}

static void a_lost_request_is_not_applied_and_a_lost_reply_is(void) {
    const struct client *a = one_client();
    int lost = zksim_on(&(zksim_trigger){.op = "create", .path = "/x*", .nth = 2, .action = ZKSIM_LOSE_REQUEST});
    zksim_on(&(zksim_trigger){.process = "a", .path = "/y", .action = ZKSIM_LOSE_REPLY});
    assert_int_equal(create(a, "/x", 0), ZOK);
    assert_false(zksim_fired(lost));
    assert_int_equal(create(a, "/x/below", 0), ZCONNECTIONLOSS);
    assert_true(zksim_fired(lost));
    assert_int_equal(create(a, "/y", 0), ZCONNECTIONLOSS);
    assert_int_equal(zksim_child_count("/x"), 0);
    assert_int_equal(zksim_child_count("/y"), 0);
}

static void a_trigger_sees_inside_a_multi_and_its_outage_keeps_the_client_out(void) {
    const struct client *a = one_client();
    zksim_on(&(zksim_trigger){.op = "create", .path = "/in", .action = ZKSIM_LOSE_REPLY, .outage_ms = 1500});
    zoo_op_t op;
    zoo_op_result_t result;
    zoo_create_op_init(&op, "/in", "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
    assert_int_equal(zoo_multi(a->zk, 1, &op, &result), ZCONNECTIONLOSS);
    int64_t reset_ms = zksim_now();
    zksim_eventually(a->disconnects == 1 && a->state == ZOO_CONNECTED_STATE, 2000);
    assert_in_range(zksim_now() - reset_ms, 1450, 1650);
}

static void a_delay_holds_back_one_message_and_all_behind_it(void) {
    const struct client *a = one_client();
    zksim_on(&(zksim_trigger){.path = "/first", .action = ZKSIM_DELAY_REQUEST, .delay_ms = 300});
    zksim_on(&(zksim_trigger){.path = "/first", .action = ZKSIM_DELAY_REPLY, .delay_ms = 400});
    int64_t sent_ms = zksim_now();
    start_create(a, "/first", ZOO_PERSISTENT);
    assert_int_equal(create(a, "/first/second", 0), ZOK);
    assert_in_range(zksim_now() - sent_ms, 700, 760);
}

static void chaos_leaves_links_whole_and_processes_running(void) {
    start_election(SOUND, 4000);
    zksim_chaos(20000, ZKSIM_NETWORK | ZKSIM_CRASHES);
    expect_progress();
}

static void a_trigger_that_never_fires(void) {
    one_client();
    zksim_on(&(zksim_trigger){.process = "a", .op = "delete", .action = ZKSIM_LOSE_REPLY});
}

static void a_trigger_for_an_unknown_operation(void) {
    zksim_on(&(zksim_trigger){.op = "remove", .action = ZKSIM_LOSE_REPLY});
}

static void a_trigger_without_an_action(void) { zksim_on(&(zksim_trigger){.op = "create"}); }

static void a_delay_without_a_length(void) { zksim_on(&(zksim_trigger){.action = ZKSIM_DELAY_REPLY}); }

static void an_expiry_without_a_session(void) {
    start_cluster(1);
    zksim_expire("test");
}

static void a_reset_without_a_connection(void) { zksim_disconnect("test"); }

static void a_timeout_that_is_clamped(void) {
    start_cluster(1);
    connect_with((struct client){.process = "a", .timeout_ms = 30000});
    fail();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        zksim_test(a_client_that_is_cut_off_notices_after_two_thirds_of_its_timeout),
        zksim_test(a_successor_leads_between_the_timeout_and_a_tick_and_a_half_later, .seeds = 500),
        zksim_test(traffic_that_a_short_partition_held_flows_again),
        zksim_test(a_block_stops_one_direction),
        zksim_test(a_refused_client_knows_at_once_and_returns_with_its_session),
        zksim_test(a_reset_reaches_the_client_though_the_link_is_cut_next),
        zksim_test(an_expiry_removes_the_nodes_and_kills_the_handle),
        zksim_test(a_lost_request_is_not_applied_and_a_lost_reply_is),
        zksim_test(a_trigger_sees_inside_a_multi_and_its_outage_keeps_the_client_out),
        zksim_test(a_delay_holds_back_one_message_and_all_behind_it),
        zksim_test(chaos_leaves_links_whole_and_processes_running, .seeds = 500),
        fails_with(a_trigger_that_never_fires, "a trigger never fired: on a delete lose-reply"),
        fails_with(a_trigger_for_an_unknown_operation, "unknown operation \"remove\"; it is one of create, delete"),
        fails_with(a_trigger_without_an_action, "a trigger needs an action"),
        fails_with(a_delay_without_a_length, "delay-reply needs a delay"),
        fails_with(an_expiry_without_a_session, "cannot expire test, which has no session"),
        fails_with(a_reset_without_a_connection, "cannot disconnect test, which has no connection"),
        fails_with(a_timeout_that_is_clamped,
                   "timeout 10s (clamped from 30s: the server allows 2 to 20 ticks of 500ms)"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
