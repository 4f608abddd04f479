/* Has rdtsc trap in the run's own process, as it does in guests. This only saves time.
 *
 * Linux writes a control register at each switch between two processes that differ in that. Some hypervisors intercept
 * the write, which can double the cost of a guest's system call. */
#ifndef SIM_RUNTIME_TIME_STAMPS_H
#define SIM_RUNTIME_TIME_STAMPS_H

#include <stdbool.h>

/* Before a guest's turn. */
void time_stamps_trap(void);
/* At any crash, which may be a mere rdtsc or a reading of the real clock, and at the run's end. True if it was on. */
bool time_stamps_lift_trap(void);

#endif
