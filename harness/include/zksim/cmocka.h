/* Scenarios as cmocka tests. Include <cmocka.h> first.
 *
 *     const struct CMUnitTest tests[] = {zksim_test(one_leader), zksim_test(no_orphan, .seeds = 1000)};
 *
 * What follows the scenario initialises its zksim_options. cmocka's assertions, fail_msg() and skip()
 * work in any simulated thread. */
#ifndef ZKSIM_CMOCKA_H
#define ZKSIM_CMOCKA_H

#include <zksim.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct zksim_internal_test {
    const char *name;
    void (*scenario)(void);
    zksim_options options;
} zksim_internal_test;

__attribute__((visibility("default"))) void zksim_internal_run_test(void **state);

#ifdef __cplusplus
}
#define ZKSIM_INTERNAL_TEST(name, scenario, ...) \
    [&] { \
        _Pragma("GCC diagnostic push") \
            _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") static zksim_internal_test test = { \
                name, scenario, {__VA_ARGS__}}; \
        _Pragma("GCC diagnostic pop") return &test; \
    }()
#else
#define ZKSIM_INTERNAL_TEST(name, scenario, ...) \
    __extension__ &(zksim_internal_test) { \
        name, scenario, { __VA_ARGS__ } \
    }
#endif

#define ZKSIM_INTERNAL_UNIT_TEST(scenario, ...) \
    { #scenario, zksim_internal_run_test, NULL, NULL, ZKSIM_INTERNAL_TEST(#scenario, scenario, __VA_ARGS__) }
#define zksim_test(...) ZKSIM_INTERNAL_UNIT_TEST(__VA_ARGS__, )

#endif
