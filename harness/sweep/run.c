/* zksim_run: from the settings, through the sweep, to the report. */
#include "harness/api/api.h"
#include "harness/report/report.h"

zksim_result zksim_run(const char *name, void (*scenario)(void), const zksim_options *options) {
    if (current_thread) runtime_fail("zksim_run cannot be called from inside a run");
    struct settings settings = settings_read(name, scenario, options);
    trials_check_linking();
    struct tally tally = {0};
    struct finding *finding = settings.is_selected ? sweep(&settings, &tally) : NULL;

    zksim_result result = {.runs = tally.runs, .digest = tally.digest};
    if (finding && finding->outcome.verdict == SKIPPED) {
        result = (zksim_result){0};
    } else if (finding) {
        result.failed = true;
        result.seed = finding->seed;
        report_headline(finding, result.message, sizeof result.message);
        report_failure(&settings, finding);
    }
    if (settings.summarises && result.runs > 0) report_summary(&settings, &tally, &result);
    finding_free(finding);
    settings_free(&settings);
    return result;
}
