/* What a scenario's runs come to: their tally, and their failures by cause. */
#ifndef HARNESS_RUNS_RESULTS_H
#define HARNESS_RUNS_RESULTS_H

#include "harness/runs/trial.h"

enum { MOST_CAUSES = 20 };

/* A run that has failed, kept after its slot has gone on to others. */
struct finding {
    uint64_t seed;
    struct outcome outcome;
    struct trace *trace;
    struct branches branches;
    uint64_t place; /* in its sweep */
    bool is_a_replay;
    uint64_t seeds_alike;               /* that have failed the same check, itself included */
    struct buffer repeat, replay, page; /* the command, and the new files that its report offers */
};

/* What a guided search has seen. */
struct novelty {
    uint64_t behaviours;
    uint64_t last_run; /* with a new one, counted from 1 */
};

struct results {
    struct tally tally;
    struct novelty novelty;
    struct finding *findings[MOST_CAUSES]; /* the first of each cause, in the order of the runs */
    size_t finding_count;
    uint64_t failed_runs; /* also those of causes for which there was no room */
    bool was_interrupted;
    struct buffer complaint; /* what has failed if no run has: a missed label, or a warning under ZKSIM_STRICT */
    int64_t real_us;
};

static inline bool is_a_failure(enum verdict verdict) { return verdict != PASSED && verdict != SKIPPED; }
static inline bool finding_is_a_branch(const struct finding *finding) { return finding->branches.count > 0; }

struct finding *finding_take(const struct run_slot *slot);
/* The slot's run takes the place of the finding's. */
void finding_replace(struct finding *finding, const struct run_slot *slot);
void finding_free(struct finding *finding);

/* Takes the finding over. False if its cause is not new, and has been freed. */
bool results_add(struct results *results, struct finding *finding);
/* Whether no more is to be run. */
bool results_are_final(const struct results *results, const struct settings *settings);
bool results_have_failed(const struct results *results);
/* Whether nothing was put to the test: every run skipped itself, or there was none. */
bool results_are_skipped(const struct results *results);
void results_free(struct results *results);

#endif
