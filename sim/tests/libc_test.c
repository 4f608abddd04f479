/* The interposed calls do what glibc's do: each of these runs once for real, and then in the simulator. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "harness/tests/support.h"

static void in_threads(void *(*body)(void *arg), void *arg) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) assert_int_equal(pthread_create(&threads[i], NULL, body, arg), 0);
    for (int i = 0; i < 4; i++) {
        void *result;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_ptr_equal(result, arg);
    }
}

static struct timespec soon(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (struct timespec){time.tv_sec + (time.tv_nsec + 2000000) / 1000000000,
                             (time.tv_nsec + 2000000) % 1000000000};
}

static bool has_passed(clockid_t clock, struct timespec time) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec > time.tv_sec || (now.tv_sec == time.tv_sec && now.tv_nsec >= time.tv_nsec);
}

struct counter {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    sem_t semaphore;
    int under_mutex, under_rwlock, under_semaphore;
};

static void increment_slowly(int *value) {
    int seen = *value;
    sched_yield();
    *value = seen + 1;
}

static void *count_under_each_lock(void *arg) {
    struct counter *counter = arg;
    pthread_mutex_lock(&counter->mutex);
    increment_slowly(&counter->under_mutex);
    pthread_mutex_unlock(&counter->mutex);
    pthread_rwlock_wrlock(&counter->rwlock);
    increment_slowly(&counter->under_rwlock);
    pthread_rwlock_unlock(&counter->rwlock);
    sem_wait(&counter->semaphore);
    increment_slowly(&counter->under_semaphore);
    sem_post(&counter->semaphore);
    pthread_exit(arg);
}

static void locks_exclude(void) {
    struct counter counter = {.mutex = PTHREAD_MUTEX_INITIALIZER, .rwlock = PTHREAD_RWLOCK_INITIALIZER};
    sem_init(&counter.semaphore, 0, 1);
    in_threads(count_under_each_lock, &counter);
    assert_true(counter.under_mutex == 4 && counter.under_rwlock == 4 && counter.under_semaphore == 4);
}

static void each_type_of_lock_answers_its_holder_in_its_own_way(void) {
    pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                    checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    assert_int_equal(pthread_mutex_lock(&plain) | pthread_mutex_lock(&recursive) | pthread_mutex_lock(&checked), 0);
    assert_int_equal(pthread_mutex_trylock(&plain), EBUSY);
    assert_int_equal(pthread_mutex_destroy(&plain), EBUSY);
    assert_int_equal(pthread_mutex_lock(&checked), EDEADLK);
    assert_int_equal(pthread_mutex_lock(&recursive), 0);
    for (int i = 0; i < 3; i++) assert_int_equal(pthread_mutex_unlock(&recursive), i < 2 ? 0 : EPERM);
    assert_int_equal(pthread_rwlock_rdlock(&rwlock), 0);
    assert_int_equal(pthread_rwlock_tryrdlock(&rwlock), 0);
    assert_int_equal(pthread_rwlock_trywrlock(&rwlock), EBUSY);
}

static void timed_waits_end_by_their_own_clocks(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC};
    for (int i = 0; i < 2; i++) {
        pthread_condattr_t attributes;
        pthread_cond_t condition;
        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, clocks[i]);
        pthread_cond_init(&condition, &attributes);
        struct timespec end = soon(clocks[i]);
        assert_int_equal(pthread_cond_timedwait(&condition, &mutex, &end), ETIMEDOUT);
        assert_true(has_passed(clocks[i], end));
    }
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    struct timespec end = soon(CLOCK_REALTIME);
    assert_true(sem_timedwait(&semaphore, &end) == -1 && errno == ETIMEDOUT && has_passed(CLOCK_REALTIME, end));
    assert_true(sem_trywait(&semaphore) == -1 && errno == EAGAIN);
    assert_int_equal(pthread_mutex_timedlock(&mutex, &end), ETIMEDOUT);
}

static pthread_once_t once;
static pthread_key_t key;
static _Atomic int initialised, destroyed;
static __thread int own = 7;

static void destroy(void *value) { destroyed += value != NULL; }

static void initialise(void) {
    sched_yield();
    initialised++;
    pthread_key_create(&key, destroy);
}

static void *keep_own_state(void *arg) {
    static _Atomic int numbers;
    int number = ++numbers;
    pthread_once(&once, initialise);
    bool starts_fresh = own == 7 && pthread_getspecific(key) == NULL;
    pthread_setspecific(key, &number);
    errno = own = number;
    sched_yield();
    return starts_fresh && errno == number && own == number && pthread_getspecific(key) == &number ? arg : NULL;
}

static void each_thread_has_its_own_errno_locals_and_keys(void) {
    once = PTHREAD_ONCE_INIT;
    initialised = destroyed = 0;
    in_threads(keep_own_state, &once);
    assert_true(initialised == 1 && destroyed == 4 && own == 7);
}

static short events_of(int number) {
    struct pollfd entry = {.fd = number, .events = POLLIN | POLLOUT};
    poll(&entry, 1, 0);
    return entry.revents;
}

static void a_pipe_fills_drains_and_ends(void) {
    static char bytes[1 << 17];
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_true(events_of(ends[0]) == 0 && events_of(ends[1]) == POLLOUT);
    assert_true(read(ends[0], bytes, 1) == -1 && errno == EAGAIN);
    assert_int_equal(write(ends[1], bytes, sizeof bytes), 65536);
    assert_true(events_of(ends[0]) == POLLIN && events_of(ends[1]) == 0);
    close(ends[1]);
    assert_int_equal(events_of(ends[0]), POLLIN | POLLHUP);
    assert_int_equal(read(ends[0], bytes, sizeof bytes), 65536);
    assert_true(events_of(ends[0]) == POLLHUP && read(ends[0], bytes, 1) == 0);
    close(ends[0]);
    assert_int_equal(events_of(ends[0]), POLLNVAL);
}

static void a_socket_pair_carries_vectors_and_select_sees_them(void) {
    int ends[2];
    char head[3] = "", tail[4] = "";
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(writev(ends[0], (struct iovec[]){{"abc", 3}, {"de", 2}}, 2), 5);
    fd_set reads;
    FD_ZERO(&reads);
    FD_SET(ends[0], &reads);
    FD_SET(ends[1], &reads);
    assert_int_equal(select(ends[1] + 1, &reads, NULL, NULL, NULL), 1);
    assert_true(FD_ISSET(ends[1], &reads) && !FD_ISSET(ends[0], &reads));
    assert_int_equal(readv(ends[1], (struct iovec[]){{head, 2}, {tail, 3}}, 2), 5);
    assert_true(strcmp(head, "ab") == 0 && strcmp(tail, "cde") == 0);
}

static void for_real(void **state) { ((const zksim_internal_test *)*state)->scenario(); }

#define both_ways(test) \
    {#test " (real)", for_real, NULL, NULL, &(zksim_internal_test){.scenario = test}}, zksim_test(test, .seeds = 40)

int main(void) {
    const struct CMUnitTest tests[] = {
        both_ways(locks_exclude),
        both_ways(each_type_of_lock_answers_its_holder_in_its_own_way),
        both_ways(timed_waits_end_by_their_own_clocks),
        both_ways(each_thread_has_its_own_errno_locals_and_keys),
        both_ways(a_pipe_fills_drains_and_ends),
        both_ways(a_socket_pair_carries_vectors_and_select_sees_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
