/* Waits and wakes on a futex. */
#include "sim/libc/futexes.h"

#include <linux/futex.h>

#include "sim/libc/interpose.h"

static int wait_until(const uint32_t *word, uint32_t expected, int64_t deadline_us, uint32_t bits) {
    scheduling_point(POINT_LOCK);
    if (*word != expected) return -EAGAIN;
    struct wait wait = {.what = "a futex, as in a future, latch, barrier, semaphore or atomic wait",
                        .address = word,
                        .deadline_us = deadline_us,
                        .deaf_bits = ~bits};
    return thread_block(wait) ? 0 : -ETIMEDOUT;
}

/* A wake that finds nobody is no scheduling point: whether libstdc++ makes one depends on the addresses that other
 * threads wait on. Linux wakes one thread even if it is asked for none. */
static int wake(const uint32_t *word, int most, uint32_t bits) {
    int woken = wake_listeners(word, most < 1 ? 1 : most, bits);
    if (woken > 0) scheduling_point(POINT_SIGNAL);
    return woken;
}

int futex_call(const uint32_t *word, int operation, uint32_t value, const struct timespec *time, uint32_t bits) {
    int command = operation & FUTEX_CMD_MASK;
    if (command == FUTEX_WAIT || command == FUTEX_WAKE)
        bits = FUTEX_BITSET_MATCH_ANY;
    else if (command != FUTEX_WAIT_BITSET && command != FUTEX_WAKE_BITSET)
        runtime_fail("%s calls futex with operation %d, which cannot be simulated: only waits and wakes can",
                     thread_name(current_thread).text, command);
    if (bits == 0 || (uintptr_t)word % sizeof *word != 0) return -EINVAL;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) return wake(word, (int)value, bits);
    if (time == NULL) return wait_until(word, value, NEVER, bits);
    if (!timespec_is_valid(time) || time->tv_sec < 0) return -EINVAL;
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return wait_until(word, value, command == FUTEX_WAIT ? deadline_after(time) : deadline_at(clock, time), bits);
}
