/* threads.h, in terms of pthreads. glibc does the same with the same objects, but by calls that cannot be interposed.
 */
#include <pthread.h>
#include <threads.h>

#include "sim/libc/interpose.h"
#include "sim/libc/thread_settings.h"

static int status_of(int error) {
    switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ETIMEDOUT: return thrd_timedout;
    case ENOMEM: return thrd_nomem;
    default: return thrd_error;
    }
}

static void *as_result(int status) { return (void *)(intptr_t)status; } // NOLINT(performance-no-int-to-ptr)

struct start {
    thrd_start_t function;
    void *arg;
};

static void *run_start(void *arg) {
    const struct start *start = arg;
    return as_result(start->function(start->arg));
}

INTERPOSER int thrd_create(thrd_t *id, thrd_start_t function, void *arg) {
    OUTSIDE_A_RUN_CALL(thrd_create, id, function, arg);
    struct start *start = NEW(struct start);
    *start = (struct start){function, arg};
    struct thread *thread = thread_create(current_thread->process, run_start, start);
    thread->owns_arg = true;
    thread_inherit_settings(thread, NULL);
    *id = thread->id;
    scheduling_point(POINT_SIGNAL);
    return thrd_success;
}

INTERPOSER int thrd_join(thrd_t id, int *status) {
    void *result;
    int error = pthread_join(id, &result);
    if (status && error == 0) *status = (int)(intptr_t)result;
    return status_of(error);
}

INTERPOSER int thrd_detach(thrd_t id) { return status_of(pthread_detach(id)); }

INTERPOSER thrd_t thrd_current(void) { return pthread_self(); }

INTERPOSER void thrd_exit(int status) { pthread_exit(as_result(status)); }

INTERPOSER void thrd_yield(void) { sched_yield(); }

INTERPOSER int thrd_sleep(const struct timespec *length, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, length, left);
    return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

INTERPOSER void call_once(once_flag *flag, void (*initialise)(void)) { pthread_once(&flag->__data, initialise); }

INTERPOSER int mtx_lock(mtx_t *mutex) { return status_of(pthread_mutex_lock((pthread_mutex_t *)mutex)); }

INTERPOSER int mtx_trylock(mtx_t *mutex) { return status_of(pthread_mutex_trylock((pthread_mutex_t *)mutex)); }

INTERPOSER int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
    return status_of(pthread_mutex_timedlock((pthread_mutex_t *)mutex, time));
}

INTERPOSER int mtx_unlock(mtx_t *mutex) { return status_of(pthread_mutex_unlock((pthread_mutex_t *)mutex)); }

INTERPOSER void mtx_destroy(mtx_t *mutex) { pthread_mutex_destroy((pthread_mutex_t *)mutex); }

INTERPOSER int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return status_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

INTERPOSER int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time) {
    return status_of(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, time));
}

INTERPOSER int cnd_signal(cnd_t *condition) { return status_of(pthread_cond_signal((pthread_cond_t *)condition)); }

INTERPOSER int cnd_broadcast(cnd_t *condition) {
    return status_of(pthread_cond_broadcast((pthread_cond_t *)condition));
}

INTERPOSER int tss_create(tss_t *key, tss_dtor_t destructor) { return status_of(pthread_key_create(key, destructor)); }

INTERPOSER void tss_delete(tss_t key) { pthread_key_delete(key); }

INTERPOSER void *tss_get(tss_t key) { return pthread_getspecific(key); }

INTERPOSER int tss_set(tss_t key, void *value) { return status_of(pthread_setspecific(key, value)); }
