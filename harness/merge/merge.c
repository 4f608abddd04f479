/* Reads summaries, and adds them up for each scenario. */
#include "harness/merge/merge.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <utlist.h>

#include "harness/base/warnings.h"
#include "harness/formats/summary.h"

struct shard {
    const char *path, *program, *scenario, *first_seed, *seeds, *digest;
    json_int_t number, count, runs, failed_runs, simulated_ms, faults;
    int was_skipped, was_interrupted;
    json_t *reached, *failures;
    json_int_t version, ordinal, skipped_runs, rescues; /* the last three, and the rest, since version 2 */
    int is_strict, is_settled;
    json_t *warnings;
    json_int_t behaviours, last_novel_run; /* the first is -1 for plain seeds */
};

PRINTF_LIKE(2, 3) static bool refuse(struct merge *merge, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&merge->error, format, arguments);
    va_end(arguments);
    return false;
}

static json_t *load(struct merge *merge, const char *path) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        refuse(merge, "%s: cannot open it: %s", path, strerror(errno));
        return NULL;
    }
    json_error_t cause;
    (void)!fscanf(file, "\xEF\xBB\xBF");
    json_t *summary = json_loadf(file, 0, &cause);
    fclose(file);
    if (merge->summaries == NULL) merge->summaries = json_array();
    if (summary == NULL || json_array_append_new(merge->summaries, summary) != 0)
        refuse(merge, "%s:%d: this is no zksim summary: %s", path, cause.line, cause.text);
    return summary;
}

static bool unpack(struct merge *merge, json_t *summary, struct shard *shard) {
    const char *format, *path = shard->path;
    json_int_t version;
    json_error_t cause;
    if (json_unpack(summary, "{s:s, s:I}", "format", &format, "version", &version) != 0 ||
        strcmp(format, SUMMARY_FORMAT) != 0)
        return refuse(merge, "%s: this is no zksim summary", path);
    if (version > SUMMARY_VERSION)
        return refuse(merge, "%s: this is version %lld, and this zksim reads up to %d; use a newer one", path, version,
                      SUMMARY_VERSION);
    // clang-format off
    if (json_unpack_ex(summary, &cause, 0, "{s:s, s:s, s:I, s:I, s:s, s:s, s:b, s:b, s:I, s:I, s:I, s:I, s:s, s:o, s:o}",
            "program", &shard->program, "scenario", &shard->scenario, "shard", &shard->number, "shards", &shard->count,
            "first_seed", &shard->first_seed, "seeds", &shard->seeds,
            "skipped", &shard->was_skipped, "interrupted", &shard->was_interrupted,
            "runs", &shard->runs, "failed_runs", &shard->failed_runs,
            "simulated_ms", &shard->simulated_ms, "faults", &shard->faults, "digest", &shard->digest,
            "must_reach", &shard->reached, "failures", &shard->failures) != 0)
        return refuse(merge, "%s: %s", path, cause.text);
    if (version >= 2 && json_unpack_ex(summary, &cause, 0, "{s:I, s:I, s?I, s:b, s:b, s:o, s?I, s?I}",
            "ordinal", &shard->ordinal, "skipped_runs", &shard->skipped_runs, "rescues", &shard->rescues,
            "strict", &shard->is_strict, "settled", &shard->is_settled, "warnings", &shard->warnings,
            "behaviours", &shard->behaviours, "last_novel_run", &shard->last_novel_run) != 0)
        return refuse(merge, "%s: %s", path, cause.text);
    // clang-format on
    shard->version = version;
    if (shard->number < 1 || shard->number > shard->count || shard->count > MOST_SHARDS)
        return refuse(merge, "%s: there is no shard %lld/%lld", path, shard->number, shard->count);
    if (shard->was_interrupted && shard->failed_runs == 0)
        return refuse(merge, "%s: shard %lld/%lld of %s has not run to its end", path, shard->number, shard->count,
                      shard->scenario);
    if (!shard->is_settled && shard->failed_runs == 0)
        return refuse(
            merge,
            "%s: after %s, shard %lld/%lld of %s has died, or failed outside its scenarios, so others may not have run",
            path, shard->scenario, shard->number, shard->count, shard->program);
    return true;
}

static struct merged_sweep *sweep_of(struct merge *merge, const struct shard *shard) {
    struct merged_sweep *sweep;
    LL_FOREACH(merge->sweeps, sweep)
        if (strcmp(sweep->scenario, shard->scenario) == 0 && strcmp(sweep->program, shard->program) == 0 &&
            sweep->ordinal == shard->ordinal)
            return sweep;
    sweep = NEW(struct merged_sweep);
    *sweep = (struct merged_sweep){shard->program,
                                   shard->scenario,
                                   shard->first_seed,
                                   shard->seeds,
                                   .shard_count = (size_t)shard->count,
                                   .ordinal = shard->ordinal,
                                   .is_strict = warnings_are_failures(),
                                   .is_guided = shard->behaviours >= 0,
                                   .reached = json_object()};
    sweep->shard_paths = allocate(sweep->shard_count * sizeof *sweep->shard_paths);
    LL_PREPEND(merge->sweeps, sweep);
    return sweep;
}

static bool claim_place(struct merge *merge, struct merged_sweep *sweep, const struct shard *shard) {
    if ((size_t)shard->count != sweep->shard_count || strcmp(shard->first_seed, sweep->first_seed) != 0 ||
        strcmp(shard->seeds, sweep->seeds) != 0)
        return refuse(merge,
                      "%s: it is of another sweep of %s, with %s seeds from %s in %lld shards, where others have %s "
                      "from %s in %zu; remove the summaries of earlier sweeps",
                      shard->path, sweep->scenario, shard->seeds, shard->first_seed, shard->count, sweep->seeds,
                      sweep->first_seed, sweep->shard_count);
    if ((shard->behaviours >= 0) != sweep->is_guided)
        return refuse(merge,
                      "%s: some summaries of %s are of a guided search and some of plain seeds; merge each kind "
                      "by itself",
                      shard->path, sweep->scenario);
    char **place = &sweep->shard_paths[shard->number - 1];
    if (*place)
        return refuse(merge, "shard %lld/%lld of %s is there twice: %s and %s", shard->number, shard->count,
                      sweep->scenario, *place, shard->path);
    *place = copy_of_text(shard->path);
    return true;
}

/* One sweep runs its replay files before its seeds. */
static int in_order_of_running(const void *left, const void *right) {
    const struct cause *one = left, *other = right;
    if (one->is_a_replay != other->is_a_replay) return one->is_a_replay ? -1 : 1;
    return (one->seed > other->seed) - (one->seed < other->seed);
}

static void add_cause(struct merged_sweep *sweep, struct cause cause) {
    for (struct cause *known = sweep->causes; known < sweep->causes + sweep->cause_count; known++) {
        if (strcmp(known->check, cause.check) != 0) continue;
        bool is_earlier = in_order_of_running(&cause, known) < 0;
        cause.runs = known->runs += cause.runs;
        if (is_earlier) *known = cause;
        return;
    }
    sweep->causes = reallocate(sweep->causes, (sweep->cause_count + 1) * sizeof *sweep->causes);
    sweep->causes[sweep->cause_count++] = cause;
}

static bool add_failure(struct merge *merge, struct merged_sweep *sweep, const char *path, json_t *failure) {
    struct cause cause = {.summary_path = path};
    const char *seed;
    json_int_t runs;
    int is_a_replay, is_a_branch = false;
    json_error_t error;
    if (json_unpack_ex(failure, &error, 0, "{s:s, s:b, s?b, s:I, s:s, s:s, s:s, s:s, s:s}", "seed", &seed, "replay",
                       &is_a_replay, "branch", &is_a_branch, "runs", &runs, "cause", &cause.check, "message",
                       &cause.message, "command", &cause.command, "replay_file", &cause.replay_file, "page",
                       &cause.page) != 0)
        return refuse(merge, "%s: %s", path, error.text);
    cause.seed = strtoull(seed, NULL, 10);
    cause.runs = (uint64_t)runs;
    cause.is_a_replay = is_a_replay;
    cause.is_a_branch = is_a_branch;
    add_cause(sweep, cause);
    return true;
}

static bool add_warning(struct merge *merge, struct merged_sweep *sweep, const char *path, json_t *object) {
    const char *kind, *seed, *message;
    json_int_t runs;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{s:s, s:I, s:s, s:s}", "kind", &kind, "runs", &runs, "seed", &seed,
                       "message", &message) != 0)
        return refuse(merge, "%s: %s", path, error.text);
    struct warning warning = {strtoull(kind, NULL, 10), strtoull(seed, NULL, 10), .runs = (uint64_t)runs};
    snprintf(warning.message, sizeof warning.message, "%s", message);
    warning_set_add(&sweep->warnings, &warning);
    return true;
}

static bool add_summary(struct merge *merge, const char *path) {
    struct shard shard = {.path = path,
                          .program = "",
                          .scenario = "",
                          .first_seed = "",
                          .seeds = "",
                          .digest = "",
                          .ordinal = 1,
                          .is_settled = true,
                          .behaviours = -1};
    json_t *summary = load(merge, path), *value;
    if (summary == NULL || !unpack(merge, summary, &shard)) return false;
    struct merged_sweep *sweep = sweep_of(merge, &shard);
    if (!claim_place(merge, sweep, &shard)) return false;
    sweep->runs += (uint64_t)shard.runs;
    sweep->failed_runs += (uint64_t)shard.failed_runs;
    sweep->simulated_ms += (uint64_t)shard.simulated_ms;
    sweep->faults += (uint64_t)shard.faults;
    sweep->rescues += (uint64_t)shard.rescues;
    sweep->digest += strtoull(shard.digest, NULL, 10);
    sweep->skipped_runs += (uint64_t)shard.skipped_runs;
    sweep->was_cut_by_a_skip |= shard.version == 1 && shard.was_skipped;
    sweep->is_strict |= shard.is_strict;
    if (shard.behaviours > sweep->behaviours) sweep->behaviours = shard.behaviours;
    if (shard.last_novel_run > sweep->last_novel_run) sweep->last_novel_run = shard.last_novel_run;
    const char *label;
    json_object_foreach(shard.reached, label, value) {
        bool was_reached = json_integer_value(value) > 0 || json_is_true(json_object_get(sweep->reached, label));
        json_object_set_new(sweep->reached, label, json_boolean(was_reached));
    }
    for (size_t i = 0; i < json_array_size(shard.warnings); i++)
        if (!add_warning(merge, sweep, path, json_array_get(shard.warnings, i))) return false;
    for (size_t i = 0; i < json_array_size(shard.failures); i++)
        if (!add_failure(merge, sweep, sweep->shard_paths[shard.number - 1], json_array_get(shard.failures, i)))
            return false;
    return true;
}

bool merge_add(struct merge *merge, const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (walk == NULL) return refuse(merge, "%s: cannot open it: %s", path, strerror(errno));
    size_t found = 0;
    for (const FTSENT *entry; merge->error.size == 0 && (entry = fts_read(walk));) {
        bool is_a_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (entry->fts_errno)
            refuse(merge, "%s: cannot open it: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (!is_a_folder && (entry->fts_level == 0 || fnmatch("*." SUMMARY_ENDING, entry->fts_name, 0) == 0))
            found += add_summary(merge, entry->fts_path);
    }
    fts_close(walk);
    if (merge->error.size > 0) return false;
    return found > 0 || refuse(merge, "%s holds no *." SUMMARY_ENDING "; a sweep with ZKSIM_SHARD writes them", path);
}

bool merged_lacks_a_label(const struct merged_sweep *sweep) {
    const char *label;
    json_t *was_reached;
    json_object_foreach(sweep->reached, label, was_reached) {
        if (json_is_false(was_reached) && sweep->failed_runs == 0 && !merged_is_skipped(sweep)) return true;
    }
    return false;
}

bool merged_is_skipped(const struct merged_sweep *sweep) {
    return sweep->was_cut_by_a_skip || sweep->skipped_runs == sweep->runs;
}

bool merged_has_failed(const struct merged_sweep *sweep) {
    return sweep->failed_runs > 0 || merged_lacks_a_label(sweep) || (sweep->is_strict && sweep->warnings.count > 0);
}

static int failures_first_then_by_name(const struct merged_sweep *one, const struct merged_sweep *other) {
    int order = merged_has_failed(other) - merged_has_failed(one);
    if (order == 0) order = strcmp(one->program, other->program);
    if (order == 0) order = strcmp(one->scenario, other->scenario);
    return order ? order : (one->ordinal > other->ordinal) - (one->ordinal < other->ordinal);
}

bool merge_finish(struct merge *merge) {
    struct merged_sweep *sweep;
    LL_SORT(merge->sweeps, failures_first_then_by_name);
    LL_FOREACH(merge->sweeps, sweep) {
        for (size_t i = 0; i < sweep->shard_count; i++)
            if (sweep->shard_paths[i] == NULL)
                return refuse(merge, "shard %zu/%zu of %s (%s) is missing", i + 1, sweep->shard_count, sweep->scenario,
                              sweep->program);
        if (sweep->causes) qsort(sweep->causes, sweep->cause_count, sizeof *sweep->causes, in_order_of_running);
    }
    return true;
}

void merge_free(struct merge *merge) {
    struct merged_sweep *sweep, *next;
    LL_FOREACH_SAFE(merge->sweeps, sweep, next) {
        for (size_t i = 0; i < sweep->shard_count; i++) free(sweep->shard_paths[i]);
        json_decref(sweep->reached);
        free(sweep->shard_paths);
        free(sweep->causes);
        free(sweep);
    }
    json_decref(merge->summaries);
    buffer_free(&merge->error);
}
