/* The schedule's departures from its default, in which a thread runs until it waits and ready threads
 * take turns in order. Each seed picks one strategy for choosing them; a run with a plan follows that. */
#ifndef SIM_RUNTIME_NOISE_H
#define SIM_RUNTIME_NOISE_H

#include "sim/runtime/runtime.h"

void noise_begin(void);
/* Gives it its slot. */
void noise_add_thread(struct thread *thread);
void noise_remove_thread(const struct thread *thread);
void noise_at(struct thread *thread, enum point point);
void noise_free(struct process *process);

#endif
