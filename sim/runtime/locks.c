/* The table of held locks. */
#include "sim/runtime/locks.h"

#include "sim/runtime/observers.h"

enum { HOLD_BUCKETS = 127, MOST_LOST_RACES = 4 };

static struct hold *holds[HOLD_BUCKETS];
static struct hold *spare_holds;

static struct hold **bucket_of(const void *lock) { return &holds[(uintptr_t)lock / 4 % HOLD_BUCKETS]; }

struct hold *lock_holder(const void *lock) {
    struct hold *hold = *bucket_of(lock);
    while (hold && hold->lock != lock) hold = hold->next;
    return hold;
}

struct hold *lock_own_hold(const void *lock) {
    struct hold *hold = current_thread->holds;
    while (hold && hold->lock != lock) hold = hold->next_of_thread;
    return hold;
}

bool lock_acquire(const void *lock, bool shared, const char *what, int64_t deadline_us) {
    struct thread *thread = current_thread;
    thread->lost_races = 0;
    for (const struct hold *other; (other = lock_holder(lock)) && !(shared && other->shared); thread->lost_races++) {
        if (deadline_us <= now_us()) return false;
        if (thread->observer) observer_meets_lock();
        thread_block((struct wait){.what = what, .address = lock, .deadline_us = deadline_us});
    }
    thread->lost_races = 0;
    struct hold *hold = spare_holds ? spare_holds : NEW(struct hold);
    spare_holds = hold->next;
    *hold = (struct hold){lock, thread, shared, 1, *bucket_of(lock), thread->holds};
    *bucket_of(lock) = thread->holds = hold;
    return true;
}

/* All waiters wake, since the first may be paused or killed before it takes the lock. */
void lock_release(struct hold *hold) {
    LL_DELETE(*bucket_of(hold->lock), hold);
    LL_DELETE2(hold->thread->holds, hold, next_of_thread);
    wake_waiters(hold->lock, INT_MAX);
    LL_PREPEND(spare_holds, hold);
}

void lock_release_fairly(struct hold *hold) {
    const struct thread *waiter = first_waiter(hold->lock);
    lock_release(hold);
    if (waiter && waiter->lost_races >= MOST_LOST_RACES && !current_thread->observer)
        thread_sleep_until(now_us() + 1, "the processor");
}

void locks_release_thread(struct thread *thread) {
    while (thread->holds) lock_release(thread->holds);
}

void locks_release_all(const struct process *process) {
    for (size_t i = 0; i < runtime.thread_count; i++)
        if (runtime.threads[i]->process == process) locks_release_thread(runtime.threads[i]);
}
