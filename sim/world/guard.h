/* The rule by which network chaos keeps the assumption of every ZooKeeper lock: that a client hears of a
 * disconnect, and acts on it, before the ensemble expires its session.
 *
 * A bad link alone can break that, since the client's timer restarts on what it receives and the server's on
 * what the client sends. So when only a quarter of a session's timeout is left and its client still has a
 * connection, that connection is reset. A healthy session always has more left: its client pings after a
 * third, and a follower passes that on within half a tick, which is at most a quarter. */
#ifndef SIM_WORLD_GUARD_H
#define SIM_WORLD_GUARD_H

#include "sim/world/world.h"

void guard_start(struct world *world);
void guard_stop(struct world *world);
/* The guard outlasts its chaos, whose sessions may still be near their end, but not into the next scripted fault. */
void guard_note_scripted_fault(struct world *world);
/* To be called when a session has been granted a timeout. */
void guard_watch(struct session *session);

#endif
