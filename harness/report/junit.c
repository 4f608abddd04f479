/* Writes each scenario as a JUnit test case. */
#include "harness/report/junit.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "harness/base/text.h"
#include "harness/base/warnings.h"
#include "harness/formats/summary.h"
#include "harness/report/out_files.h"
#include "harness/report/report.h"
#include "harness/report/result_files.h"

struct suite {
    struct buffer cases;
    unsigned tests, failures, errors, skipped;
    int64_t real_us;
};

/* Without %f, whose decimal point is the locale's. */
static void append_time(struct buffer *out, int64_t us) { buffer_printf(out, " time=\"%s\"", moment_text(us).text); }

static void append_attribute(struct buffer *out, const char *name, const char *value) {
    buffer_printf(out, " %s=\"", name);
    append_as_markup(out, value);
    buffer_append_text(out, "\"");
}

static void append_finding(struct buffer *out, const struct finding *finding) {
    buffer_printf(out, "%s: ", run_name(finding->seed, finding_is_a_branch(finding)).text);
    append_as_markup(out, report_headline(finding).text);
    buffer_append_text(out, "\n");
    append_as_markup(out, buffer_text(&finding->repeat));
    buffer_append_text(out, "\n");
}

static void append_warnings(struct buffer *out, const struct tally *tally) {
    if (tally->warnings.count == 0) return;
    buffer_append_text(out, "    <system-err>");
    for (size_t i = 0; i < tally->warnings.count; i++) {
        struct buffer line = {0};
        warning_describe(&line, &tally->warnings.each[i], tally->runs);
        buffer_append_text(out, "warning: ");
        append_as_markup(out, line.data);
        buffer_append_text(out, "\n");
        buffer_free(&line);
    }
    buffer_append_text(out, "</system-err>\n");
}

/* CI systems show only one of the cases that have the same name. */
static void open_case(struct buffer *out, const char *name, unsigned ordinal, int64_t real_us) {
    struct buffer unique = {0};
    buffer_printf(&unique, ordinal > 1 ? "%s (sweep %u)" : "%s", name, ordinal);
    buffer_append_text(out, "  <testcase");
    append_attribute(out, "classname", program_invocation_short_name);
    append_attribute(out, "name", unique.data);
    append_time(out, real_us);
    buffer_append_text(out, ">\n");
    buffer_free(&unique);
}

static void add_case(struct suite *suite, const struct settings *settings, const struct results *results) {
    struct buffer *out = &suite->cases;
    suite->tests++;
    suite->real_us += results->real_us;
    open_case(out, settings->name, settings->ordinal, results->real_us);
    if (results_have_failed(results)) {
        suite->failures++;
        buffer_append_text(out, "    <failure");
        append_attribute(out, "message", report_first_failure(results).text);
        buffer_append_text(out, ">");
        for (size_t i = 0; i < results->finding_count; i++) append_finding(out, results->findings[i]);
        buffer_append_text(out, "</failure>\n");
    } else if (results->was_interrupted) {
        suite->errors++;
        buffer_printf(out, "    <error message=\"interrupted after %" PRIu64 " seeds\"/>\n", results->tally.runs);
    } else if (results_are_skipped(results)) {
        suite->skipped++;
        buffer_append_text(out, "    <skipped/>\n");
    }
    append_warnings(out, &results->tally);
    buffer_append_text(out, "  </testcase>\n");
}

/* `unfinished` is NULL, or names one more case, which is an error. */
static struct buffer text_of(const struct suite *suite, const char *unfinished, unsigned ordinal) {
    struct buffer text = {0};
    unsigned more = unfinished != NULL;
    buffer_append_text(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite");
    append_attribute(&text, "name", program_invocation_short_name);
    buffer_printf(&text, " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\"", suite->tests + more,
                  suite->failures, suite->errors + more, suite->skipped);
    append_time(&text, suite->real_us);
    buffer_printf(&text, ">\n%s", buffer_text(&suite->cases));
    if (unfinished) {
        open_case(&text, unfinished, ordinal, 0);
        buffer_append_text(&text, "    <error message=\"it has not run to its end, or has failed outside the "
                                  "simulation\"/>\n  </testcase>\n");
    }
    buffer_append_text(&text, "</testsuite>\n</testsuites>\n");
    return text;
}

static void add_and_write(const char *path, struct suite *suite, const struct settings *settings,
                          const struct results *results) {
    if (results) add_case(suite, settings, results);
    struct buffer text =
        results ? text_of(suite, "(the rest of the program)", 1) : text_of(suite, settings->name, settings->ordinal);
    struct buffer settled_text = text_of(suite, NULL, 0);
    result_file_write(path, text.data, results ? settled_text.data : NULL);
    buffer_free(&text);
    buffer_free(&settled_text);
}

void junit_write(const struct settings *settings, const struct results *results) {
    static struct suite whole_program;
    struct stat status;
    const char *place = settings->junit;
    if (place[strlen(place) - 1] != '/' && (stat(place, &status) != 0 || !S_ISDIR(status.st_mode))) {
        add_and_write(place, &whole_program, settings, results);
        return;
    }
    struct suite alone = {0};
    struct buffer path = {0};
    out_file_name_sweep(&path, place, settings, "xml");
    add_and_write(path.data, &alone, settings, results);
    buffer_free(&path);
    buffer_free(&alone.cases);
}
