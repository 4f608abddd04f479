/* A shared counter. The exhibit's add_one returns false if it cannot tell whether it has added. */
#ifndef SCENARIOS_RACES_COUNTER_H
#define SCENARIOS_RACES_COUNTER_H

#include "kit/exhibit.h"

#define COUNTER "/counter"

/* Starts a process that calls add_one so many times, and checks the counter after each. */
void start_adder(const char *process, int times);

#endif
