/* Prints a failure, and the summary of a sweep. */
#include "harness/report/report.h"

#include <errno.h>
#include <inttypes.h>

#include "harness/report/frames.h"
#include "harness/report/text.h"
#include "harness/report/timeline.h"

struct headline report_headline(const struct finding *finding) {
    struct buffer line = {0};
    if (finding->outcome.caller) frames_append_place(&line, finding->outcome.caller);
    append_as_text(&line, bytes_of(finding->outcome.message));
    struct headline headline;
    snprintf(headline.text, sizeof headline.text, "%s", line.data);
    buffer_free(&line);
    return headline;
}

static struct buffer how_to_repeat;

const char *zksim_internal_how_to_repeat(void) { return buffer_text(&how_to_repeat); }

void report_forget(void) { buffer_free(&how_to_repeat); }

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

static void note_how_to_repeat(const struct settings *settings, uint64_t seed, const struct buffer *replay) {
    report_forget();
    if (replay->size > 0)
        buffer_append_text(&how_to_repeat, "ZKSIM_REPLAY=");
    else
        buffer_printf(&how_to_repeat, "ZKSIM_SEED=%" PRIu64 " ZKSIM_FILTER=", seed);
    append_as_word(&how_to_repeat, replay->size > 0 ? replay->data : settings->name);
    append_own_command(&how_to_repeat);
}

static void print_labelled(const char *label, const struct buffer *text) {
    if (text->size == 0) return;
    fprintf(stderr, "  %-9s ", label);
    print_as_text(stderr, text->data);
    fputs("\n", stderr);
}

void report_failure(const struct settings *settings, const struct finding *finding, const char *origin,
                    const struct failure_files *files) {
    fflush(stdout);
    print_as_text(stderr, settings->name);
    fprintf(stderr, " failed at seed %" PRIu64, finding->seed);
    print_as_text(stderr, origin);
    fprintf(stderr, "\n  %s\n", report_headline(finding).text);
    timeline_print_story(stderr, finding->trace);
    if (finding->outcome.details[0]) fputs("\n", stderr);
    frames_print_details(stderr, finding->outcome.details);
    note_how_to_repeat(settings, finding->seed, &files->replay);
    fputs("\n", stderr);
    print_labelled(files->replay.size > 0 ? "replay" : "repeat", &how_to_repeat);
    print_labelled("timeline", &files->page);
    print_labelled("warning", &files->error);
}

static void print_count(const char **separator, const char *name, uint64_t count) {
    if (count == 0) return;
    fputs(*separator, stderr);
    print_as_text(stderr, name);
    fprintf(stderr, " %" PRIu64, count);
    *separator = ", ";
}

void report_summary(const struct settings *settings, const struct tally *tally, const zksim_result *result) {
    uint64_t seconds = tally->simulated_ms / 1000;
    fflush(stdout);
    fprintf(stderr,
            "zksim: %-6s %8" PRIu64 " seeds %5" PRIu64 "h%02" PRIu64 "m%02" PRIu64 "s simulated %8" PRIu64 " faults  ",
            result->failed ? "FAILED" : "passed", tally->runs, seconds / 3600, seconds / 60 % 60, seconds % 60,
            tally_faults(tally));
    print_as_text(stderr, settings->name);
    const char *separator = "\n         faults: ";
    for (enum verb verb = VERB_NONE + 1; verb < VERB_COUNT; verb++)
        print_count(&separator, verb_name(verb), tally->counts.verbs[verb]);
    for (enum action action = NO_ACTION + 1; action < ACTION_COUNT; action++)
        print_count(&separator, action_name(action), tally->counts.actions[action]);
    separator = "\n         reached: ";
    for (size_t i = 0; i < tally->labels.count; i++)
        print_count(&separator, tally->labels.each[i].name, tally->labels.each[i].times);
    fputs("\n", stderr);
}
