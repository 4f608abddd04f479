/* Prints a failure, and the summary of a sweep. */
#include "harness/report/report.h"

#include <errno.h>
#include <inttypes.h>

#include "harness/report/frames.h"
#include "harness/report/timeline.h"

void report_headline(const struct finding *finding, char *text, size_t size) {
    struct buffer line = {0};
    if (finding->outcome.caller) frames_append_place(&line, finding->outcome.caller);
    append_as_text(&line, finding->outcome.message);
    snprintf(text, size, "%s", buffer_text(&line));
    buffer_free(&line);
}

/* As one word for a shell. */
static void print_word(const char *word) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,+@";
    bool needs_quotes = *word == '\0' || word[strspn(word, plain)] != '\0';
    struct buffer quoted = {0};
    buffer_append_text(&quoted, needs_quotes ? "'" : "");
    for (; *word; word++) buffer_append(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_append_text(&quoted, needs_quotes ? "'" : "");
    print_as_text(stderr, quoted.data);
    buffer_free(&quoted);
}

static void print_own_command(void) {
    FILE *arguments = fopen("/proc/self/cmdline", "r");
    char *word = NULL;
    size_t capacity = 0;
    fputs(" ", stderr);
    print_word(program_invocation_name);
    for (int index = 0; arguments && getdelim(&word, &capacity, '\0', arguments) > 0; index++) {
        if (index == 0) continue;
        fputs(" ", stderr);
        print_word(word);
    }
    fputs("\n", stderr);
    free(word);
    if (arguments) fclose(arguments);
}

void report_failure(const struct settings *settings, const struct finding *finding) {
    char headline[4 * sizeof finding->outcome.message];
    report_headline(finding, headline, sizeof headline);
    fflush(stdout);
    print_as_text(stderr, settings->name);
    fprintf(stderr, " failed at seed %" PRIu64 "\n  %s\n", finding->seed, headline);
    timeline_print_story(stderr, finding->trace);
    if (finding->outcome.details[0]) fputs("\n", stderr);
    frames_print_details(stderr, finding->outcome.details);
    fprintf(stderr, "\n  repeat    ZKSIM_SEED=%" PRIu64 " ZKSIM_FILTER=", finding->seed);
    print_word(settings->name);
    print_own_command();
}

void report_summary(const struct settings *settings, const struct tally *tally, const zksim_result *result) {
    uint64_t seconds = tally->simulated_ms / 1000;
    fflush(stdout);
    fprintf(stderr,
            "zksim: %-6s %8" PRIu64 " seeds %5" PRIu64 "h%02" PRIu64 "m%02" PRIu64 "s simulated %8" PRIu64 " faults  ",
            result->failed ? "FAILED" : "passed", tally->runs, seconds / 3600, seconds / 60 % 60, seconds % 60,
            tally_faults(tally));
    print_as_text(stderr, settings->name);
    fputs("\n", stderr);
}
