/* Spin locks and the locks of streams. Neither is touched here: the real ones would stop every thread. */
#include <pthread.h>

#include "sim/libc/interpose.h"
#include "sim/runtime/locks.h"

#define SPIN_LOCK "a spin lock"
#define STREAM_LOCK "a stream's lock"

static bool take(const void *lock, const char *what, int64_t deadline_us) {
    scheduling_point(POINT_LOCK);
    return lock_acquire(lock, false, what, deadline_us);
}

static void give_up(const void *lock, const char *what) {
    struct hold *hold = lock_own_hold(lock);
    if (hold == NULL) runtime_fail("%s unlocks %s that it does not hold", thread_name(current_thread).text, what);
    if (--hold->depth > 0) return;
    lock_release(hold);
    scheduling_point(POINT_UNLOCK);
}

INTERPOSER int pthread_spin_lock(pthread_spinlock_t *lock) {
    OUTSIDE_A_RUN_CALL(pthread_spin_lock, lock);
    take((const void *)lock, SPIN_LOCK, NEVER);
    return 0;
}

INTERPOSER int pthread_spin_trylock(pthread_spinlock_t *lock) {
    OUTSIDE_A_RUN_CALL(pthread_spin_trylock, lock);
    return take((const void *)lock, SPIN_LOCK, 0) ? 0 : EBUSY;
}

INTERPOSER int pthread_spin_unlock(pthread_spinlock_t *lock) {
    OUTSIDE_A_RUN_CALL(pthread_spin_unlock, lock);
    give_up((const void *)lock, SPIN_LOCK);
    return 0;
}

static bool take_stream(const FILE *stream, int64_t deadline_us) {
    struct hold *own = lock_own_hold(stream);
    if (own) own->depth++;
    return own || take(stream, STREAM_LOCK, deadline_us);
}

INTERPOSER void flockfile(FILE *stream) {
    if (current_thread)
        take_stream(stream, NEVER);
    else
        REAL(flockfile)(stream);
}

INTERPOSER int ftrylockfile(FILE *stream) {
    OUTSIDE_A_RUN_CALL(ftrylockfile, stream);
    return take_stream(stream, 0) ? 0 : EBUSY;
}

INTERPOSER void funlockfile(FILE *stream) {
    if (current_thread)
        give_up(stream, STREAM_LOCK);
    else
        REAL(funlockfile)(stream);
}
