/* One-time initialisers. Each is a lock while it runs, so one that a kill cuts short is run again. */
#include <pthread.h>

#include "sim/libc/interpose.h"
#include "sim/runtime/locks.h"

enum { ONCE_DONE = 2 }; /* glibc's mark, which holds outside the run too */

/* One that is done is no scheduling point, and neither is one that is free: a run's digest must not depend
 * on whether an earlier run in this process has done it. */
INTERPOSER int pthread_once(pthread_once_t *once, void (*initialise)(void)) {
    OUTSIDE_A_RUN_CALL(pthread_once, once, initialise);
    if (*once == ONCE_DONE) return 0;
    lock_acquire(once, false, "a one-time initialiser", NEVER);
    if (*once != ONCE_DONE) initialise();
    *once = ONCE_DONE;
    lock_release(lock_own_hold(once));
    return 0;
}
