/* Locks on real files, by the rules of flock(2) and fcntl(2). */
#include "sim/runtime/file_locks.h"

#include <errno.h>
#include <sys/stat.h>

#include "sim/runtime/real_files.h"

struct file_lock {
    struct file_lock_request range;
    dev_t device;
    ino_t inode;
    const struct process *process;
    uint64_t description; /* its owner; 0 if that is the process */
    struct file_lock *next;
};

/* Those that are wanted lie on the stacks of the threads that wait for them. */
static struct file_lock *held, *wanted;

static bool describe(int number, struct file_lock_request request, struct file_lock *lock) {
    struct stat status;
    if (real_file_of(number) == NULL || fstat(number, &status) != 0) return false;
    *lock = (struct file_lock){request,
                               status.st_dev,
                               status.st_ino,
                               current_thread->process,
                               request.kind == RANGE_OF_A_PROCESS ? 0 : real_file_of(number)->description,
                               NULL};
    return true;
}

static bool can_meet(const struct file_lock *left, const struct file_lock *right) {
    return left->device == right->device && left->inode == right->inode &&
           (left->range.kind == WHOLE_FILE_LOCK) == (right->range.kind == WHOLE_FILE_LOCK);
}

static bool have_one_owner(const struct file_lock *left, const struct file_lock *right) {
    return left->description == right->description && (left->description != 0 || left->process == right->process);
}

static bool overlap(struct file_lock_request left, struct file_lock_request right) {
    return left.first <= right.last && right.first <= left.last;
}

static const struct file_lock *obstacle_to(const struct file_lock *lock) {
    for (const struct file_lock *other = held; other && lock->range.type != F_UNLCK; other = other->next)
        if (can_meet(lock, other) && !have_one_owner(lock, other) && overlap(lock->range, other->range) &&
            (lock->range.type == F_WRLCK || other->range.type == F_WRLCK))
            return other;
    return NULL;
}

static void add(struct file_lock lock, int64_t first, int64_t last) {
    struct file_lock *copy = NEW(struct file_lock);
    *copy = lock;
    copy->range.first = first;
    copy->range.last = last;
    LL_APPEND(held, copy);
}

static void drop(struct file_lock *lock) {
    LL_DELETE(held, lock);
    free(lock);
    wake_waiters(&held, INT_MAX);
}

/* It takes the place of what its owner had there, and joins neighbours of its own type. */
static void place(struct file_lock lock) {
    struct file_lock_request *range = &lock.range;
    struct file_lock *own, *next;
    LL_FOREACH_SAFE(held, own, next) {
        if (!can_meet(&lock, own) || !have_one_owner(&lock, own)) continue;
        struct file_lock_request old = own->range;
        if (old.type == range->type && old.first - 1 <= range->last && range->first - 1 <= old.last) {
            if (old.first < range->first) range->first = old.first;
            if (old.last > range->last) range->last = old.last;
        }
        if (!overlap(old, *range)) continue;
        if (old.first < range->first) add(*own, old.first, range->first - 1);
        if (old.last > range->last) add(*own, range->last + 1, old.last);
        drop(own);
    }
    if (range->type != F_UNLCK) add(lock, range->first, range->last);
}

/* Like Linux, it follows a chain of processes for ten steps. */
static bool would_deadlock(const struct file_lock *lock) {
    const struct file_lock *obstacle = lock->description == 0 ? obstacle_to(lock) : NULL;
    for (int steps = 0; obstacle && obstacle->description == 0 && steps < 10; steps++) {
        if (have_one_owner(lock, obstacle)) return true;
        const struct file_lock *waiter = wanted;
        while (waiter && !have_one_owner(waiter, obstacle)) waiter = waiter->next;
        obstacle = waiter ? obstacle_to(waiter) : NULL;
    }
    return false;
}

static bool holds_already(const struct file_lock *lock) {
    for (const struct file_lock *own = held; own; own = own->next)
        if (can_meet(lock, own) && have_one_owner(lock, own)) return own->range.type == lock->range.type;
    return false;
}

int file_lock_set(int number, struct file_lock_request request, bool waits) {
    scheduling_point(request.type == F_UNLCK ? POINT_UNLOCK : POINT_LOCK);
    struct file_lock lock;
    if (!describe(number, request, &lock)) return -EBADF;
    if (request.kind == WHOLE_FILE_LOCK && !holds_already(&lock)) { /* flock lets go before it converts */
        struct file_lock nothing = lock;
        nothing.range.type = F_UNLCK;
        place(nothing);
    }
    while (obstacle_to(&lock)) {
        if (!waits) return -EAGAIN;
        if (would_deadlock(&lock)) return -EDEADLK;
        LL_APPEND(wanted, &lock);
        thread_wait((struct wait){.what = "a file lock",
                                  .address = &held,
                                  .deadline_us = NEVER,
                                  .is_cancellable = request.kind != WHOLE_FILE_LOCK});
        LL_DELETE(wanted, &lock);
        scheduling_point(POINT_WAKE);
    }
    if (lock.description && !real_files_have_description(lock.description)) return -EBADF;
    place(lock);
    return 0;
}

int file_lock_test(int number, struct file_lock_request request, struct flock *answer) {
    scheduling_point(POINT_LOCK);
    struct file_lock lock;
    if (!describe(number, request, &lock)) return -EBADF;
    const struct file_lock *other = obstacle_to(&lock);
    answer->l_type = F_UNLCK;
    if (other)
        *answer =
            (struct flock){.l_type = (short)other->range.type,
                           .l_whence = SEEK_SET,
                           .l_start = other->range.first,
                           .l_len = other->range.last == INT64_MAX ? 0 : other->range.last - other->range.first + 1,
                           .l_pid = other->description ? -1 : other->process->pid};
    return 0;
}

/* A process loses its ranges in a file when it closes any descriptor of that file. */
void file_locks_note_close(int number) {
    struct stat status;
    if (held == NULL || fstat(number, &status) != 0) return;
    struct file_lock *lock, *next;
    LL_FOREACH_SAFE(held, lock, next)
        if (lock->device == status.st_dev && lock->inode == status.st_ino &&
            (lock->description ? !real_files_have_description(lock->description)
                               : lock->process == current_thread->process))
            drop(lock);
}

void file_locks_release_all(const struct process *process) {
    struct file_lock *lock, *next;
    LL_FOREACH_SAFE(wanted, lock, next)
        if (lock->process == process) LL_DELETE(wanted, lock);
    LL_FOREACH_SAFE(held, lock, next)
        if (lock->process == process || (lock->description && !real_files_have_description(lock->description)))
            drop(lock);
}
