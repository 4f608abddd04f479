/* What each verb does to the world. */
#ifndef SIM_WORLD_EFFECTS_H
#define SIM_WORLD_EFFECTS_H

#include "sim/world/world.h"

/* BY_TRIGGER is the outage that belongs to a reset, which has been counted already. */
enum origin { BY_SCRIPT, BY_CHAOS, BY_TRIGGER };

/* Any verb before `on`. False, with nothing done, if it has nothing to hit. */
bool world_inflict(struct world *world, const struct fault *fault, enum origin origin);
/* Undoes at once what chaos has in force, and heals every link. */
void effects_undo_chaos(struct world *world);
void effects_free(struct world *world);

#endif
