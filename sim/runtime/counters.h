/* Descriptors that are read as a count of 8 bytes: eventfd and timerfd. */
#ifndef SIM_RUNTIME_COUNTERS_H
#define SIM_RUNTIME_COUNTERS_H

#include "sim/runtime/descriptors.h"

int event_counter_open(uint64_t count, bool is_a_semaphore, int flags);

struct timer_counter {
    struct file file;
    clockid_t clock;
    int64_t due_us; /* the first expiry that has not been read, or NEVER */
    int64_t interval_us;
    struct timer timer;
};

int timer_counter_open(clockid_t clock, int flags);
/* NULL if the descriptor is anything else. */
struct timer_counter *timer_counter_of(int number);
/* Forgets the expiries so far. */
void timer_counter_set(struct timer_counter *counter, int64_t due_us, int64_t interval_us);
/* The first expiry after now, or NEVER. */
int64_t timer_counter_next_us(const struct timer_counter *counter);

#endif
