/* The checks: each passes what it should, and fails what it should with the cause. */
#include <pthread.h>
#include <unistd.h>

#include "harness/tests/support.h"

static int count, looks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, other_lock = PTHREAD_MUTEX_INITIALIZER;

static void a_false_check(void) { zksim_check(count == 1, "the count is %d", count); }

static void a_condition_that_stays_false(void) { zksim_eventually(count == 1, 2500); }

static void flicker(void *unused) {
    (void)unused;
    for (;; usleep(5000)) {
        pthread_mutex_lock(&lock);
        count++;
        pthread_mutex_unlock(&lock);
    }
}

static int locked_count(void) {
    pthread_mutex_lock(&lock);
    int value = count;
    pthread_mutex_unlock(&lock);
    return value;
}

static void nothing_runs_between_a_true_condition_and_the_next_statement(void) {
    zksim_spawn("a", flicker, NULL);
    zksim_eventually(locked_count() == 7, 1000);
    assert_int_equal(count, 7);
}

static void a_condition_is_tested_at_its_deadline(void) {
    zksim_eventually(zksim_now() == 300, 300);
    assert_int_equal(zksim_now(), 300);
}

static void count_stays_small(void *unused) {
    (void)unused;
    zksim_check(locked_count() < 5, "too many");
}

static void a_broken_invariant(void) {
    zksim_always(count_stays_small, NULL);
    zksim_spawn("a", flicker, NULL);
    zksim_sleep(1000);
}

static void take_both_locks(void *unused) {
    (void)unused;
    pthread_mutex_lock(&other_lock);
    looks += locked_count() == 0;
    zksim_check(count == 0, "seen half done");
    pthread_mutex_unlock(&other_lock);
}

static void an_invariant_that_meets_a_held_lock_is_abandoned_and_lets_go_of_its_own(void) {
    zksim_always(take_both_locks, NULL);
    pthread_mutex_lock(&lock);
    count = 1;
    zksim_sleep(10);
    assert_int_equal(pthread_mutex_trylock(&other_lock), 0);
    pthread_mutex_unlock(&other_lock);
    count = 0;
    pthread_mutex_unlock(&lock);
    zksim_sleep(10);
    assert_true(looks > 0);
}

static void nap(void *unused) {
    (void)unused;
    usleep(1);
}

static void an_invariant_that_waits(void) {
    zksim_always(nap, NULL);
    zksim_sleep(10);
}

static void *hold_and_release(void *unused) {
    zksim_hold("door", 1);
    zksim_release("door");
    return unused;
}

static void threads_that_hold_without_a_lock_and_never_wait(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, hold_and_release, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static void hold_a_seat(void *unused) {
    (void)unused;
    zksim_hold("seats", 2);
}

static void the_longest_holder_is_named_and_the_dead_give_back_their_shares(void) {
    const char *names[] = {"a", "b", "c"};
    for (int i = 0; i < 3; i++) zksim_spawn(names[i], NULL, NULL);
    assert_null(zksim_holder("seats"));
    zksim_call("b", hold_a_seat, NULL);
    zksim_call("a", hold_a_seat, NULL);
    assert_string_equal(zksim_holder("seats"), "b");
    zksim_kill("b");
    zksim_call("c", hold_a_seat, NULL);
    assert_string_equal(zksim_holder("seats"), "a");
}

static void a_release_by_another_process(void) {
    zksim_spawn("a", NULL, NULL);
    zksim_call("a", hold_a_seat, NULL);
    zksim_release("seats");
}

static void a_fenced_store_refuses_tokens_below_the_highest(void) {
    assert_true(zksim_fenced_write("store", 5));
    assert_true(zksim_fenced_write("store", 5));
    assert_true(zksim_fenced_write("store", 7));
    assert_false(zksim_fenced_write("store", 5));
    assert_true(zksim_fenced_write("another", 1));
}

static void write_with_token_5(void *unused) {
    (void)unused;
    zksim_fenced_write("store", 5);
}

static void one_token_in_two_lives(void) {
    zksim_spawn("a", write_with_token_5, NULL);
    zksim_join("a");
    zksim_restart("a");
    zksim_join("a");
}

static void *assert_wrongly(void *unused) {
    assert_int_equal(count, 42);
    return unused;
}

static void a_cmocka_assertion_on_another_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, assert_wrongly, NULL);
    pthread_join(thread, NULL);
}

static void a_cmocka_message(void) { fail_msg("%d too few", 3); }

static void use_a_mock(void *unused) {
    (void)unused;
    count = mock_type(int);
}

static void a_mock_takes_its_value_in_any_thread(void) {
    will_return(use_a_mock, 9);
    zksim_spawn("a", use_a_mock, NULL);
    zksim_join("a");
    assert_int_equal(count, 9);
}

static void a_mock_without_a_value(void) {
    zksim_spawn("a", use_a_mock, NULL);
    zksim_join("a");
}

static void skips(void) { skip(); }

static void a_skipped_scenario_neither_runs_nor_fails(void **state) {
    (void)state;
    zksim_result result = run_quietly(skips, (zksim_options){0}, NULL);
    assert_false(result.failed);
    assert_int_equal(result.runs, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fails_with(a_false_check, "checks_test.c:10: the count is 0 (failed: count == 1)"),
        fails_with(a_condition_that_stays_false, "checks_test.c:12: still false after 2.5s: count == 1"),
        zksim_test(nothing_runs_between_a_true_condition_and_the_next_statement),
        zksim_test(a_condition_is_tested_at_its_deadline),
        fails_with(a_broken_invariant, "too many"),
        zksim_test(an_invariant_that_meets_a_held_lock_is_abandoned_and_lets_go_of_its_own),
        fails_with(an_invariant_that_waits, "an invariant must not wait"),
        fails_with(threads_that_hold_without_a_lock_and_never_wait, "\"door\" has 2 holders, limit 1"),
        zksim_test(the_longest_holder_is_named_and_the_dead_give_back_their_shares),
        fails_with(a_release_by_another_process, "test releases \"seats\", which it does not hold"),
        zksim_test(a_fenced_store_refuses_tokens_below_the_highest),
        fails_with(one_token_in_two_lives, "token 5 for \"store\" was used by a before it restarted"),
        fails_with(a_cmocka_assertion_on_another_thread, "0 != 0x2a"),
        fails_with(a_cmocka_message, "3 too few"),
        zksim_test(a_mock_takes_its_value_in_any_thread),
        fails_with(a_mock_without_a_value, "Could not get value to mock function use_a_mock"),
        cmocka_unit_test(a_skipped_scenario_neither_runs_nor_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
