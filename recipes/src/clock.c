/* Deadlines on the monotonic clock, which no change of the date can move. */
#include "clock.h"

#include <time.h>

enum { MS_PER_SECOND = 1000, NS_PER_MS = 1000000 };

int64_t zkrec__now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * MS_PER_SECOND + now.tv_nsec / NS_PER_MS;
}

int64_t zkrec__deadline_ms(int64_t timeout_ms) {
    if (timeout_ms == 0) return 0;
    int64_t start_ms = zkrec__now_ms() + 1; /* rounded up, so that no wait ends early */
    return timeout_ms < 0 || timeout_ms > NEVER - start_ms ? NEVER : start_ms + timeout_ms;
}

void zkrec__condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool zkrec__wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms) {
    if (deadline_ms == NEVER) {
        pthread_cond_wait(condition, lock);
        return true;
    }
    if (zkrec__now_ms() >= deadline_ms) return false;
    struct timespec deadline = {deadline_ms / MS_PER_SECOND, deadline_ms % MS_PER_SECOND * NS_PER_MS};
    pthread_cond_timedwait(condition, lock, &deadline);
    return true;
}
