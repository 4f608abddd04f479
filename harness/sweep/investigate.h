/* What becomes of a failure: it is run again, shrunk, saved and reported. */
#ifndef HARNESS_SWEEP_INVESTIGATE_H
#define HARNESS_SWEEP_INVESTIGATE_H

#include "harness/sweep/sweep.h"

/* Of a sweep. The finding may be replaced by a shorter run that fails the same check. */
void investigate(const struct settings *settings, struct finding **finding);

/* Runs a replay file, and returns its failure, which it has reported, or NULL. A file for another scenario is
 * skipped if `may_skip`; otherwise, like a bad one, it ends the program. */
struct finding *run_replay_file(const struct settings *settings, const char *path, bool may_skip, struct tally *tally);

#endif
