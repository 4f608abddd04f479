/* poll and select. A real descriptor is looked at whenever the thread wakes, and never waited for. */
#include <sys/select.h>

#include "sim/libc/descriptor_calls.h"

static short poll_real(struct pollfd entry) {
    REAL(poll)(&entry, 1, 0);
    return entry.revents;
}

INTERPOSER int poll(struct pollfd *entries, nfds_t count, int timeout_ms) {
    OUTSIDE_A_RUN_CALL(poll, entries, count, timeout_ms);
    return descriptors_poll(entries, count, timeout_ms < 0 ? NEVER : deadline_in(timeout_ms, MILLISECOND_US),
                            poll_real);
}

INTERPOSER int __poll_chk(struct pollfd *entries, nfds_t count, int timeout_ms, size_t room) {
    if (count > room / sizeof *entries) __chk_fail();
    return poll(entries, count, timeout_ms);
}

INTERPOSER int ppoll(struct pollfd *entries, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    OUTSIDE_A_RUN_CALL(ppoll, entries, count, timeout, mask);
    if (timeout && !is_a_length(timeout)) return with_errno(-EINVAL);
    return descriptors_poll(entries, count, timeout ? deadline_after(timeout) : NEVER, poll_real);
}

INTERPOSER int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                           size_t room) {
    if (count > room / sizeof *entries) __chk_fail();
    return ppoll(entries, count, timeout, mask);
}

enum { SET_COUNT = 3 };
static const short ASKED[SET_COUNT] = {POLLIN, POLLOUT, POLLPRI};
static const short ANSWERED[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

/* A set may be longer than FD_SETSIZE, as libevent's is. */
static unsigned long *word_of(fd_set *set, int number) { return (unsigned long *)set + number / NFDBITS; }
static unsigned long bit_of(int number) { return 1UL << number % NFDBITS; }

static bool is_in(fd_set *set, int number) { return set && *word_of(set, number) & bit_of(number); }

static bool is_answered(const struct pollfd *entry, int set) {
    return entry->events & ASKED[set] && entry->revents & ANSWERED[set];
}

/* poll reports a hang-up to all, and select only to those who read; the others wait on without that descriptor. */
static int await_answers(struct pollfd *entries, size_t count, int64_t deadline_us) {
    int ready = 0;
    while (ready == 0 && descriptors_poll(entries, count, deadline_us, poll_real) > 0) {
        for (struct pollfd *entry = entries; entry < entries + count; entry++) {
            if (entry->revents & POLLNVAL) return -EBADF;
            int answers = 0;
            for (int set = 0; set < SET_COUNT; set++) answers += is_answered(entry, set);
            if (entry->revents && answers == 0) entry->fd = -1;
            ready += answers;
        }
    }
    return ready;
}

static int select_until(int limit, fd_set *sets[SET_COUNT], int64_t deadline_us) {
    if (limit < 0) return with_errno(-EINVAL);
    if (limit > descriptors_limit()) limit = descriptors_limit();
    struct pollfd entries[limit + 1];
    size_t count = 0;
    for (int number = 0; number < limit; number++) {
        int events = 0;
        for (int set = 0; set < SET_COUNT; set++) events |= is_in(sets[set], number) ? ASKED[set] : 0;
        if (events) entries[count++] = (struct pollfd){.fd = number, .events = (short)events};
    }
    int ready = await_answers(entries, count, deadline_us);
    for (int set = 0; set < SET_COUNT && ready >= 0; set++) {
        if (sets[set] == NULL) continue;
        for (int number = 0; number < limit; number += NFDBITS) *word_of(sets[set], number) = 0;
        for (const struct pollfd *entry = entries; entry < entries + count; entry++)
            if (is_answered(entry, set)) *word_of(sets[set], entry->fd) |= bit_of(entry->fd);
    }
    return with_errno(ready);
}

INTERPOSER int select(int limit, fd_set *reads, fd_set *writes, fd_set *others, struct timeval *timeout) {
    OUTSIDE_A_RUN_CALL(select, limit, reads, writes, others, timeout);
    if (timeout && (timeout->tv_sec < 0 || timeout->tv_usec < 0)) return with_errno(-EINVAL);
    int64_t deadline_us =
        timeout ? deadline_after(&(struct timespec){timeout->tv_sec, timeout->tv_usec * 1000}) : NEVER;
    int ready = select_until(limit, (fd_set *[]){reads, writes, others}, deadline_us);
    int64_t left_us = deadline_us > now_us() ? deadline_us - now_us() : 0;
    if (timeout) *timeout = (struct timeval){left_us / SECOND_US, left_us % SECOND_US};
    return ready;
}

INTERPOSER int pselect(int limit, fd_set *reads, fd_set *writes, fd_set *others, const struct timespec *timeout,
                       const sigset_t *mask) {
    OUTSIDE_A_RUN_CALL(pselect, limit, reads, writes, others, timeout, mask);
    if (timeout && !is_a_length(timeout)) return with_errno(-EINVAL);
    return select_until(limit, (fd_set *[]){reads, writes, others}, timeout ? deadline_after(timeout) : NEVER);
}
