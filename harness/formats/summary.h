/* What the writer of a shard's summary and its reader agree on. harness/docs/ci.md has the format. */
#ifndef HARNESS_FORMATS_SUMMARY_H
#define HARNESS_FORMATS_SUMMARY_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#define SUMMARY_FORMAT "zksim-summary"
#define SUMMARY_ENDING "summary.json"
enum { SUMMARY_VERSION = 2, MOST_SHARDS = 10000 };

/* A sweep and a merge call a run the same. ZKSIM_SEED does not repeat a branch, so the name must not suggest that. */
struct run_name {
    char text[40];
};

static inline struct run_name run_name(uint64_t seed, bool is_a_branch) {
    struct run_name name;
    snprintf(name.text, sizeof name.text, "%sseed %" PRIu64, is_a_branch ? "a branch of " : "", seed);
    return name;
}

#endif
