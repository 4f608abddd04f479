/* Shows merged sweeps: in a terminal, and as one page that links to each failure's timeline. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "harness/base/terminal.h"
#include "harness/base/text.h"
#include "harness/base/warnings.h"
#include "harness/formats/summary.h"
#include "harness/merge/merge.h"
#include "sim/base/duration.h"

static const char PAGE_HEAD[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<title>zksim sweep</title>\n<style>\n"
    ":root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif; --bad: #bb2020; --good: #11703f; }\n"
    "@media (prefers-color-scheme: dark) { :root { --bad: #ff8080; --good: #4cd08d; } }\n"
    "body { max-width: 80em; margin: 2em auto; padding: 0 1em; }\n"
    "table { width: 100%; border-collapse: collapse; }\n"
    "th, td { padding: 4px 10px; text-align: left; vertical-align: top; overflow-wrap: anywhere; }\n"
    "th, td:first-child { white-space: nowrap; }\n"
    "tbody { border-top: 1px solid #8885; }\n"
    ":is(th, td):nth-child(n + 4) { text-align: right; white-space: nowrap; }\n"
    ".FAILED { color: var(--bad); font-weight: bold; } .passed { color: var(--good); }\n"
    "code { display: block; opacity: 0.8; user-select: all; }\n"
    "@media (max-width: 800px) {\n"
    "  thead, td:empty { display: none; }\n"
    "  table, tbody { display: block; }\n"
    "  tr { display: flex; flex-wrap: wrap; column-gap: 1em; margin: 6px 0; }\n"
    "  td { padding: 0; } td:nth-child(2) { flex: 1 0 70%; }\n"
    "  td:nth-child(4)::before { content: 'seeds: '; } td:nth-child(5)::before { content: 'shards: '; }\n"
    "  td:nth-child(6)::before { content: 'simulated: '; } td:nth-child(7)::before { content: 'faults: '; }\n"
    "}\n</style>\n";

static const char *verdict_of(const struct merged_sweep *sweep) {
    return merged_has_failed(sweep) ? "FAILED" : merged_is_skipped(sweep) ? "skipped" : "passed";
}

struct overall {
    bool has_passed;
    char text[96];
};

static struct overall overall_verdict(const struct merge *merge) {
    size_t count = 0, failed = 0;
    for (const struct merged_sweep *sweep = merge->sweeps; sweep; sweep = sweep->next, count++)
        failed += merged_has_failed(sweep);
    struct overall overall = {.has_passed = failed == 0};
    snprintf(overall.text, sizeof overall.text, "%zu of %zu scenarios failed", failed, count);
    if (failed == 0) snprintf(overall.text, sizeof overall.text, "No scenario of %zu failed", count);
    return overall;
}

/* The canonical path of one of a cause's files, wherever they have been moved with its summary, for free(); or NULL. */
static char *locate(const struct cause *cause, const char *name) {
    struct buffer path = {0};
    const char *summary = cause->summary_path;
    buffer_printf(&path, "%.*s%s", (int)(basename(summary) - summary), summary, basename(name));
    char *canonical = *name ? realpath(path.data, NULL) : NULL;
    buffer_free(&path);
    return canonical;
}

static void append_name(struct buffer *out, const struct merged_sweep *sweep) {
    buffer_printf(out, sweep->ordinal > 1 ? "%s (sweep %lld)" : "%s", sweep->scenario, sweep->ordinal);
}

static void append_unreached_labels(struct buffer *line, const struct merged_sweep *sweep) {
    const char *label;
    json_t *was_reached;
    json_object_foreach(sweep->reached, label, was_reached) {
        if (json_is_false(was_reached)) buffer_printf(line, "%s%s", line->size ? ", " : "no run reached: ", label);
    }
}

/* What else there is to say of a sweep, a line at a time from 0. False after the last; a line may be empty. */
static bool remark(struct buffer *line, const struct merged_sweep *sweep, size_t number) {
    buffer_truncate(line, 0);
    size_t warnings = sweep->warnings.count;
    if (number < warnings) {
        buffer_append_text(line, "warning: ");
        warning_describe(line, &sweep->warnings.each[number], sweep->runs);
    } else if (number == warnings && merged_lacks_a_label(sweep)) {
        append_unreached_labels(line, sweep);
    } else if (number == warnings + 1 && sweep->skipped_runs > 0 && !merged_is_skipped(sweep)) {
        buffer_printf(line, "skipped: %" PRIu64 " of the seeds", sweep->skipped_runs);
    } else if (number == warnings + 2 && sweep->rescues > 0) {
        buffer_printf(line, "rescues: %" PRIu64, sweep->rescues);
    } else if (number == warnings + 3 && sweep->is_guided) {
        buffer_printf(line, "behaviours: up to %lld in a shard, the last new one in run %lld of a shard",
                      sweep->behaviours, sweep->last_novel_run);
    }
    return number <= warnings + 3;
}

/* ---- In a terminal ---- */

static void print_cause(FILE *out, const struct cause *cause) {
    fprintf(out, "  %s", run_name(cause->seed, cause->is_a_branch).text);
    if (cause->runs > 1) fprintf(out, " and %" PRIu64 " more", cause->runs - 1);
    fputs(": ", out);
    print_line_as_text(out, cause->message);
    fputs("    there: ", out);
    print_line_as_text(out, cause->command);
    char *replay_file = locate(cause, cause->replay_file);
    if (replay_file == NULL) return;
    struct buffer word = {0};
    append_as_word(&word, replay_file);
    fprintf(out, "    here:  ZKSIM_REPLAY=%s\n", word.data);
    buffer_free(&word);
    free(replay_file);
}

bool merge_print(FILE *out, const struct merge *merge) {
    for (const struct merged_sweep *sweep = merge->sweeps; sweep; sweep = sweep->next) {
        terminal_print(out,
                       merged_has_failed(sweep)   ? RED
                       : merged_is_skipped(sweep) ? YELLOW
                                                  : GREEN,
                       verdict_of(sweep));
        fprintf(out, " %8" PRIu64 " seeds in %zu shards, digest %016" PRIx64 "  ", sweep->runs, sweep->shard_count,
                sweep->digest);
        print_as_text(out, sweep->program);
        fputs(": ", out);
        struct buffer line = {0};
        append_name(&line, sweep);
        print_line_as_text(out, line.data);
        for (size_t i = 0; i < sweep->cause_count; i++) print_cause(out, &sweep->causes[i]);
        for (size_t i = 0; remark(&line, sweep, i); i++) {
            if (line.size == 0) continue;
            fputs("  ", out);
            print_line_as_text(out, line.data);
        }
        buffer_free(&line);
    }
    struct overall overall = overall_verdict(merge);
    fprintf(out, "%s.\n", overall.text);
    return overall.has_passed;
}

/* ---- As a page ---- */

static void append_escaped(struct buffer *out, const char *path) {
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        buffer_printf(out, isalnum(*at) || strchr("/._-", *at) ? "%c" : "%%%02X", *at);
}

/* Relative, so that the page and the failures can be moved together. Both paths are canonical. */
static void append_address(struct buffer *out, const char *from, const char *to) {
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/') shared = i + 1;
    for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++) buffer_append_text(out, "../");
    append_escaped(out, to + shared);
}

/* A timeline is told the way back, which it shows as a link. */
static void append_link(struct buffer *out, const char *page_path, const struct cause *cause, const char *name,
                        const char *words) {
    char *path = locate(cause, name);
    if (path == NULL) return;
    buffer_append_text(out, " <a href=\"");
    append_address(out, page_path, path);
    if (name == cause->page) {
        struct buffer way_back = {0};
        append_address(&way_back, path, page_path);
        buffer_append_text(out, "#sweep=");
        append_escaped(out, buffer_text(&way_back));
        buffer_free(&way_back);
    }
    buffer_printf(out, "\">%s</a>", words);
    free(path);
}

/* The cause's command, with its replay file where that lies now. */
static void append_command(struct buffer *out, const struct cause *cause) {
    const char *rest = cause->command;
    char *replay_file = locate(cause, cause->replay_file);
    if (replay_file) {
        for (bool is_quoted = false; *rest && (is_quoted || *rest != ' '); rest++) { /* past its first word */
            is_quoted ^= *rest == '\'';
            if (*rest == '\\' && !is_quoted && rest[1]) rest++;
        }
        buffer_append_text(out, "ZKSIM_REPLAY=");
        append_as_word(out, replay_file);
    }
    buffer_append_text(out, rest);
    free(replay_file);
}

static void append_cause(struct buffer *out, const char *page_path, const struct cause *cause) {
    buffer_printf(out, "<tr><td></td><td colspan=\"6\">%s", run_name(cause->seed, cause->is_a_branch).text);
    if (cause->runs > 1) buffer_printf(out, " and %" PRIu64 " more", cause->runs - 1);
    buffer_append_text(out, ": ");
    append_as_markup(out, cause->message);
    append_link(out, page_path, cause, cause->page, "timeline");
    append_link(out, page_path, cause, cause->replay_file, "replay file");
    struct buffer command = {0};
    append_command(&command, cause);
    buffer_append_text(out, "<code>");
    append_as_markup(out, command.data);
    buffer_append_text(out, "</code></td></tr>\n");
    buffer_free(&command);
}

static void append_sweep(struct buffer *out, const char *page_path, const struct merged_sweep *sweep) {
    buffer_printf(out, "<tbody><tr><td class=\"%s\">%s</td><td>", verdict_of(sweep), verdict_of(sweep));
    struct buffer line = {0};
    append_name(&line, sweep);
    append_as_markup(out, line.data);
    buffer_append_text(out, "</td><td>");
    append_as_markup(out, sweep->program);
    buffer_printf(out, "</td><td>%" PRIu64 "</td><td>%zu</td><td>%s</td><td>%" PRIu64 "</td></tr>\n", sweep->runs,
                  sweep->shard_count, clock_text(sweep->simulated_ms / 1000).text, sweep->faults);
    for (size_t i = 0; i < sweep->cause_count; i++) append_cause(out, page_path, &sweep->causes[i]);
    for (size_t i = 0; remark(&line, sweep, i); i++) {
        if (line.size == 0) continue;
        buffer_append_text(out, "<tr><td></td><td colspan=\"6\">");
        append_as_markup(out, line.data);
        buffer_append_text(out, "</td></tr>\n");
    }
    buffer_free(&line);
    buffer_append_text(out, "</tbody>\n");
}

bool merge_draw(struct merge *merge, const char *page_path) {
    FILE *file = fopen(page_path, "w");
    char *canonical = file ? realpath(page_path, NULL) : NULL;
    struct buffer page = {0};
    buffer_printf(&page,
                  "%s<h1>%s</h1>\n<table>\n<thead><tr><th>Verdict</th><th>Scenario</th><th>Program</th><th>Seeds</th>"
                  "<th>Shards</th><th>Simulated</th><th>Faults</th></tr></thead>\n",
                  PAGE_HEAD, overall_verdict(merge).text);
    for (const struct merged_sweep *sweep = merge->sweeps; sweep; sweep = sweep->next)
        append_sweep(&page, canonical ? canonical : "/", sweep);
    bool is_written = file && fprintf(file, "%s</table>\n", page.data) >= 0;
    if (file == NULL || fclose(file) != 0 || !is_written)
        buffer_printf(&merge->error, "cannot write %s: %s", page_path, strerror(errno));
    buffer_free(&page);
    free(canonical);
    return merge->error.size == 0;
}
