/* Runs invariants and awaited conditions when the world is at rest. */
#include "sim/runtime/observers.h"

#include <setjmp.h>

#include "sim/runtime/diagnosis.h"
#include "sim/runtime/locks.h"

struct observer {
    struct thread *thread;
    uint64_t seen, began_at_turn, began_at_step; /* of its latest look */

    void (*invariant)(void *arg);
    void *arg;
    jmp_buf *abandon;

    struct awaited awaited;
    struct timer deadline;
    bool out_of_time;
    struct observer *prev, *next;
};

/* Timers that change nothing do not count, so a replay looks exactly as often as the run that it repeats. Nor
 * does what observers log, or two of them would keep each other looking for ever. */
static uint64_t happenings(void) { return runtime.turns + runtime.run.trace->steps - runtime.steps_of_observers; }

static void give_up(const struct awaited *awaited) {
    char check[sizeof runtime.run.outcome->check], message[sizeof runtime.run.outcome->message];
    snprintf(check, sizeof check, "%s:%d", awaited->file, awaited->line);
    snprintf(message, sizeof message, "%s: still false after %s: %s", check, duration_text(awaited->within_us).text,
             awaited->condition);
    diagnosis_fail_with_all_threads(check, message);
}

static void run_out_of_time(void *owner) {
    struct observer *observer = owner;
    observer->out_of_time = true;
    observer->seen = 0;
    if (observer->thread->state == THREAD_WAITING) give_up(&observer->awaited);
}

void observer_begin(struct awaited awaited) {
    if (current_thread->observer) runtime_fail("zksim_eventually cannot wait inside a condition or an invariant");
    struct observer *observer = current_thread->observer = NEW(struct observer);
    *observer = (struct observer){
        .thread = current_thread, .awaited = awaited, .deadline = {.fire = run_out_of_time, .owner = observer}};
    DL_APPEND(runtime.observers, observer);
    world_set_timer(runtime.world, &observer->deadline, now_us() + awaited.within_us);
    runtime.hopeful_waits++;
}

void observer_wait(void) {
    struct thread *thread = current_thread;
    struct observer *observer = thread->observer;
    thread->state = THREAD_OBSERVING;
    thread->wait.what = observer->invariant ? NULL : "a condition to come true";
    if (observer->out_of_time) give_up(&observer->awaited);
    if (observer->seen != 0 && observer->began_at_turn == runtime.turns)
        runtime.steps_of_observers += runtime.run.trace->steps - observer->began_at_step;
    if (observer->seen != 0) observer->seen = happenings();
    scheduler_suspend(thread);
    observer->began_at_turn = runtime.turns;
    observer->began_at_step = runtime.run.trace->steps;
}

void observer_end(struct thread *thread) {
    struct observer *observer = thread->observer;
    if (observer == NULL) return;
    runtime.hopeful_waits -= observer->invariant == NULL;
    runtime.turns++; /* it goes on as an ordinary thread */
    timers_cancel(&runtime.world->timers, &observer->deadline);
    DL_DELETE(runtime.observers, observer);
    free(observer);
    thread->observer = NULL;
}

static void *keep_checking(void *unused) {
    (void)unused;
    jmp_buf abandon;
    current_thread->observer->abandon = &abandon;
    (void)setjmp(abandon);
    for (;;) {
        observer_wait();
        current_thread->observer->invariant(current_thread->observer->arg);
    }
    return NULL;
}

void observers_add_invariant(void (*invariant)(void *arg), void *arg) {
    struct thread *thread = thread_create(thread_by_id(1)->process, keep_checking, NULL);
    thread->observer = NEW(struct observer);
    *thread->observer = (struct observer){.thread = thread, .invariant = invariant, .arg = arg};
    DL_PREPEND(runtime.observers, thread->observer); /* ahead of conditions, one of which may end the scenario */
}

bool observers_resume_one(void) {
    struct observer *observer;
    DL_FOREACH(runtime.observers, observer) {
        struct thread *thread = observer->thread;
        if (observer->seen == happenings() || thread->state != THREAD_OBSERVING || thread->process->node->paused)
            continue;
        observer->seen = happenings();
        scheduler_resume(thread);
        return true;
    }
    return false;
}

void observer_meets_lock(void) {
    const struct observer *observer = current_thread->observer;
    if (observer->invariant == NULL) return;
    locks_release_thread(current_thread);
    longjmp(*observer->abandon, 1);
}

void observer_must_wait(const char *what) {
    if (current_thread->observer->invariant)
        runtime_fail("an invariant must not wait, and this one waits for %s", what);
}
