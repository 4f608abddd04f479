/* What a scenario's runs come to: their tally, and their failures by cause. */
#ifndef HARNESS_SWEEP_ACCOUNT_H
#define HARNESS_SWEEP_ACCOUNT_H

#include "harness/sweep/trial.h"

enum { MOST_CAUSES = 20 };

/* A run that did not pass, kept after its stage has gone on to others. */
struct finding {
    uint64_t seed;
    struct outcome outcome;
    struct trace *trace;
    bool is_a_replay;
    uint64_t seeds_alike;               /* that have failed the same check, itself included */
    struct buffer repeat, replay, page; /* the command, and the new files that its report offers */
};

struct account {
    struct tally tally;
    struct finding *findings[MOST_CAUSES]; /* the first of each cause, in the order of the runs */
    size_t finding_count;
    uint64_t failed_runs; /* also those of causes for which there was no room */
    bool was_skipped, was_interrupted;
    struct buffer unreached; /* the complaint about must_reach */
    int64_t real_us;
};

struct finding *finding_take(const struct stage *stage);
/* The stage's run takes the place of the finding's. */
void finding_replace(struct finding *finding, const struct stage *stage);
void finding_free(struct finding *finding);

/* Takes the finding over. False if it is no failure of a new cause, and has been freed. */
bool account_add(struct account *account, struct finding *finding);
/* Whether no more is to be run. */
bool account_is_closed(const struct account *account, const struct settings *settings);
bool account_has_failed(const struct account *account);
void account_free(struct account *account);

#endif
