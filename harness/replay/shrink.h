/* Looks for the shortest plan under which the same check still fails. */
#ifndef HARNESS_REPLAY_SHRINK_H
#define HARNESS_REPLAY_SHRINK_H

#include "harness/replay/plan.h"
#include "harness/sweep/account.h"

/* `plan` must bring about `finding`, and is replaced by the best one found. It ends after a fixed number of
 * runs, so the result is the same each time unless the settings' time runs out or Ctrl-C cuts it short. */
void shrink(const struct settings *settings, struct stage *stage, const struct finding *finding, struct plan *plan);

#endif
