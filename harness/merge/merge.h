/* Merges the summaries of a sweep's shards into the verdict that one sweep would have had. */
#ifndef HARNESS_MERGE_MERGE_H
#define HARNESS_MERGE_MERGE_H

#include <jansson.h>

#include "sim/base/buffer.h"
#include "sim/base/warning_set.h"

/* Strings point into the summaries, which the merge keeps. */
struct cause {
    const char *check, *message, *command;
    uint64_t seed, runs; /* the lowest, and how many failed so */
    bool is_a_replay, is_a_branch;
    const char *summary_path, *page, *replay_file; /* the last two are names beside the first, or empty */
};

struct merged_sweep {
    const char *program, *scenario;
    const char *first_seed, *seeds;
    size_t shard_count;
    char **shard_paths;
    json_int_t ordinal;
    uint64_t runs, skipped_runs, failed_runs, simulated_ms, faults, rescues, digest;
    bool was_cut_by_a_skip; /* in version 1, where one seed's skip ended its shard */
    bool is_strict, is_guided;
    json_int_t behaviours, last_novel_run; /* the highest of any shard */
    struct warning_set warnings;
    json_t *reached; /* whether, for each label of must_reach */
    struct cause *causes;
    size_t cause_count;
    struct merged_sweep *next;
};

/* A call that returns false leaves the cause in `error`. */
struct merge {
    struct merged_sweep *sweeps;
    json_t *summaries;
    struct buffer error;
};

/* A summary, or a folder, in which they are looked for at any depth. */
bool merge_add(struct merge *merge, const char *path);
/* Refuses a sweep that lacks a shard. Sorts the sweeps by name, failures first, and their causes by seed. */
bool merge_finish(struct merge *merge);
void merge_free(struct merge *merge);

/* Whether no shard reached some label of must_reach, and nothing else failed. */
bool merged_lacks_a_label(const struct merged_sweep *sweep);
bool merged_is_skipped(const struct merged_sweep *sweep);
bool merged_has_failed(const struct merged_sweep *sweep);

/* verdict.c */
/* Returns whether all passed. */
bool merge_print(FILE *out, const struct merge *merge);
bool merge_draw(struct merge *merge, const char *page_path);

#endif
