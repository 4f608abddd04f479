/* Threads that look at the world each time the clock is about to advance: invariants, and conditions that
 * are waited for. While it looks, an observer passes no scheduling point. */
#ifndef SIM_RUNTIME_OBSERVERS_H
#define SIM_RUNTIME_OBSERVERS_H

#include "sim/runtime/runtime.h"

/* Its strings must last. */
struct awaited {
    const char *file;
    int line;
    const char *condition;
    int64_t within_us;
};

/* Makes the current thread an observer. If it still is one when its time is up, the run fails. */
void observer_begin(struct awaited awaited);
/* Until the clock is next about to advance, and something has happened since it last looked. */
void observer_wait(void);
void observer_end(struct thread *thread);

void observers_add_invariant(void (*invariant)(void *arg), void *arg);

/* For the scheduler: false if all have seen what there is to see. */
bool observers_resume_one(void);
/* The current observer is about to wait. A condition may; an invariant is abandoned at a lock, and fails at any other.
 */
void observer_meets_lock(void);
void observer_must_wait(const char *what);

#endif
