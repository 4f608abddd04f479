/* The mutex: what its header promises, and the triggers of reported races. */
#include <stdio.h>
#include <string.h>

#include "async_call.h"

#define LOCK "/locks/orders"

static zkrec_client *client_of_a, *client_of_b;
static zkrec_mutex *a, *b;

static zkrec_mutex *new_mutex(zkrec_client *client) {
    zkrec_mutex *mutex;
    must(zkrec_mutex_new(client, &(zkrec_mutex_options){.path = LOCK}, &mutex));
    return mutex;
}

/* b's session is the older, which must have no say in the order (L01), and the first node has number 0 (L08). */
static zkrec_grant *a_holds(void) {
    start_ensemble(3);
    b = new_mutex(client_of_b = spawn_client("b", (zkrec_client_options){0}));
    a = new_mutex(client_of_a = spawn_client("a", (zkrec_client_options){0}));
    zksim_budget(NULL, 100, SOON_MS);
    zkrec_grant *grant;
    must(zkrec_mutex_acquire(a, SOON_MS, &grant));
    return grant;
}

static zkrec_status acquire_and_release(struct async_call *call) {
    zkrec_status status = zkrec_mutex_acquire(call->recipe, call->timeout_ms, NULL);
    return status == ZKREC_OK ? zkrec_mutex_release(call->recipe) : status;
}

static struct async_call *take_a_turn(zkrec_mutex *mutex) {
    static struct async_call calls[8];
    static size_t count;
    calls[count] = (struct async_call){acquire_and_release, mutex, .timeout_ms = ZKREC_FOREVER};
    start_async_call(&calls[count]);
    return &calls[count++];
}

static struct async_call *queue_up(zkrec_mutex *mutex) {
    int ahead = zksim_child_count(LOCK);
    struct async_call *call = take_a_turn(mutex);
    zksim_eventually(zksim_child_count(LOCK) == ahead + 1, SOON_MS);
    return call;
}

static void waiter_gets_it_at_the_release_and_no_sooner(void) {
    a_holds();
    struct async_call *waiter = queue_up(b);
    zksim_sleep(SOON_MS);
    zksim_budget(NULL, 1, RECOVERY_MS); /* nothing polls */
    zksim_sleep(RECOVERY_MS);
    assert_false(waiter->is_done);
    zksim_budget(NULL, 100, SOON_MS);
    must(zkrec_mutex_release(a));
    expect_async_call(waiter, ZKREC_OK, SOON_MS);
    zksim_check_no_ephemerals(NULL, LOCK, 0);
}

static zkrec_status take_a_number(struct async_call *call) {
    static int next;
    must(zkrec_mutex_acquire(call->recipe, ZKREC_FOREVER, NULL));
    call->count = next++;
    return zkrec_mutex_release(call->recipe);
}

static void threads_of_all_clients_are_served_in_order(void) {
    a_holds();
    struct async_call waiters[6];
    for (int i = 0; i < 6; i++) {
        waiters[i] = (struct async_call){.run = take_a_number, .recipe = zksim_random(2) ? a : b};
        start_async_call(&waiters[i]);
        zksim_eventually(zksim_child_count(LOCK) == i + 2, SOON_MS);
    }
    must(zkrec_mutex_release(a));
    expect_async_call(&waiters[5], ZKREC_OK, SOON_MS);
    for (int i = 0; i < 6; i++) assert_int_equal(waiters[i].count, i);
}

static void release_wakes_one_waiter(void) {
    a_holds();
    struct async_call *next = queue_up(b);
    zkrec_mutex *last = new_mutex(spawn_client("c", (zkrec_client_options){0}));
    queue_up(last);
    zksim_sleep(SOON_MS);
    zksim_pause("b");
    int woken = zksim_on(&(zksim_trigger){.process = "c", .op = "notification", .action = ZKSIM_HOLD_REPLY});
    must(zkrec_mutex_release(a));
    zksim_sleep(SOON_MS);
    assert_false(zksim_fired(woken));
    zksim_resume("b");
    expect_async_call(next, ZKREC_OK, SOON_MS);
    zksim_await(woken, SOON_MS);
}

static void holder_enters_again_and_owes_a_release_for_each(void) {
    zkrec_grant *first = a_holds(), *second;
    must(zkrec_mutex_acquire(a, 0, &second));
    assert_ptr_equal(second, first);
    must(zkrec_mutex_release(a));
    expect(zkrec_mutex_acquire(b, 0, NULL), ZKREC_TAKEN);
    must(zkrec_mutex_release(a));
    expect(zkrec_mutex_release(a), ZKREC_NOT_HELD);
    must(zkrec_mutex_acquire(b, 0, NULL));
}

static zkrec_status release(struct async_call *call) { return zkrec_mutex_release(call->recipe); }

static void another_thread_cannot_release(void) {
    zkrec_grant *grant = a_holds();
    struct async_call thief = {.run = release, .recipe = a};
    start_async_call(&thief);
    expect_async_call(&thief, ZKREC_NOT_HELD, SOON_MS);
    must(zkrec_grant_check(grant));
}

static void timeout_and_try_leave_no_node(void) {
    a_holds();
    int64_t began_ms = zksim_now();
    expect(zkrec_mutex_acquire(b, SOON_MS, NULL), ZKREC_TIMEOUT);
    assert_in_range(zksim_now() - began_ms, SOON_MS, SOON_MS + 100);
    expect(zkrec_mutex_acquire(b, 0, NULL), ZKREC_TAKEN);
    zksim_check_no_ephemerals("b", LOCK, SOON_MS);
}

static void cancel_stops_present_waiters_and_close_later_ones_too(void) {
    zkrec_grant *grant = a_holds();
    struct async_call *waiter = queue_up(a);
    zkrec_mutex_cancel(a);
    expect_async_call(waiter, ZKREC_CANCELLED, SOON_MS);
    zksim_eventually(zksim_child_count(LOCK) == 1, SOON_MS);
    waiter = queue_up(a);
    zkrec_mutex_close(a);
    expect_async_call(waiter, ZKREC_CLOSED, SOON_MS);
    waiter = take_a_turn(a);
    expect_async_call(waiter, ZKREC_CLOSED, SOON_MS);
    must(zkrec_grant_check(grant));
}

static void closed_client_ends_grants_and_waits(void) {
    zkrec_grant *grant = a_holds();
    struct async_call *waiter = queue_up(a);
    zkrec_client_free(client_of_a);
    expect_async_call(waiter, ZKREC_CLOSED, SOON_MS);
    expect(zkrec_grant_check(grant), ZKREC_CLOSED);
    must(zkrec_mutex_acquire(b, SOON_MS, NULL));
    must(zkrec_mutex_release(a));
    zkrec_mutex_free(a);
}

static void note_status(void *heard, zkrec_status status) { *(zkrec_status *)heard = status; }

static void grant_is_in_doubt_while_disconnected_and_sure_again_after(void) {
    zkrec_grant *grant = a_holds();
    zkrec_status heard = ZKREC_OK;
    must(zkrec_grant_add_listener(grant, note_status, &heard));
    zksim_refuse("a");
    expect(zkrec_grant_sleep(grant, ZKREC_FOREVER), ZKREC_CONNECTION_LOSS);
    expect(zkrec_mutex_acquire(a, 0, NULL), ZKREC_CONNECTION_LOSS);
    zksim_eventually(heard == ZKREC_CONNECTION_LOSS, SOON_MS);
    zksim_heal();
    zksim_eventually(heard == ZKREC_OK, 2 * SOON_MS);
    must(zkrec_grant_sleep(grant, SOON_MS));
    must(zkrec_mutex_release(a));
}

static void delete_node_of(const char *process) {
    char node[128];
    for (const char *const *name = zksim_children(LOCK); *name; name++) {
        snprintf(node, sizeof node, LOCK "/%s", *name);
        if (strcmp(zksim_owner(node), process) == 0) break;
    }
    assert_string_equal(zksim_owner(node), process);
    zksim_delete(node);
}

static void grant_is_lost_with_its_node(void) {
    zkrec_grant *grant = a_holds();
    zksim_sleep((int64_t)zksim_random(100));
    delete_node_of("a");
    expect(zkrec_grant_sleep(grant, SOON_MS), ZKREC_NO_NODE);
    zksim_check_no_ephemerals(NULL, LOCK, 0);
}

static void holder_hears_of_a_deletion_that_came_before_it_watched(void) {
    a_holds();
    must(zkrec_mutex_release(a));
    int watch = zksim_on(&(zksim_trigger){.process = "b", .op = "getData", .action = ZKSIM_HOLD_REQUEST});
    zkrec_grant *grant;
    must(zkrec_mutex_acquire(b, SOON_MS, &grant));
    zksim_await(watch, 50);
    delete_node_of("b");
    zksim_proceed(watch);
    expect(zkrec_grant_sleep(grant, SOON_MS), ZKREC_NO_NODE);
}

/* Curator's takes as many: a create, a listing and a delete. */
static void short_turn_costs_three_requests(void) {
    start_ensemble(1);
    zksim_create(LOCK, NULL, 0);
    a = new_mutex(spawn_client("a", (zkrec_client_options){0}));
    enum { TURNS = 20 };
    zksim_budget("a", INT64_C(3) * TURNS, RECOVERY_MS);
    for (int i = 0; i < TURNS; i++) {
        must(zkrec_mutex_acquire(a, SOON_MS, NULL));
        must(zkrec_mutex_release(a));
    }
    zksim_sleep(SESSION_MS);
}

static void second_in_line_needs_no_new_listing(void) {
    a_holds();
    struct async_call *waiter = queue_up(b);
    zksim_sleep(SOON_MS);
    zksim_budget("b", 1, RECOVERY_MS); /* its delete */
    must(zkrec_mutex_release(a));
    expect_async_call(waiter, ZKREC_OK, SOON_MS);
}

static void third_in_line_waits_on_when_the_second_leaves(void) {
    a_holds();
    queue_up(b);
    struct async_call *third = queue_up(new_mutex(spawn_client("c", (zkrec_client_options){0})));
    zksim_sleep((int64_t)zksim_random(100));
    zkrec_mutex_cancel(b);
    zksim_sleep(SOON_MS);
    assert_false(third->is_done);
    must(zkrec_mutex_release(a));
    expect_async_call(third, ZKREC_OK, SOON_MS);
}

static void second_in_line_that_was_held_up_finds_its_node_gone_and_queues_again(void) {
    a_holds();
    int watch = zksim_on(&(zksim_trigger){.process = "b", .op = "getData", .action = ZKSIM_HOLD_REQUEST});
    struct async_call *waiter = take_a_turn(b);
    zksim_await(watch, SOON_MS);
    delete_node_of("b");
    must(zkrec_mutex_release(a));
    must(zkrec_mutex_acquire(a, SOON_MS, NULL));
    zksim_sleep(100);
    zksim_proceed(watch);
    zksim_sleep(SOON_MS);
    assert_false(waiter->is_done);
    must(zkrec_mutex_release(a));
    expect_async_call(waiter, ZKREC_OK, SOON_MS);
}

static void token_grows_when_the_path_is_made_anew(void) {
    zkrec_grant *grant = a_holds();
    int64_t first_token = zkrec_grant_token(grant);
    must(zkrec_mutex_release(a));
    zksim_delete(LOCK);
    must(zkrec_mutex_acquire(b, SOON_MS, &grant));
    assert_true(zkrec_grant_token(grant) > first_token);
}

/* L02, L07 */
static void predecessor_that_leaves_before_it_is_watched_costs_no_wait_and_no_watch(void) {
    a_holds();
    int watch = zksim_on(&(zksim_trigger){.process = "b", .op = "getData", .action = ZKSIM_HOLD_REQUEST});
    struct async_call *waiter = take_a_turn(b);
    zksim_await(watch, SOON_MS);
    must(zkrec_mutex_release(a));
    zksim_proceed(watch);
    expect_async_call(waiter, ZKREC_OK, SOON_MS);
    zksim_check_no_watches(NULL, LOCK, SOON_MS);
}

/* L03 */
static void cancel_during_the_create_leaves_no_orphan(void) {
    a_holds();
    int create = zksim_on(&(zksim_trigger){.process = "b", .op = "create", .action = ZKSIM_HOLD_REPLY});
    struct async_call *waiter = take_a_turn(b);
    zksim_await(create, SOON_MS);
    zkrec_mutex_cancel(b);
    expect_async_call(waiter, ZKREC_CANCELLED, SOON_MS);
    zksim_proceed(create);
    zksim_check_no_ephemerals("b", LOCK, SOON_MS);
}

/* L04 */
static void release_during_an_outage_ends_the_hold_at_once_and_the_node_later(void) {
    a_holds();
    zksim_refuse("a");
    must(zkrec_mutex_release(a));
    expect(zkrec_mutex_release(a), ZKREC_NOT_HELD);
    zksim_sleep(SOON_MS);
    zksim_heal();
    must(zkrec_mutex_acquire(b, 2 * SOON_MS, NULL));
    expect(zkrec_mutex_acquire(a, 0, NULL), ZKREC_TAKEN);
}

static void b_gives_up_during_an_outage(zksim_trigger trigger) {
    trigger.process = "b";
    trigger.outage_ms = SOON_MS;
    zksim_on(&trigger);
    expect(zkrec_mutex_acquire(b, SOON_MS / 2, NULL), ZKREC_TIMEOUT);
    assert_int_equal(zksim_child_count(LOCK), 2);
    zksim_check_no_ephemerals("b", LOCK, 2 * SOON_MS); /* sooner than its session could end */
}

/* E13 */
static void giving_up_after_a_lost_reply_leaves_no_orphan(void) {
    a_holds();
    b_gives_up_during_an_outage((zksim_trigger){.op = "create", .action = ZKSIM_LOSE_REPLY});
}

/* E13, as it came back: the clean-up put the namespace before the path twice. */
static void giving_up_after_a_lost_reply_leaves_no_orphan_in_a_namespace(void) {
    a_holds();
    zkrec_mutex_free(b);
    zkrec_client_free(client_of_b);
    zkrec_client *client = start_client((zkrec_client_options){.name_space = "locks"});
    must(zkrec_mutex_new(client, &(zkrec_mutex_options){.path = "/orders"}, &b));
    must(zkrec_client_await(client, SOON_MS));
    zksim_on(&(zksim_trigger){.process = "test", .op = "create", .action = ZKSIM_LOSE_REPLY, .outage_ms = SOON_MS});
    expect(zkrec_mutex_acquire(b, SOON_MS / 2, NULL), ZKREC_TIMEOUT);
    assert_int_equal(zksim_child_count(LOCK), 2);
    zksim_check_no_ephemerals("test", LOCK, 2 * SOON_MS);
}

/* L05 */
static void giving_up_between_the_create_and_the_listing_leaves_no_orphan(void) {
    a_holds();
    b_gives_up_during_an_outage((zksim_trigger){.op = "getChildren", .action = ZKSIM_LOSE_REQUEST});
}

/* L06 */
static void waiter_outlasts_an_outage_in_which_its_session_expires(void) {
    a_holds();
    struct async_call *waiter = queue_up(b);
    zksim_refuse("b");
    struct async_call *latecomer = take_a_turn(b);
    zksim_expire("b");
    must(zkrec_mutex_release(a));
    zksim_heal();
    expect_async_call(waiter, ZKREC_OK, RECOVERY_MS);
    expect_async_call(latecomer, ZKREC_OK, RECOVERY_MS);
}

/* L09 */
static void frozen_holder_is_fenced_and_then_told(void) {
    zkrec_grant *frozen = a_holds(), *successor;
    zksim_pause("a");
    must(zkrec_mutex_acquire(b, RECOVERY_MS, &successor));
    assert_true(zksim_fenced_write("orders", zkrec_grant_token(successor)));
    assert_false(zksim_fenced_write("orders", zkrec_grant_token(frozen)));
    zksim_resume("a");
    zksim_eventually(zkrec_grant_check(frozen) == ZKREC_SESSION_LOST, RECOVERY_MS);
}

/* E20 */
static void wrapped_sequence_number_is_an_error_and_no_second_holder(void) {
    a_holds();
    zksim_set_sequence(LOCK, INT32_MIN);
    expect(zkrec_mutex_acquire(b, SOON_MS, NULL), ZKREC_SEQUENCE_EXHAUSTED);
    zksim_check_no_ephemerals("b", LOCK, SOON_MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        zksim_test(waiter_gets_it_at_the_release_and_no_sooner),
        zksim_test(threads_of_all_clients_are_served_in_order),
        zksim_test(release_wakes_one_waiter),
        zksim_test(holder_enters_again_and_owes_a_release_for_each),
        zksim_test(another_thread_cannot_release),
        zksim_test(timeout_and_try_leave_no_node),
        zksim_test(cancel_stops_present_waiters_and_close_later_ones_too),
        zksim_test(closed_client_ends_grants_and_waits),
        zksim_test(grant_is_in_doubt_while_disconnected_and_sure_again_after),
        zksim_test(grant_is_lost_with_its_node),
        zksim_test(holder_hears_of_a_deletion_that_came_before_it_watched, .seeds = 20),
        zksim_test(short_turn_costs_three_requests, .seeds = 20),
        zksim_test(second_in_line_needs_no_new_listing, .seeds = 20),
        zksim_test(third_in_line_waits_on_when_the_second_leaves, .seeds = 20),
        zksim_test(second_in_line_that_was_held_up_finds_its_node_gone_and_queues_again, .seeds = 20),
        zksim_test(token_grows_when_the_path_is_made_anew),
        zksim_test(predecessor_that_leaves_before_it_is_watched_costs_no_wait_and_no_watch),
        zksim_test(cancel_during_the_create_leaves_no_orphan),
        zksim_test(release_during_an_outage_ends_the_hold_at_once_and_the_node_later),
        zksim_test(giving_up_after_a_lost_reply_leaves_no_orphan),
        zksim_test(giving_up_after_a_lost_reply_leaves_no_orphan_in_a_namespace),
        zksim_test(giving_up_between_the_create_and_the_listing_leaves_no_orphan),
        zksim_test(waiter_outlasts_an_outage_in_which_its_session_expires),
        zksim_test(frozen_holder_is_fenced_and_then_told),
        zksim_test(wrapped_sequence_number_is_an_error_and_no_second_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
