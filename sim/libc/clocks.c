/* Clocks and sleeps. Each process has a wall clock of its own; all other clocks are the simulation's. */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include "sim/libc/interpose.h"

/* The machine has been up for a while: code takes a monotonic time of zero for "never". */
#define UPTIME_US (100000 * SECOND_US)

static int64_t reading_us(clockid_t clock) {
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return node_wall_clock_us(current_thread->process->node);
    return now_us() + (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID ? 0 : UPTIME_US);
}

static int64_t read_clock_us(clockid_t clock) {
    thread_reads_clock();
    return reading_us(clock);
}

bool timespec_is_valid(const struct timespec *time) { return time->tv_nsec >= 0 && time->tv_nsec < 1000000000; }

static int64_t microseconds_of(const struct timespec *time) {
    if (time->tv_sec > 4 * LONGEST_US / SECOND_US) return NEVER;
    return time->tv_sec < 0 ? 0 : time->tv_sec * SECOND_US + (time->tv_nsec + 999) / 1000;
}

int64_t deadline_after(const struct timespec *length) { return deadline_in(microseconds_of(length), 1); }

int64_t deadline_at(clockid_t clock, const struct timespec *time) {
    int64_t us = microseconds_of(time);
    return us == NEVER ? NEVER : deadline_in(us - reading_us(clock), 1);
}

INTERPOSER int clock_gettime(clockid_t clock, struct timespec *time) {
    OUTSIDE_A_RUN_CALL(clock_gettime, clock, time);
    int64_t us = read_clock_us(clock);
    *time = (struct timespec){us / SECOND_US, us % SECOND_US * 1000};
    return 0;
}

INTERPOSER int timespec_get(struct timespec *time, int base) {
    OUTSIDE_A_RUN_CALL(timespec_get, time, base);
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

INTERPOSER int gettimeofday(struct timeval *time, void *zone) {
    OUTSIDE_A_RUN_CALL(gettimeofday, time, zone);
    int64_t us = read_clock_us(CLOCK_REALTIME);
    *time = (struct timeval){us / SECOND_US, us % SECOND_US};
    if (zone) *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

INTERPOSER time_t time(time_t *result) {
    OUTSIDE_A_RUN_CALL(time, result);
    time_t seconds = read_clock_us(CLOCK_REALTIME) / SECOND_US;
    if (result) *result = seconds;
    return seconds;
}

INTERPOSER clock_t clock(void) {
    OUTSIDE_A_RUN_CALL(clock, );
    return read_clock_us(CLOCK_PROCESS_CPUTIME_ID);
}

static int sleep_until(int64_t deadline_us) {
    thread_block((struct wait){.what = "a sleep to end", .deadline_us = deadline_us, .is_cancellable = true});
    return 0;
}

INTERPOSER int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    OUTSIDE_A_RUN_CALL(clock_nanosleep, clock, flags, time, left);
    if (!timespec_is_valid(time) || time->tv_sec < 0) return EINVAL;
    return sleep_until(flags & TIMER_ABSTIME ? deadline_at(clock, time) : deadline_after(time));
}

INTERPOSER int nanosleep(const struct timespec *length, struct timespec *left) {
    OUTSIDE_A_RUN_CALL(nanosleep, length, left);
    return with_errno(-clock_nanosleep(CLOCK_MONOTONIC, 0, length, left));
}

INTERPOSER int usleep(useconds_t us) {
    OUTSIDE_A_RUN_CALL(usleep, us);
    return sleep_until(deadline_in(us, 1));
}

INTERPOSER unsigned sleep(unsigned seconds) {
    OUTSIDE_A_RUN_CALL(sleep, seconds);
    return (unsigned)sleep_until(deadline_in(seconds, SECOND_US));
}

INTERPOSER int pause(void) {
    OUTSIDE_A_RUN_CALL(pause, );
    for (;;)
        thread_block(
            (struct wait){.what = "a signal, which never comes", .deadline_us = NEVER, .is_cancellable = true});
}

INTERPOSER int clock_getcpuclockid(pid_t id, clockid_t *clock) {
    OUTSIDE_A_RUN_CALL(clock_getcpuclockid, id, clock);
    *clock = CLOCK_PROCESS_CPUTIME_ID;
    return 0;
}

INTERPOSER int getrusage(__rusage_who_t who, struct rusage *usage) {
    OUTSIDE_A_RUN_CALL(getrusage, who, usage);
    int64_t us = who == RUSAGE_CHILDREN ? 0 : read_clock_us(CLOCK_PROCESS_CPUTIME_ID);
    *usage = (struct rusage){.ru_utime = {us / SECOND_US, us % SECOND_US}};
    return 0;
}

INTERPOSER clock_t times(struct tms *usage) {
    OUTSIDE_A_RUN_CALL(times, usage);
    int64_t tick_us = SECOND_US / sysconf(_SC_CLK_TCK);
    *usage = (struct tms){.tms_utime = read_clock_us(CLOCK_PROCESS_CPUTIME_ID) / tick_us};
    return reading_us(CLOCK_MONOTONIC) / tick_us;
}
