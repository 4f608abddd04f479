/* A claim is a scenario that uses plain assert, so that it can also run without the simulator, on glibc. Each is swept
 * on both kinds of fiber, which must agree. */
#ifndef SIM_TESTS_THREADS_CLAIMS_H
#define SIM_TESTS_THREADS_CLAIMS_H

#include <assert.h>

#include <zksim.h>

#ifdef __cplusplus
extern "C" {
#endif

struct claim {
    const char *name;
    void (*scenario)(void);
    bool holds_on_glibc;
    const char *failure; /* words in the report, if it must fail */
};

// clang-format off
#define as_on_glibc(scenario) {#scenario, scenario, true, NULL}
#define only_simulated(scenario) {#scenario, scenario, false, NULL}
#define must_fail(scenario, words) {#scenario, scenario, false, words}
// clang-format on

/* As cmocka tests. Returns how many failed. */
int run_claims(const struct claim *claims, size_t count);
#define RUN_CLAIMS(claims) run_claims(claims, sizeof(claims) / sizeof *(claims))

#ifdef __cplusplus
}
#endif

#endif
