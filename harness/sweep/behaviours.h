/* What a guided search tells runs apart by: short sequences of one process's moments. */
#ifndef HARNESS_SWEEP_BEHAVIOURS_H
#define HARNESS_SWEEP_BEHAVIOURS_H

#include "sim/world/moments.h"

struct sighting {
    uint64_t behaviour;
    uint32_t moment; /* the index of the one to branch from */
    unsigned weight; /* how likely it is that a rare one stands for code that seldom runs */
};

/* Calls `see` for each, as often as it occurs. */
void behaviours_find(const struct moment *moments, size_t count, void (*see)(struct sighting sighting, void *context),
                     void *context);

#endif
