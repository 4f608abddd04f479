/* Runs each claim in every way that it applies to. */
#include "sim/tests/threads/claims.h"

#include "harness/tests/support.h"

enum { SEEDS = 16 };

static uint64_t sweep(const struct claim *claim, const char *environment) {
    zksim_result result = run_quietly(claim->scenario, (zksim_options){.seeds = SEEDS}, environment);
    if (result.failed != (claim->failure != NULL))
        fail_msg("with %s it %s:\n%s", environment, result.failed ? "fails" : "passes", printed);
    if (claim->failure) assert_contains(result.message, claim->failure);
    assert_int_equal(result.failed ? result.seed : result.runs, result.failed ? 1 : SEEDS);
    return result.digest;
}

static void run_claim(void **state) {
    const struct claim *claim = *state;
    if (claim->holds_on_glibc && run_program(claim->scenario, NULL) != 0) fail_msg("on glibc it fails:\n%s", printed);
    uint64_t on_stacks = sweep(claim, "ZKSIM_THREADS=0;ZKSIM_JOBS=1");
    assert_int_equal(sweep(claim, "ZKSIM_THREADS=1;ZKSIM_JOBS=1"), on_stacks);
}

int run_claims(const struct claim *claims, size_t count) {
    struct CMUnitTest tests[count];
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){claims[i].name, run_claim, NULL, NULL, (void *)&claims[i]};
    return _cmocka_run_group_tests("claims", tests, count, NULL, NULL);
}
