/* The retry policies. */
#include "test.h"

static int64_t sleep_before(zkrec_retry policy, int64_t retry) {
    int64_t sleep_ms = 0;
    assert_true(zkrec_retry_allows(&policy, retry, 0, &sleep_ms));
    return sleep_ms;
}

TEST(default_policy_retries_three_times_from_one_second) {
    assert_int_equal(sleep_before((zkrec_retry){0}, 0), 1000);
    assert_true(zkrec_retry_allows(&(zkrec_retry){0}, 2, 0, NULL));
    assert_false(zkrec_retry_allows(&(zkrec_retry){0}, 3, 0, NULL));
}

TEST(third_retry_sleeps_any_of_one_to_seven_times_the_base) {
    unsigned seen = 0;
    for (int i = 0; i < 1000; i++) seen |= 1U << (sleep_before((zkrec_retry){.sleep_ms = 10}, 2) / 10);
    assert_int_equal(seen, 0xFE);
}

TEST(back_off_stops_at_its_limit) {
    zkrec_retry policy = {.max_retries = 100, .sleep_ms = 1000, .max_sleep_ms = 2500};
    for (int retry = 0; retry < 100; retry++) assert_in_range(sleep_before(policy, retry), 1000, 2500);
}

TEST(back_off_never_overflows) {
    zkrec_retry policy = {.max_retries = 100, .sleep_ms = INT64_MAX / 3};
    for (int retry = 0; retry < 100; retry++) assert_true(sleep_before(policy, retry) >= INT64_MAX / 3);
}

TEST(n_times_sleeps_the_same_each_time) {
    zkrec_retry policy = {.kind = ZKREC_RETRY_N_TIMES, .max_retries = 5, .sleep_ms = 70};
    assert_int_equal(sleep_before(policy, 4), 70);
    assert_false(zkrec_retry_allows(&policy, 5, 0, NULL));
}

TEST(until_elapsed_counts_time_and_not_retries) {
    zkrec_retry policy = {.kind = ZKREC_RETRY_UNTIL_ELAPSED, .max_elapsed_ms = 500};
    assert_true(zkrec_retry_allows(&policy, 1000, 499, NULL));
    assert_false(zkrec_retry_allows(&policy, 0, 500, NULL));
}

TEST(forever_and_never_mean_it) {
    assert_true(zkrec_retry_allows(&(zkrec_retry){.kind = ZKREC_RETRY_FOREVER}, INT64_MAX, INT64_MAX, NULL));
    assert_false(zkrec_retry_allows(&(zkrec_retry){.kind = ZKREC_RETRY_NEVER}, 0, 0, NULL));
}

TEST(bad_policy_allows_no_retry) {
    assert_false(zkrec_retry_allows(NULL, 0, 0, NULL));
    assert_false(zkrec_retry_allows(&(zkrec_retry){.sleep_ms = -1}, 0, 0, NULL));
    assert_false(zkrec_retry_allows(&(zkrec_retry){0}, -1, 0, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_policy_retries_three_times_from_one_second),
        cmocka_unit_test(third_retry_sleeps_any_of_one_to_seven_times_the_base),
        cmocka_unit_test(back_off_stops_at_its_limit),
        cmocka_unit_test(back_off_never_overflows),
        cmocka_unit_test(n_times_sleeps_the_same_each_time),
        cmocka_unit_test(until_elapsed_counts_time_and_not_retries),
        cmocka_unit_test(forever_and_never_mean_it),
        cmocka_unit_test(bad_policy_allows_no_retry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
