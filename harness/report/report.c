/* Prints a failure, and the summary of a sweep. */
#include "harness/report/report.h"

#include <errno.h>
#include <inttypes.h>

#include "harness/base/terminal.h"
#include "harness/base/text.h"
#include "harness/base/warnings.h"
#include "harness/formats/summary.h"
#include "harness/report/details.h"
#include "harness/report/frames.h"
#include "harness/story/story.h"

static struct headline headline_of(const char *caller, const char *message) {
    struct buffer line = {0};
    if (*caller) frames_append_place(&line, caller);
    append_as_text(&line, bytes_of(message));
    struct headline headline;
    snprintf(headline.text, sizeof headline.text, "%s", line.data);
    buffer_free(&line);
    return headline;
}

struct headline report_headline(const struct finding *finding) {
    return headline_of(finding->outcome.caller, finding->outcome.message);
}

struct headline report_first_failure(const struct results *results) {
    return results->finding_count > 0 ? report_headline(results->findings[0])
                                      : headline_of("", results->complaint.data);
}

static void append_own_command(struct buffer *out) {
    FILE *arguments = fopen("/proc/self/cmdline", "r");
    char *word = NULL;
    size_t capacity = 0;
    for (int index = 0; arguments && getdelim(&word, &capacity, '\0', arguments) > 0; index++) {
        buffer_append_text(out, " ");
        append_as_word(out, index == 0 ? program_invocation_name : word);
    }
    free(word);
    if (arguments) fclose(arguments);
}

/* Without a replay file, only the search itself leads to a branch again. */
static void append_search(struct buffer *out, const struct settings *settings, const struct finding *finding) {
    buffer_printf(out, "ZKSIM_SEARCH=guided ZKSIM_FIRST_SEED=%" PRIu64 " ZKSIM_SEEDS=%" PRIu64 " ZKSIM_KEEP_GOING=%d",
                  settings->first_seed, (finding->place + 1) * settings->shards, settings->keeps_going);
    if (settings->shards > 1)
        buffer_printf(out, " ZKSIM_SHARD=%" PRIu64 "/%" PRIu64, settings->shard, settings->shards);
}

void report_append_command(struct buffer *out, const struct settings *settings, const struct finding *finding,
                           const struct buffer *replay) {
    if (replay->size == 0 && finding_is_a_branch(finding))
        append_search(out, settings, finding);
    else if (replay->size == 0)
        buffer_printf(out, "ZKSIM_SEED=%" PRIu64, finding->seed);
    buffer_append_text(out, replay->size > 0 ? "ZKSIM_REPLAY=" : " ZKSIM_FILTER=");
    append_as_word(out, replay->size > 0 ? replay->data : settings->name);
    append_own_command(out);
}

static void print_labelled(const char *label, const struct buffer *text) {
    if (text->size == 0) return;
    fprintf(stderr, "  %-9s ", label);
    print_line_as_text(stderr, text->data);
}

static void print_details(const char *details) {
    struct buffer text = {0};
    details_append(&text, details);
    if (text.size > 0) fputs("\n", stderr);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && rest;) {
        if (*line) fputs("  ", stderr);
        print_line_as_text(stderr, line);
    }
    buffer_free(&text);
}

void report_failure(const struct settings *settings, struct finding *finding, const char *origin,
                    const struct failure_files *files) {
    fflush(stdout);
    print_as_text(stderr, settings->name);
    terminal_print(stderr, RED, " failed");
    fprintf(stderr, " at seed %" PRIu64, finding->seed);
    print_as_text(stderr, origin);
    fprintf(stderr, "\n  %s\n", report_headline(finding).text);
    story_print(stderr, finding->trace);
    print_details(finding->outcome.details);
    report_append_command(&finding->repeat, settings, finding, &files->replay);
    if (!finding->is_a_replay) buffer_append_text(&finding->replay, buffer_text(&files->replay));
    buffer_append_text(&finding->page, buffer_text(&files->page));
    fputs("\n", stderr);
    print_labelled(files->replay.size > 0 ? "replay" : "repeat", &finding->repeat);
    print_labelled("timeline", &files->page);
    print_labelled("note", &files->error);
}

static void print_count(const char **separator, const char *name, uint64_t count) {
    if (count == 0) return;
    fputs(*separator, stderr);
    print_as_text(stderr, name);
    fprintf(stderr, " %" PRIu64, count);
    *separator = ", ";
}

static void print_summary(const struct settings *settings, const struct results *results) {
    const struct tally *tally = &results->tally;
    fputs("zksim: ", stderr);
    if (results_have_failed(results))
        terminal_print(stderr, RED, "FAILED");
    else if (results->was_interrupted)
        terminal_print(stderr, YELLOW, "interrupted after");
    else
        terminal_print(stderr, GREEN, "passed");
    fprintf(stderr, " %8" PRIu64 " seeds %12s simulated %8" PRIu64 " faults  ", tally->runs,
            clock_text(tally->simulated_ms / 1000).text, tally_faults(tally));
    print_as_text(stderr, settings->name);
    if (tally->skipped_runs > 0) fprintf(stderr, "\n         skipped: %" PRIu64 " of the seeds", tally->skipped_runs);
    const char *separator = "\n         faults: ";
    for (enum verb verb = VERB_NONE + 1; verb < VERB_COUNT; verb++)
        print_count(&separator, verb_name(verb), tally->counts.verbs[verb]);
    for (enum action action = NO_ACTION + 1; action < ACTION_COUNT; action++)
        print_count(&separator, action_name(action), tally->counts.actions[action]);
    if (tally->counts.rescues > 0) fprintf(stderr, "\n         rescues: %" PRIu64, tally->counts.rescues);
    if (settings->is_guided)
        fprintf(stderr, "\n         behaviours: %" PRIu64 ", the last new one in run %" PRIu64,
                results->novelty.behaviours, results->novelty.last_run);
    separator = "\n         reached: ";
    for (size_t i = 0; i < tally->labels.count; i++)
        print_count(&separator, tally->labels.each[i].name, tally->labels.each[i].times);
    fputs("\n", stderr);
}

static void print_causes(const struct settings *settings, const struct results *results) {
    fputs("\n", stderr);
    print_as_text(stderr, settings->name);
    fprintf(stderr, ": %" PRIu64 " of %" PRIu64 " runs failed\n", results->failed_runs, results->tally.runs);
    uint64_t others = results->failed_runs;
    for (size_t i = 0; i < results->finding_count; i++) {
        const struct finding *finding = results->findings[i];
        fprintf(stderr, "%8" PRIu64 " like %s: %s\n", finding->seeds_alike,
                run_name(finding->seed, finding_is_a_branch(finding)).text, report_headline(finding).text);
        others -= finding->seeds_alike;
    }
    if (others > 0) fprintf(stderr, "%8" PRIu64 " of other causes than these first %d\n", others, MOST_CAUSES);
}

/* Those from outside the runs were printed as they came. */
static void print_warnings(const struct settings *settings, const struct tally *tally) {
    for (size_t i = 0; i < tally->warnings.count; i++) {
        if (tally->warnings.each[i].runs == 0) continue;
        struct buffer line = {0};
        buffer_printf(&line, "%s, ", settings->name);
        warning_describe(&line, &tally->warnings.each[i], tally->runs);
        warning_print(line.data);
        buffer_free(&line);
    }
}

void report_results(const struct settings *settings, const struct results *results) {
    fflush(stdout);
    print_warnings(settings, &results->tally);
    if (results->complaint.size > 0) {
        print_as_text(stderr, settings->name);
        terminal_print(stderr, RED, " failed");
        fprintf(stderr, ": %s\n", report_first_failure(results).text);
    }
    if (settings->keeps_going && results->failed_runs > 0) print_causes(settings, results);
    bool has_run = !results_are_skipped(results);
    if (results->was_interrupted || (settings->summarises && has_run)) print_summary(settings, results);
}
