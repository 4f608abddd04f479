/* A client that reports its connection's states. The exhibit's report_state turns news into announcements. */
#ifndef SCENARIOS_RACES_STATES_H
#define SCENARIOS_RACES_STATES_H

#include "kit/exhibit.h"

enum state { STATE_CONNECTED = 1, STATE_SUSPENDED, STATE_RECONNECTED, STATE_LOST };

/* Starts the process "a". */
void start_reporter(void);
/* It fails the run unless the state is true, and may follow the one before. */
void announce(const struct session *session, enum state state);
bool has_announced(void);

#endif
