/* Processes that each make sure of a path as they start. */
#ifndef SCENARIOS_RACES_PATH_H
#define SCENARIOS_RACES_PATH_H

#include "kit/exhibit.h"

/* Starts one. The exhibit's ensure_path may fail for lack of a connection, but for no other cause. */
void start_starter(const char *process);

#endif
