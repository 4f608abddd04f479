/* Waits in every way that takes a deadline, and prints how long each took by that clock. Usage: deadlines MS */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

static long wait_ms;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t held_c11;
static sem_t empty;
static int zero;

static int on_condition(clockid_t clock, const struct timespec *end, int by_attribute) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    pthread_condattr_init(&attributes);
    if (by_attribute) pthread_condattr_setclock(&attributes, clock);
    pthread_cond_init(&condition, &attributes);
    pthread_mutex_lock(&lock);
    return by_attribute ? pthread_cond_timedwait(&condition, &lock, end)
                        : pthread_cond_clockwait(&condition, &lock, clock, end);
}

static int on_c11_condition(const struct timespec *end) {
    mtx_t lock;
    cnd_t condition;
    mtx_init(&lock, mtx_plain);
    cnd_init(&condition);
    mtx_lock(&lock);
    return cnd_timedwait(&condition, &lock, end); /* NOLINT(bugprone-spuriously-wake-up-functions) */
}

static int on_futex(int operation, const struct timespec *time) {
    return syscall(SYS_futex, &zero, operation, 0, time, NULL, FUTEX_BITSET_MATCH_ANY) < 0 ? errno : 0;
}

/* X(name, clock, whether it timed out) */
#define WAITS(X) \
    X(wall_cond_timedwait, CLOCK_REALTIME, on_condition(clock, end, 1) == ETIMEDOUT) \
    X(monotonic_cond_timedwait, CLOCK_MONOTONIC, on_condition(clock, end, 1) == ETIMEDOUT) \
    X(monotonic_cond_clockwait, CLOCK_MONOTONIC, on_condition(clock, end, 0) == ETIMEDOUT) \
    X(wall_sem_timedwait, CLOCK_REALTIME, sem_timedwait(&empty, end) < 0 && errno == ETIMEDOUT) \
    X(monotonic_sem_clockwait, CLOCK_MONOTONIC, sem_clockwait(&empty, clock, end) < 0 && errno == ETIMEDOUT) \
    X(wall_mutex, CLOCK_REALTIME, pthread_mutex_timedlock(&held, end) == ETIMEDOUT) \
    X(wall_read_lock, CLOCK_REALTIME, pthread_rwlock_timedrdlock(&written, end) == ETIMEDOUT) \
    X(monotonic_write_lock, CLOCK_MONOTONIC, pthread_rwlock_clockwrlock(&written, clock, end) == ETIMEDOUT) \
    X(wall_c11_condition, CLOCK_REALTIME, on_c11_condition(end) == thrd_timedout) \
    X(wall_c11_mutex, CLOCK_REALTIME, mtx_timedlock(&held_c11, end) == thrd_timedout) \
    X(wall_sleep, CLOCK_REALTIME, clock_nanosleep(clock, TIMER_ABSTIME, end, NULL) == 0) \
    X(monotonic_sleep, CLOCK_MONOTONIC, clock_nanosleep(clock, TIMER_ABSTIME, end, NULL) == 0) \
    X(wall_futex, CLOCK_REALTIME, on_futex(FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, end) == ETIMEDOUT) \
    X(monotonic_futex, CLOCK_MONOTONIC, on_futex(FUTEX_WAIT_BITSET_PRIVATE, end) == ETIMEDOUT) \
    X(relative_futex, CLOCK_MONOTONIC, \
      on_futex(FUTEX_WAIT, &(struct timespec){wait_ms / 1000, wait_ms % 1000 * 1000000}) == ETIMEDOUT)

static long long now_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

#define DEFINE(name, its_clock, timed_out) \
    static void *name(void *unused) { \
        clockid_t clock = its_clock; \
        long long began_ms = now_ms(clock), end_ms = began_ms + wait_ms; \
        __attribute__((unused)) const struct timespec *end = \
            &(struct timespec){end_ms / 1000, end_ms % 1000 * 1000000}; \
        long long took_ms = (timed_out) ? now_ms(clock) - began_ms : -1; \
        printf(#name " %lld\n", took_ms); \
        return unused; \
    }
WAITS(DEFINE)

int main(int count, char **arguments) {
#define NAME(name, ...) name,
    void *(*const waits[])(void *) = {WAITS(NAME)};
    enum { COUNT = sizeof waits / sizeof *waits };
    if (count != 2) return 2;
    wait_ms = strtol(arguments[1], NULL, 10);
    sem_init(&empty, 0, 0);
    mtx_init(&held_c11, mtx_timed);
    mtx_lock(&held_c11);
    pthread_mutex_lock(&held);
    pthread_rwlock_wrlock(&written);
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++) pthread_create(&threads[i], NULL, waits[i], NULL);
    for (int i = 0; i < COUNT; i++) pthread_join(threads[i], NULL);
    return 0;
}
