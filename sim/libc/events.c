/* What event loops are built on: epoll, eventfd, timerfd and signalfd. */
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "sim/libc/descriptor_calls.h"
#include "sim/runtime/counters.h"
#include "sim/runtime/epoll.h"

/* For a descriptor that is not of the kind that a call needs. */
static int wrong_descriptor(int number) { return with_errno(fcntl(number, F_GETFD) < 0 ? -EBADF : -EINVAL); }

INTERPOSER int epoll_create1(int flags) {
    OUTSIDE_A_RUN_CALL(epoll_create1, flags);
    return with_errno(flags & ~EPOLL_CLOEXEC ? -EINVAL : epoll_open(flags));
}

INTERPOSER int epoll_create(int size) {
    OUTSIDE_A_RUN_CALL(epoll_create, size);
    return with_errno(size <= 0 ? -EINVAL : epoll_open(0));
}

/* Linux turns down plain files, and loops count on that. Any other real descriptor changes in real time. */
static int watch_real_descriptor(int number) {
    int trial = REAL(epoll_create1)(0);
    int error = REAL(epoll_ctl)(trial, EPOLL_CTL_ADD, number, &(struct epoll_event){0}) == 0 ? 0 : errno;
    close(trial);
    if (error == 0) cannot_simulate("epoll_ctl on a real descriptor", OPEN_IT_INSIDE);
    return with_errno(-error);
}

INTERPOSER int epoll_ctl(int instance, int operation, int number, struct epoll_event *event) {
    OUTSIDE_A_RUN_CALL(epoll_ctl, instance, operation, number, event);
    if (epoll_of(instance) == NULL) return wrong_descriptor(instance);
    if (descriptor_file(number)) return with_errno(epoll_change(epoll_of(instance), operation, number, event));
    return fcntl(number, F_GETFD) < 0 ? -1 : watch_real_descriptor(number);
}

static int epoll_wait_until(int instance, struct epoll_event *events, int most, int64_t deadline_us) {
    if (epoll_of(instance) == NULL) return wrong_descriptor(instance);
    if (most <= 0) return with_errno(-EINVAL);
    descriptors_poll(&(struct pollfd){.fd = instance, .events = POLLIN}, 1, deadline_us, NULL);
    return with_errno(epoll_of(instance) ? epoll_collect(epoll_of(instance), events, most) : -EBADF);
}

INTERPOSER int epoll_wait(int instance, struct epoll_event *events, int most, int timeout_ms) {
    OUTSIDE_A_RUN_CALL(epoll_wait, instance, events, most, timeout_ms);
    return epoll_wait_until(instance, events, most, timeout_ms < 0 ? NEVER : deadline_in(timeout_ms, MILLISECOND_US));
}

INTERPOSER int epoll_pwait(int instance, struct epoll_event *events, int most, int timeout_ms, const sigset_t *mask) {
    OUTSIDE_A_RUN_CALL(epoll_pwait, instance, events, most, timeout_ms, mask);
    return epoll_wait(instance, events, most, timeout_ms);
}

#if __GLIBC_PREREQ(2, 35)
INTERPOSER int epoll_pwait2(int instance, struct epoll_event *events, int most, const struct timespec *timeout,
                            const sigset_t *mask) {
    OUTSIDE_A_RUN_CALL(epoll_pwait2, instance, events, most, timeout, mask);
    if (timeout && !is_a_length(timeout)) return with_errno(-EINVAL);
    return epoll_wait_until(instance, events, most, timeout ? deadline_after(timeout) : NEVER);
}
#endif

INTERPOSER int eventfd(unsigned count, int flags) {
    OUTSIDE_A_RUN_CALL(eventfd, count, flags);
    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE)) return with_errno(-EINVAL);
    return event_counter_open(count, flags & EFD_SEMAPHORE, flags);
}

INTERPOSER int eventfd_read(int number, eventfd_t *count) {
    return read(number, count, sizeof *count) == sizeof *count ? 0 : -1;
}

INTERPOSER int eventfd_write(int number, eventfd_t count) {
    return write(number, &count, sizeof count) == sizeof count ? 0 : -1;
}

/* No signal reaches a simulated process, so it is a counter that stays at zero. */
INTERPOSER int signalfd(int number, const sigset_t *mask, int flags) {
    OUTSIDE_A_RUN_CALL(signalfd, number, mask, flags);
    if (number == -1) return eventfd(0, flags);
    return descriptor_file(number) ? number : wrong_descriptor(number);
}

INTERPOSER int timerfd_create(clockid_t clock, int flags) {
    OUTSIDE_A_RUN_CALL(timerfd_create, clock, flags);
    bool has_timers = clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME;
    return with_errno(!has_timers || flags & ~(TFD_CLOEXEC | TFD_NONBLOCK) ? -EINVAL
                                                                           : timer_counter_open(clock, flags));
}

static struct timespec timespec_of(int64_t us) { return (struct timespec){us / SECOND_US, us % SECOND_US * 1000}; }

INTERPOSER int timerfd_gettime(int number, struct itimerspec *setting) {
    OUTSIDE_A_RUN_CALL(timerfd_gettime, number, setting);
    const struct timer_counter *counter = timer_counter_of(number);
    if (counter == NULL) return wrong_descriptor(number);
    int64_t next_us = timer_counter_next_us(counter);
    *setting =
        (struct itimerspec){timespec_of(counter->interval_us), timespec_of(next_us == NEVER ? 0 : next_us - now_us())};
    return 0;
}

INTERPOSER int timerfd_settime(int number, int flags, const struct itimerspec *setting, struct itimerspec *earlier) {
    OUTSIDE_A_RUN_CALL(timerfd_settime, number, flags, setting, earlier);
    struct timer_counter *counter = timer_counter_of(number);
    if (counter == NULL) return wrong_descriptor(number);
    struct itimerspec wanted = *setting; /* `earlier` may be the same memory */
    if (flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET) || !is_a_length(&wanted.it_value) ||
        !is_a_length(&wanted.it_interval))
        return with_errno(-EINVAL);
    if (flags == (TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET) && counter->clock == CLOCK_REALTIME)
        cannot_simulate("timerfd_settime with TFD_TIMER_CANCEL_ON_SET",
                        "a step of the clock moves no timer that is set");
    if (earlier) timerfd_gettime(number, earlier);
    int64_t due_us = wanted.it_value.tv_sec == 0 && wanted.it_value.tv_nsec == 0 ? NEVER
                     : flags & TFD_TIMER_ABSTIME ? deadline_at(counter->clock, &wanted.it_value)
                                                 : deadline_after(&wanted.it_value);
    int64_t repeat_us = deadline_after(&wanted.it_interval);
    timer_counter_set(counter, due_us, repeat_us == NEVER ? 0 : repeat_us - now_us());
    return 0;
}
