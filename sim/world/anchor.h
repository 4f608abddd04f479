/* Gives a departure a name that outlasts changes to the run: "the nth such thing from this time on".
 *
 * A bare count shifts when an earlier fault is removed, and a bare time when an earlier delay is. So the
 * time is put in the last quiet gap before the thing, and the count starts there. */
#ifndef SIM_WORLD_ANCHOR_H
#define SIM_WORLD_ANCHOR_H

#include "sim/world/timers.h"

/* Starts as zero, and sees every such thing. */
struct anchor {
    int64_t at_us, last_us;
    int count;
};

static inline void anchor_count(struct anchor *anchor, int64_t now_us) {
    int64_t gap_us = now_us - anchor->last_us;
    if (gap_us >= 100 * MILLISECOND_US) {
        int64_t at_us = now_us - (gap_us < 2 * SECOND_US ? gap_us / 2 : SECOND_US);
        *anchor = (struct anchor){.at_us = at_us - at_us % (10 * MILLISECOND_US)};
    }
    anchor->last_us = now_us;
    anchor->count++;
}

#endif
