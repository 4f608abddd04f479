// Scenarios as GoogleTest tests.
//
//     ZKSIM_TEST(Election, HasOneLeader) { ... }
//     ZKSIM_TEST(Election, SurvivesChaos, .seeds = 1000) { ... }
//     ZKSIM_TEST_F(Fixture, KeepsItsPlace) { ... }
//     TEST_P(Sizes, Converges) { zksim::test([&] { ... }, {.seeds = 1000}); }
//
// The body is the scenario, and what follows the name initialises its zksim_options. The scenario's name is the
// test's, such as "Election.HasOneLeader". The first EXPECT, ASSERT or gMock expectation that fails ends the seed,
// in any simulated thread, and GTEST_SKIP skips the test. A fixture is set up once, outside the simulation.
#ifndef ZKSIM_GTEST_H
#define ZKSIM_GTEST_H

#include <algorithm>

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <zksim.hpp>

namespace zksim {
namespace internal {

struct results {
    testing::TestPartResultArray unused;
};

// While one exists, it gets what GoogleTest would have recorded.
class reporter : results, testing::ScopedFakeTestPartResultReporter {
public:
    reporter() : ScopedFakeTestPartResultReporter(INTERCEPT_ALL_THREADS, &unused) {}

    void ReportTestPartResult(const testing::TestPartResult &result) override {
        if (result.skipped()) zksim_internal_skip();
        if (!result.failed()) return;
        std::string line = result.summary();
        std::replace(line.begin(), line.end(), '\n', ' ');
        line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
                   line.end());
        zksim_internal_fail(result.file_name() ? result.file_name() : "GoogleTest", result.line_number(), nullptr, "%s",
                            line.c_str());
    }
};

} // namespace internal

// Sweeps the scenario as a part of the test that is running.
inline void test(const std::function<void()> &scenario, const zksim_options &options = {}) {
    const testing::TestInfo *info = testing::UnitTest::GetInstance()->current_test_info();
    std::string name = std::string(info->test_suite_name()) + "." + info->name();
    zksim_result result = (internal::reporter(), run(name, scenario, options));
    if (result.failed)
        GTEST_FAIL_AT(info->file(), info->line()) << result.message << "\n" << zksim_internal_how_to_repeat();
    if (result.runs == 0) GTEST_SKIP() << "It skipped itself, or the ZKSIM_ variables leave it out.";
}

} // namespace zksim

#define ZKSIM_INTERNAL_GTEST(declare, base, suite, name, ...) \
    struct suite##_##name##_Scenario : base { \
        void Run(); \
    }; \
    declare(suite, name, suite##_##name##_Scenario, testing::internal::GetTypeId<base>()) { \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") \
            zksim::test([this] { Run(); }, zksim_options{__VA_ARGS__}); \
        _Pragma("GCC diagnostic pop") \
    } \
    void suite##_##name##_Scenario::Run()

#define ZKSIM_TEST(suite, ...) ZKSIM_INTERNAL_GTEST(GTEST_TEST_, testing::Test, suite, __VA_ARGS__, )
#define ZKSIM_TEST_F(fixture, ...) ZKSIM_INTERNAL_GTEST(GTEST_TEST_, fixture, fixture, __VA_ARGS__, )

#endif
