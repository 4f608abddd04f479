/* Shares the seeds among workers. The result is that of running them in order, whatever the number of workers. */
#ifndef HARNESS_SWEEP_SWEEP_H
#define HARNESS_SWEEP_SWEEP_H

#include "harness/sweep/trial.h"

/* A run, kept after its stage has gone on to others. */
struct finding {
    uint64_t seed;
    struct outcome outcome;
    struct trace *trace;
};

struct finding *finding_take(const struct stage *stage);
void finding_free(struct finding *finding);

/* Returns the lowest seed that did not pass, or NULL. The tally covers the seeds up to it. */
struct finding *sweep(const struct settings *settings, struct tally *tally);

#endif
