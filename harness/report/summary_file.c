/* Writes a shard's summary. */
#include "harness/report/summary_file.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>

#include "harness/base/text.h"
#include "harness/formats/summary.h"
#include "harness/report/out_files.h"
#include "harness/report/report.h"
#include "harness/report/result_files.h"

static json_t *json_of(const char *text) { return json_text(bytes_of(text)); }

/* As a string, since readers of JSON round large numbers. */
static json_t *json_digits(uint64_t number) { return json_sprintf("%" PRIu64, number); }

static json_t *failures_of(const struct results *results) {
    json_t *failures = json_array();
    for (size_t i = 0; i < results->finding_count; i++) {
        const struct finding *finding = results->findings[i];
        json_array_append_new(
            failures,
            json_pack("{s:o, s:b, s:b, s:I, s:o, s:o, s:o, s:o, s:o}", "seed", json_digits(finding->seed), "replay",
                      finding->is_a_replay, "branch", finding_is_a_branch(finding), "runs",
                      (json_int_t)finding->seeds_alike, "cause", json_of(finding->outcome.check), "message",
                      json_of(report_headline(finding).text), "command", json_of(buffer_text(&finding->repeat)),
                      "replay_file", json_of(basename(buffer_text(&finding->replay))), "page",
                      json_of(basename(buffer_text(&finding->page)))));
    }
    return failures;
}

static json_t *demanded_labels(const struct settings *settings, const struct tally *tally) {
    json_t *times = json_object();
    const char *labels = settings->options.must_reach;
    for (char *label; (label = settings_next_item(&labels)); free(label)) {
        json_t *key = json_of(label);
        json_object_set_new(times, json_string_value(key),
                            json_integer((json_int_t)labels_times(&tally->labels, label)));
        json_decref(key);
    }
    return times;
}

static json_t *warnings_of(const struct warning_set *set) {
    json_t *warnings = json_array();
    for (const struct warning *each = set->each; each < set->each + set->count; each++)
        json_array_append_new(warnings, json_pack("{s:o, s:I, s:o, s:o}", "kind", json_digits(each->kind), "runs",
                                                  (json_int_t)each->runs, "seed", json_digits(each->seed), "message",
                                                  json_of(each->message)));
    return warnings;
}

static json_t *summary_of(const struct settings *settings, const struct results *results) {
    const struct tally *tally = &results->tally;
    // clang-format off
    json_t *summary = json_pack("{s:s, s:i, s:o, s:o, s:I, s:I, s:o, s:o, s:b, s:b, s:I, s:I, s:I, s:I, s:o, s:o, s:o}",
        "format", SUMMARY_FORMAT, "version", SUMMARY_VERSION,
        "program", json_of(program_invocation_short_name), "scenario", json_of(settings->name),
        "shard", (json_int_t)settings->shard, "shards", (json_int_t)settings->shards,
        "first_seed", json_digits(settings->first_seed), "seeds", json_digits(settings->seeds_of_all_shards),
        "skipped", results_are_skipped(results), "interrupted", results->was_interrupted,
        "runs", (json_int_t)tally->runs, "failed_runs", (json_int_t)results->failed_runs,
        "simulated_ms", (json_int_t)tally->simulated_ms, "faults", (json_int_t)tally_faults(tally),
        "digest", json_digits(tally->digest),
        "must_reach", demanded_labels(settings, tally), "failures", failures_of(results));
    json_object_update_new(summary, json_pack("{s:I, s:I, s:I, s:b, s:o}",
        "ordinal", (json_int_t)settings->ordinal, "skipped_runs", (json_int_t)tally->skipped_runs,
        "rescues", (json_int_t)tally->counts.rescues,
        "strict", settings->is_strict, "warnings", warnings_of(&tally->warnings)));
    // clang-format on
    if (settings->is_guided)
        json_object_update_new(summary, json_pack("{s:I, s:I}", "behaviours", (json_int_t)results->novelty.behaviours,
                                                  "last_novel_run", (json_int_t)results->novelty.last_run));
    return summary;
}

static char *text_of(json_t *summary, bool is_settled) {
    json_object_set_new(summary, "settled", json_boolean(is_settled));
    return allocated(json_dumps(summary, JSON_INDENT(2)));
}

void summary_file_write(const struct settings *settings, const struct results *results) {
    json_t *summary = summary_of(settings, results ? results : &(struct results){.was_interrupted = true});
    char *text = text_of(summary, false), *settled_text = results ? text_of(summary, true) : NULL;
    struct buffer path = {0};
    out_file_name_sweep(&path, settings->out, settings, SUMMARY_ENDING);
    result_file_write(path.data, text, settled_text);
    free(text);
    free(settled_text);
    buffer_free(&path);
    json_decref(summary);
}
