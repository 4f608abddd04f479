/* poll and select. A real descriptor is looked at whenever the thread wakes, and never waited for. */
#include <sys/select.h>

#include "sim/libc/interpose.h"
#include "sim/runtime/descriptors.h"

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
    return descriptors_poll(entries, count, timeout ? deadline_after(timeout) : NEVER, poll_real);
}

enum { SET_COUNT = 3 };
static const short ASKED[SET_COUNT] = {POLLIN, POLLOUT, POLLPRI};
static const short ANSWERED[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

static int select_until(int limit, fd_set *sets[SET_COUNT], int64_t deadline_us) {
    struct pollfd entries[FD_SETSIZE];
    size_t count = 0;
    for (int number = 0; number < limit && number < FD_SETSIZE; number++) {
        int events = 0;
        for (int set = 0; set < SET_COUNT; set++) events |= sets[set] && FD_ISSET(number, sets[set]) ? ASKED[set] : 0;
        if (events) entries[count++] = (struct pollfd){.fd = number, .events = (short)events};
    }
    descriptors_poll(entries, count, deadline_us, poll_real);
    int ready = 0;
    for (const struct pollfd *entry = entries; entry < entries + count; entry++) {
        if (entry->revents & POLLNVAL) return with_errno(-EBADF);
        for (int set = 0; set < SET_COUNT; set++) {
            if (sets[set] == NULL || !FD_ISSET(entry->fd, sets[set])) continue;
            if (entry->revents & ANSWERED[set])
                ready++;
            else
                FD_CLR(entry->fd, sets[set]);
        }
    }
    return ready;
}

INTERPOSER int select(int limit, fd_set *reads, fd_set *writes, fd_set *others, struct timeval *timeout) {
    OUTSIDE_A_RUN_CALL(select, limit, reads, writes, others, timeout);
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
    return select_until(limit, (fd_set *[]){reads, writes, others}, timeout ? deadline_after(timeout) : NEVER);
}
