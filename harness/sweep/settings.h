/* What is to be swept: a scenario, its options, and the environment's say over them. */
#ifndef HARNESS_SWEEP_SETTINGS_H
#define HARNESS_SWEEP_SETTINGS_H

#include <zksim.h>

#include "sim/zookeeper/buffer.h"

struct settings {
    char *name; /* with the variant */
    void (*scenario)(void);
    zksim_options options;
    bool is_selected, is_one_seed;
    char *replay, *out;
    uint64_t first_seed, seeds;
    int64_t time_limit_us, watchdog_us, shrink_us;
    size_t jobs, trace_size;
    bool only_lists, traces, summarises, uses_real_threads;
    bool runs_in_place; /* for a debugger: once, in the caller's process */
    uint64_t break_step;
};

/* A bad value ends the program. */
struct settings settings_read(const char *name, void (*scenario)(void), const zksim_options *options);
void settings_free(struct settings *settings);

#endif
