/* Waits for signals. A thread that waits for SIGTERM is no mistake, but it never wakes. */
#include <signal.h>
#include <unistd.h>

#include "sim/libc/interpose.h"

INTERPOSER int sigwait(const sigset_t *set, int *number) {
    OUTSIDE_A_RUN_CALL(sigwait, set, number);
    return pause();
}

INTERPOSER int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    OUTSIDE_A_RUN_CALL(sigwaitinfo, set, info);
    return pause();
}

INTERPOSER int sigsuspend(const sigset_t *mask) {
    OUTSIDE_A_RUN_CALL(sigsuspend, mask);
    return pause();
}

INTERPOSER int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *length) {
    OUTSIDE_A_RUN_CALL(sigtimedwait, set, info, length);
    if (length == NULL) return pause();
    return nanosleep(length, NULL) == 0 ? with_errno(-EAGAIN) : -1;
}
