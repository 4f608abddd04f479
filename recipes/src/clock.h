/* Deadlines on the monotonic clock, which no change of the date can move. */
#ifndef ZKREC_CLOCK_H
#define ZKREC_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

int64_t zkrec__now_ms(void);
/* NEVER for ZKREC_FOREVER, and for a timeout too long to add. */
int64_t zkrec__deadline_ms(int64_t timeout_ms);

void zkrec__condition_init(pthread_cond_t *condition);
/* Waits once and returns true, or returns false at once if the deadline has passed. */
bool zkrec__wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms);

#endif
