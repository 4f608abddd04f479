/* Cancellation and pthread_exit, with their clean-up handlers. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "sim/tests/threads/claims.h"

static char story[16];

static void tell(void *words) { strncat(story, words, sizeof story - 1 - strlen(story)); }

static pthread_t start(void *(*body)(void *arg), void *arg) {
    pthread_t thread;
    assert(pthread_create(&thread, NULL, body, arg) == 0);
    return thread;
}

static bool was_cancelled(pthread_t thread) {
    void *result;
    assert(pthread_join(thread, &result) == 0);
    return result == PTHREAD_CANCELED; // NOLINT(performance-no-int-to-ptr)
}

__attribute__((noinline)) static void exit_from_within(void) {
    pthread_cleanup_push(tell, "b");
    pthread_cleanup_push(tell, "never");
    pthread_cleanup_pop(false);
    pthread_cleanup_push(tell, "a");
    sched_yield();
    pthread_exit(story);
    pthread_cleanup_pop(false);
    pthread_cleanup_pop(false);
}

static void *exit_with_handlers(void *unused) {
    pthread_key_t key;
    pthread_key_create(&key, tell);
    pthread_setspecific(key, "d");
    pthread_cleanup_push(tell, "c");
    exit_from_within();
    pthread_cleanup_pop(false);
    return unused;
}

static void an_exit_runs_handlers_innermost_first_and_then_destructors(void) {
    void *result;
    pthread_join(start(exit_with_handlers, NULL), &result);
    assert(result == story && strcmp(story, "abcd") == 0);
}

static int ends[2];
static sem_t never_posted;
static pthread_t first_thread;

static void *wait_in_one_way(void *way) {
    char byte;
    pthread_cleanup_push(tell, way);
    switch (*(const char *)way) {
    case 's': sleep(600); break;
    case 'p': pause(); break;
    case 'm': sem_wait(&never_posted); break;
    case 'j': pthread_join(first_thread, NULL); break;
    case 'r': assert(read(ends[0], &byte, 1) < 0); break;
    case 'o': poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1); break;
    case 'g':
        while (poll(&(struct pollfd){.fd = ends[1], .events = POLLOUT}, 1, 0) == 1) continue;
        break;
    default:
        for (;;) pthread_testcancel();
    }
    pthread_cleanup_pop(false);
    return NULL;
}

static void each_wait_is_a_cancellation_point(void) {
    static char ways[][2] = {"s", "p", "m", "j", "r", "o", "g", "t"};
    first_thread = pthread_self();
    sem_init(&never_posted, 0, 0);
    assert(pipe(ends) == 0);
    for (size_t i = 0; i < 2 * sizeof ways / sizeof *ways; i++) {
        *story = '\0';
        pthread_t thread = start(wait_in_one_way, ways[i / 2]);
        if (i % 2) usleep(3000); /* so that it waits already */
        assert(pthread_cancel(thread) == 0 && was_cancelled(thread) && strcmp(story, ways[i / 2]) == 0);
    }
    assert(write(ends[1], "x", 1) == 1); /* those who waited for this are gone */
}

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int waiting, gifts;

static void unlock(void *unused) {
    (void)unused;
    assert(pthread_mutex_unlock(&mutex) == 0);
}

static void *wait_for_a_gift(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, NULL);
    waiting++;
    while (gifts == 0) pthread_cond_wait(&changed, &mutex);
    pthread_cleanup_pop(true);
    return unused;
}

static void a_cancelled_waiter_has_its_mutex_and_takes_no_signal(void) {
    pthread_t doomed = start(wait_for_a_gift, NULL), other = start(wait_for_a_gift, NULL);
    zksim_eventually(waiting == 2, 1000);
    zksim_sleep(100);
    pthread_mutex_lock(&mutex);
    pthread_cancel(doomed);
    gifts++;
    pthread_cond_signal(&changed);
    unlock(NULL);
    assert(was_cancelled(doomed) && !was_cancelled(other));
}

static void *put_it_off(void *unused) {
    pthread_mutex_lock(&mutex);
    unlock(NULL);
    int earlier;
    assert(pthread_setcancelstate(7, NULL) == EINVAL);
    assert(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &earlier) == 0 && earlier == PTHREAD_CANCEL_ENABLE);
    usleep(1000);
    pthread_setcancelstate(earlier, NULL);
    tell("a");
    pthread_testcancel();
    tell("never");
    return unused;
}

static void a_lock_or_a_disabled_state_puts_a_cancellation_off(void) {
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(put_it_off, NULL);
    usleep(3000);
    pthread_cancel(thread);
    unlock(NULL);
    assert(was_cancelled(thread) && strcmp(story, "a") == 0);
}

static void *wait_for_the_mutex(void *unused) {
    int earlier;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_cleanup_push_defer_np(tell, "never");
    assert(pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &earlier) == 0 && earlier == PTHREAD_CANCEL_DEFERRED);
    pthread_cleanup_pop_restore_np(false);
    pthread_mutex_lock(&mutex);
    return unused;
}

static void an_asynchronous_cancellation_ends_any_wait(void) {
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(wait_for_the_mutex, NULL);
    usleep(3000);
    pthread_cancel(thread);
    assert(was_cancelled(thread) && *story == '\0');
}

static void sleep_and_tell(void *words) {
    usleep(1000);
    tell(words);
}

static void *cancel_itself(void *unused) {
    pthread_cleanup_push(sleep_and_tell, "a");
    pthread_cancel(pthread_self());
    pause();
    pthread_cleanup_pop(false);
    return unused;
}

static void a_handler_is_not_cancelled_again(void) {
    assert(was_cancelled(start(cancel_itself, NULL)) && strcmp(story, "a") == 0);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void be_cancelled(void) {
    pthread_cancel(pthread_self());
    pause();
}

static void *initialise_in_vain(void *unused) {
    pthread_once(&once, be_cancelled);
    return unused;
}

static void a_cancelled_initialiser_runs_again(void) {
    for (int i = 0; i < 2; i++) assert(was_cancelled(start(initialise_in_vain, NULL)));
}

static void run_with_a_handler(void *unused) {
    pthread_cleanup_push(tell, "never");
    pause();
    pthread_cleanup_pop(unused != NULL);
}

static void a_kill_runs_no_handler(void) {
    zksim_spawn("a", run_with_a_handler, NULL);
    zksim_sleep(100);
    zksim_kill("a");
    zksim_sleep(100);
    assert(*story == '\0');
}

int main(void) {
    const struct claim claims[] = {
        as_on_glibc(an_exit_runs_handlers_innermost_first_and_then_destructors),
        as_on_glibc(each_wait_is_a_cancellation_point),
        only_simulated(a_cancelled_waiter_has_its_mutex_and_takes_no_signal),
        as_on_glibc(a_lock_or_a_disabled_state_puts_a_cancellation_off),
        as_on_glibc(an_asynchronous_cancellation_ends_any_wait),
        as_on_glibc(a_handler_is_not_cancelled_again),
        as_on_glibc(a_cancelled_initialiser_runs_again),
        only_simulated(a_kill_runs_no_handler),
    };
    return RUN_CLAIMS(claims);
}
