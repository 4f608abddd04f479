/* zksim_run: from the settings, through replay files and the sweep, to the result. */
#include <inttypes.h>

#include "harness/api/api.h"
#include "harness/report/report.h"
#include "harness/report/text.h"
#include "harness/sweep/investigate.h"
#include "sim/runtime/sanitizers.h"

/* The next item of a comma-separated list, without the spaces around it, for free(); NULL after the last. */
static char *next_item(const char **list) {
    if (*list == NULL || *(*list += strspn(*list, ", ")) == '\0') return NULL;
    const char *item = *list;
    size_t length = strcspn(item, ",");
    *list += length;
    while (item[length - 1] == ' ') length--;
    return copy_of(item, length);
}

static struct finding *list(const struct settings *settings) {
    if (!settings->is_selected) return NULL;
    fputs("zksim scenario: ", stdout);
    print_as_text(stdout, settings->name);
    fputs("\n", stdout);
    fflush(stdout);
    return NULL;
}

static struct finding *find_failure(const struct settings *settings, struct tally *tally) {
    if (settings->only_lists) return list(settings);
    if (settings->replay) return run_replay_file(settings, settings->replay, true, tally);
    if (!settings->is_selected) return NULL;
    struct finding *finding = NULL;
    const char *paths = settings->is_one_seed ? NULL : settings->options.replays;
    for (char *path; finding == NULL && (path = next_item(&paths)); free(path))
        finding = run_replay_file(settings, path, false, tally);
    if (finding) return finding;
    finding = sweep(settings, tally);
    if (finding && finding->outcome.verdict != SKIPPED) investigate(settings, &finding);
    return finding;
}

static void demand_labels(const struct settings *settings, const struct tally *tally, zksim_result *result) {
    const char *labels = settings->options.must_reach;
    for (char *label; !result->failed && (label = next_item(&labels)); free(label)) {
        if (labels_times(&tally->labels, label) > 0) continue;
        result->failed = true;
        snprintf(result->message, sizeof result->message, "none of %" PRIu64 " runs reached \"%s\"", tally->runs,
                 label);
        print_as_text(stderr, settings->name);
        fputs(" failed: ", stderr);
        print_as_text(stderr, result->message);
        fputs("\n", stderr);
    }
}

zksim_result zksim_run(const char *name, void (*scenario)(void), const zksim_options *options) {
    if (current_thread) runtime_fail("zksim_run cannot be called from inside a run");
    struct settings settings = settings_read(name, scenario, options);
    trials_check_linking();
    report_forget();
    struct tally tally = {0};
    sanitizers_overlook_allocations(true); /* a fork never returns here, so the compiler drops its pointers there */
    struct finding *finding = find_failure(&settings, &tally);
    sanitizers_overlook_allocations(false);

    zksim_result result = {.runs = tally.runs, .digest = tally.digest};
    if (finding && finding->outcome.verdict == SKIPPED) {
        result = (zksim_result){0};
    } else if (finding) {
        result.failed = true;
        result.seed = finding->seed;
        snprintf(result.message, sizeof result.message, "%.255s", report_headline(finding).text);
    } else if (result.runs > 0 && !settings.is_one_seed && !settings.replay) {
        demand_labels(&settings, &tally, &result);
    }
    if (settings.summarises && result.runs > 0) report_summary(&settings, &tally, &result);
    finding_free(finding);
    settings_free(&settings);
    return result;
}
