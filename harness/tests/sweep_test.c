/* Sweeps: which seeds they run, and that a seed is one exact run. */
#include <sched.h>
#include <signal.h>
#include <sysexits.h>
#include <unistd.h>

#include "harness/tests/election.h"
#include "harness/tests/support.h"

static void chaotic_election(void) {
    start_election(SOUND, 4000);
    zksim_chaos(10000, ZKSIM_NETWORK | ZKSIM_CRASHES);
}

static uint64_t digest_of(const char *environment, bool reuse_process) {
    zksim_result result =
        run_quietly(chaotic_election, (zksim_options){.seeds = 60, .reuse_process = reuse_process}, environment);
    assert_false(result.failed);
    return result.digest;
}

static void the_digest_is_the_same_whatever_the_jobs_the_reuse_the_tracing_or_the_threads(void **state) {
    (void)state;
    uint64_t digest = digest_of("ZKSIM_JOBS=1", false);
    assert_int_equal(digest_of("ZKSIM_JOBS=5", false), digest);
    assert_int_equal(digest_of("ZKSIM_JOBS=1", true), digest);
    assert_int_equal(digest_of("ZKSIM_TRACE=1", false), digest);
    assert_int_equal(digest_of("ZKSIM_THREADS=1", false), digest);
    assert_int_not_equal(digest_of("ZKSIM_FIRST_SEED=2", false), digest);
}

static void a_seed_does_not_depend_on_those_before_it(void **state) {
    (void)state;
    assert_int_equal(digest_of("ZKSIM_SEEDS=59", true) + digest_of("ZKSIM_SEED=60", true), digest_of(NULL, true));
}

static void tell_the_first_leader(void) {
    start_election(SOUND, 0);
    zksim_eventually(zksim_holder("leader") != NULL, 1000);
    printf("%s", zksim_holder("leader"));
}

static void each_contender_leads_first_in_some_seed_and_nothing_else_is_printed(void **state) {
    (void)state;
    run_quietly(tell_the_first_leader, (zksim_options){.seeds = 40}, "ZKSIM_JOBS=1");
    assert_int_equal(strlen(printed), 40);
    assert_int_equal(strspn(printed, "abc"), 40);
    assert_true(strchr(printed, 'a') && strchr(printed, 'b') && strchr(printed, 'c'));
}

static void unlucky(void) { zksim_check(zksim_random(40) != 0, "unlucky"); }

static void the_lowest_failing_seed_is_reported_whatever_the_jobs(void **state) {
    (void)state;
    zksim_result alone = run_quietly(unlucky, (zksim_options){.seeds = 5000}, "ZKSIM_JOBS=1");
    zksim_result together = run_quietly(unlucky, (zksim_options){.seeds = 5000, .reuse_process = true}, "ZKSIM_JOBS=7");
    assert_true(alone.failed && together.failed && alone.seed > 1);
    assert_int_equal(together.seed, alone.seed);
    assert_int_equal(together.runs, alone.seed);
    assert_int_equal(together.digest, alone.digest);
    assert_contains(alone.message, "unlucky");
}

static void print_the_argument(void) { fputs(zksim_arg(), stdout); }

static void the_filter_chooses_by_name_or_by_variant(void **state) {
    (void)state;
    zksim_options options = {.seeds = 2, .variant = "big", .arg = "x"};
    assert_int_equal(run_quietly(print_the_argument, options, "ZKSIM_FILTER=other").runs, 0);
    assert_int_equal(run_quietly(print_the_argument, options, "ZKSIM_FILTER=scenario").runs, 2);
    assert_int_equal(run_quietly(print_the_argument, options, "ZKSIM_FILTER=*/b?g;ZKSIM_SEEDS= 3\r;ZKSIM_JOBS=1").runs,
                     3);
    assert_string_equal(printed, "xxx");
}

static void a_listing_names_the_scenario_and_runs_nothing(void **state) {
    (void)state;
    assert_int_equal(run_quietly(print_the_argument, (zksim_options){.variant = "big"}, "ZKSIM_LIST=1").runs, 0);
    assert_string_equal(printed, "zksim scenario: scenario/big\n");
}

static void a_trace_shows_the_timeline_and_the_log_of_the_client(void **state) {
    (void)state;
    run_quietly(tell_the_first_leader, (zksim_options){.seeds = 1}, "ZKSIM_TRACE=True");
    assert_contains(printed, "hold leader");
    assert_contains(printed, "ZOO_INFO");
}

static void sweep_something(void) { zksim_run("scenario", print_the_argument, NULL); }

static void sleep_outside_a_run(void) { zksim_sleep(1); }

static void misuse_outside_a_run_ends_the_program_with_the_cause(void **state) {
    (void)state;
    assert_int_equal(run_program(sweep_something, "ZKSIM_SEEDS=abc"), EX_USAGE);
    assert_contains(printed, "ZKSIM_SEEDS is \"abc\"; it takes a whole number from 1");
    assert_int_equal(run_program(sweep_something, "ZKSIM_JOBS=-1"), EX_USAGE);
    assert_int_equal(run_program(sweep_something, "ZKSIM_TRACE=maybe"), EX_USAGE);
    assert_int_equal(run_program(sleep_outside_a_run, NULL), EX_USAGE);
    assert_contains(printed, "zksim_sleep was called outside a run");
}

static void a_misspelt_variable_and_a_filter_that_matches_nothing_get_warnings(void **state) {
    (void)state;
    assert_int_equal(run_program(sweep_something, "ZKSIM_SEEDZ=5;ZKSIM_FILTER=senario"), 0);
    assert_contains(printed, "ZKSIM_SEEDZ is ignored");
    assert_contains(printed, "ZKSIM_FILTER is \"senario\", and this program offered only scenario");
}

static int lifeline[2];

static void kills_the_sweep_and_goes_on(void) {
    really_signal(*(pid_t *)zksim_arg(), SIGKILL);
    for (;;) sched_yield();
}

static void sweep_until_killed(void) {
    zksim_run("scenario", kills_the_sweep_and_goes_on, &(zksim_options){.arg = &(pid_t){getpid()}});
}

static void no_worker_outlives_its_sweep(void **state) {
    (void)state;
    assert_int_equal(pipe(lifeline), 0);
    assert_int_equal(run_program(sweep_until_killed, NULL), -1);
    close(lifeline[1]);
    assert_int_equal(read(lifeline[0], &(char){0}, 1), 0); /* once every process that inherited it has ended */
    close(lifeline[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_digest_is_the_same_whatever_the_jobs_the_reuse_the_tracing_or_the_threads),
        cmocka_unit_test(a_seed_does_not_depend_on_those_before_it),
        cmocka_unit_test(each_contender_leads_first_in_some_seed_and_nothing_else_is_printed),
        cmocka_unit_test(the_lowest_failing_seed_is_reported_whatever_the_jobs),
        cmocka_unit_test(the_filter_chooses_by_name_or_by_variant),
        cmocka_unit_test(a_listing_names_the_scenario_and_runs_nothing),
        cmocka_unit_test(a_trace_shows_the_timeline_and_the_log_of_the_client),
        cmocka_unit_test(misuse_outside_a_run_ends_the_program_with_the_cause),
        cmocka_unit_test(a_misspelt_variable_and_a_filter_that_matches_nothing_get_warnings),
        cmocka_unit_test(no_worker_outlives_its_sweep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
