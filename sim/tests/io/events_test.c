/* epoll, eventfd, timerfd and select do what Linux's do, and in virtual time. */
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "sim/tests/io/kit.h"

ssize_t __read_chk(int number, void *data, size_t size, size_t room);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                size_t room);

static int change(int instance, int operation, int number, uint32_t events) {
    return epoll_ctl(instance, operation, number, &(struct epoll_event){events, {.fd = number}});
}

static int watching(int number, uint32_t events) {
    int instance = epoll_create1(EPOLL_CLOEXEC);
    assert_int_equal(change(instance, EPOLL_CTL_ADD, number, events), 0);
    return instance;
}

static struct epoll_event next_event(int instance, int timeout_ms) {
    struct epoll_event event = {0};
    assert_in_range(epoll_wait(instance, &event, 1, timeout_ms), 0, 1);
    return event;
}

static void assert_events(const int instances[3], uint32_t level, uint32_t edge, uint32_t once) {
    assert_int_equal(next_event(instances[0], 0).events, level);
    assert_int_equal(next_event(instances[1], 0).events, edge);
    assert_int_equal(next_event(instances[2], 0).events, once);
}

static void a_level_lasts_an_edge_passes_and_one_shot_needs_arming(void) {
    int ends[2];
    char bytes[4];
    assert_int_equal(pipe(ends), 0);
    int instances[] = {watching(ends[0], EPOLLIN), watching(ends[0], EPOLLIN | EPOLLET),
                       watching(ends[0], EPOLLIN | EPOLLONESHOT)};
    assert_events(instances, 0, 0, 0);
    assert_int_equal(write(ends[1], "ab", 2), 2);
    assert_events(instances, EPOLLIN, EPOLLIN, EPOLLIN);
    assert_int_equal(read(ends[0], bytes, 1), 1);
    assert_events(instances, EPOLLIN, 0, 0);
    assert_int_equal(write(ends[1], "c", 1), 1);
    assert_events(instances, EPOLLIN, EPOLLIN, 0);
    assert_int_equal(change(instances[2], EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLONESHOT), 0);
    assert_events(instances, EPOLLIN, 0, EPOLLIN);
    assert_int_equal(read(ends[0], bytes, 4), 2);
    close(ends[1]);
    assert_events(instances, EPOLLHUP, EPOLLHUP, 0);
}

static void a_short_array_gets_each_descriptor_in_turn(void) {
    int first = eventfd(1, 0), second = eventfd(1, 0), instance = watching(first, EPOLLIN);
    change(instance, EPOLL_CTL_ADD, second, EPOLLIN);
    for (int i = 0; i < 4; i++) assert_int_equal(next_event(instance, 0).data.fd, i % 2 ? second : first);
    assert_int_equal(epoll_wait(instance, (struct epoll_event[4]){0}, 4, 0), 2);
}

static void an_interest_ends_with_the_last_duplicate(void) {
    int counter = eventfd(1, 0), copy = dup(counter), instance = watching(counter, EPOLLIN);
    close(counter);
    assert_int_equal(next_event(instance, 0).events, EPOLLIN);
    close(copy);
    assert_int_equal(next_event(instance, 0).events, 0);
}

static void epoll_turns_down_what_linux_does(void) {
    int counter = eventfd(0, 0), inner = watching(counter, EPOLLIN), outer = watching(inner, EPOLLIN);
    assert_fails(change(inner, EPOLL_CTL_ADD, counter, EPOLLIN), EEXIST);
    assert_fails(change(outer, EPOLL_CTL_MOD, counter, EPOLLIN), ENOENT);
    assert_fails(change(inner, EPOLL_CTL_ADD, inner, EPOLLIN), EINVAL);
    assert_fails(change(inner, EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
    assert_fails(change(counter, EPOLL_CTL_ADD, inner, EPOLLIN), EINVAL);
    assert_fails(change(inner, EPOLL_CTL_ADD, open("/dev/null", O_RDONLY), EPOLLIN), EPERM);
    assert_fails(change(inner, EPOLL_CTL_ADD, 999, EPOLLIN), EBADF);
    assert_fails(epoll_wait(inner, &(struct epoll_event){0}, fcntl(counter, F_GETFD), 0), EINVAL);
    assert_fails(read(inner, &(uint64_t){0}, 8), EINVAL);
}

static void *count_later(void *counter) {
    usleep(2000);
    eventfd_write(*(int *)counter, 1);
    return NULL;
}

static void another_thread_wakes_a_nested_instance(void) {
    int counter = eventfd(0, 0), inner = watching(counter, EPOLLIN), outer = watching(inner, EPOLLIN);
    pthread_t thread;
    pthread_create(&thread, NULL, count_later, &counter);
    assert_int_equal(next_event(outer, -1).data.fd, inner);
    pthread_join(thread, NULL);
}

static void an_eventfd_counts(void) {
    eventfd_t count;
    int counter = eventfd(2, EFD_NONBLOCK), semaphore = eventfd(2, EFD_NONBLOCK | EFD_SEMAPHORE);
    assert_int_equal(eventfd_write(counter, 3), 0);
    assert_fails(read(counter, &count, 4), EINVAL);
    assert_true(__read_chk(counter, &count, 8, 8) == 8 && count == 5);
    assert_fails(eventfd_read(counter, &count), EAGAIN);
    assert_fails(eventfd_write(counter, UINT64_MAX), EINVAL);
    assert_int_equal(eventfd_write(counter, UINT64_MAX - 1), 0);
    assert_int_equal(events_of(counter, POLLIN | POLLOUT, 0), POLLIN);
    assert_fails(eventfd_write(counter, 1), EAGAIN);
    for (int i = 0; i < 2; i++) assert_true(eventfd_read(semaphore, &count) == 0 && count == 1);
    assert_fails(eventfd_read(semaphore, &count), EAGAIN);
}

static void a_timerfd_expires_and_setting_it_forgets_that(void) {
    uint64_t count;
    struct itimerspec earlier, distant = {{7, 0}, {100, 0}};
    int timer = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK), instance = watching(timer, EPOLLIN | EPOLLET);
    assert_fails(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, -1}}, NULL), EINVAL);
    for (int i = 0; i < 2; i++) {
        timerfd_settime(timer, i ? TFD_TIMER_ABSTIME : 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL);
        assert_int_equal(next_event(instance, -1).events, EPOLLIN);
        if (i == 0) assert_true(read(timer, &count, 8) == 8 && count == 1);
    }
    timerfd_settime(timer, 0, &distant, NULL);
    assert_fails(read(timer, &count, 8), EAGAIN);
    timerfd_settime(timer, 0, &(struct itimerspec){0}, &earlier);
    assert_true(earlier.it_interval.tv_sec == 7 && earlier.it_value.tv_sec > 50 && earlier.it_value.tv_sec <= 100);
    assert_fails(write(timer, &count, 8), EINVAL);
}

static void select_tells_a_hang_up_only_to_readers(void) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[1]);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    assert_int_equal(pselect(ends[0] + 1, &set, NULL, NULL, NULL, NULL), 1);
    struct timeval timeout = {0, 5000};
    assert_int_equal(select(ends[0] + 1, NULL, NULL, &set, &timeout), 0);
    assert_true(timeout.tv_usec == 0 && !FD_ISSET(ends[0], &set));
    FD_SET(ends[0], &set);
    close(ends[0]);
    assert_fails(select(ends[0] + 1, &set, NULL, NULL, &timeout), EBADF);
    assert_fails(ppoll(NULL, 0, &(struct timespec){0, -1}, NULL), EINVAL);
}

static void select_takes_a_set_longer_than_usual(void) {
    unsigned long set[32] = {[30] = 1};
    assert_int_equal(fcntl(eventfd(1, 0), F_DUPFD, 30 * NFDBITS), 30 * NFDBITS);
    assert_int_equal(select(32 * NFDBITS, (fd_set *)set, NULL, NULL, NULL), 1);
    assert_int_equal(set[30], 1);
}

static void waits_take_virtual_time(void) {
    uint64_t count;
    sigset_t signals;
    sigfillset(&signals);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), instance = watching(signalfd(-1, &signals, 0), EPOLLIN);
    timerfd_settime(timer, 0, &(struct itimerspec){{60, 0}, {30, 0}}, NULL);
    assert_int_equal(next_event(instance, 100000).events, 0);
    assert_int_equal(epoll_pwait2(instance, &(struct epoll_event){0}, 1, &(struct timespec){50, 0}, NULL), 0);
    struct pollfd entry = {.fd = instance, .events = POLLIN};
    assert_int_equal(__ppoll_chk(&entry, 1, &(struct timespec){50, 0}, NULL, sizeof entry), 0);
    assert_int_equal(zksim_now() / 1000, 200);
    assert_true(read(timer, &count, 8) == 8 && count == 3);
    assert_true(read(timer, &count, 8) == 8 && count == 1);
    assert_int_equal(zksim_now() / 1000, 210);
}

static void a_wait_for_a_timer_that_is_not_set(void) {
    next_event(watching(timerfd_create(CLOCK_MONOTONIC, 0), EPOLLIN), -1);
}

static int real_pipe[2];
static void a_watch_on_a_real_pipe(void) { watching(real_pipe[0], EPOLLIN); }
static void a_watch_on_files(void) { inotify_init1(0); }
static void a_timer_that_notices_steps(void) {
    timerfd_settime(timerfd_create(CLOCK_REALTIME, 0), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
                    &(struct itimerspec){0}, NULL);
}
static void a_fortified_overflow(void) {
    __ppoll_chk(&(struct pollfd){.fd = -1}, 2, NULL, NULL, sizeof(struct pollfd));
}

int main(void) {
    if (pipe(real_pipe) != 0) return 1;
    const struct CMUnitTest tests[] = {
        both_ways(a_level_lasts_an_edge_passes_and_one_shot_needs_arming),
        both_ways(a_short_array_gets_each_descriptor_in_turn),
        both_ways(an_interest_ends_with_the_last_duplicate),
        both_ways(epoll_turns_down_what_linux_does),
        both_ways(another_thread_wakes_a_nested_instance),
        both_ways(an_eventfd_counts),
        both_ways(a_timerfd_expires_and_setting_it_forgets_that),
        both_ways(select_tells_a_hang_up_only_to_readers),
        simulated(select_takes_a_set_longer_than_usual, .seeds = 2),
        simulated(waits_take_virtual_time, .seeds = 8),
        fails_with(a_wait_for_a_timer_that_is_not_set, "deadlock: every thread"),
        fails_with(a_watch_on_a_real_pipe, "test/0 calls epoll_ctl on a real descriptor, which cannot be simulated"),
        fails_with(a_watch_on_files, "calls inotify_init1, which cannot be simulated"),
        fails_with(a_timer_that_notices_steps, "TFD_TIMER_CANCEL_ON_SET, which cannot be simulated"),
        fails_with(a_fortified_overflow, "SIGABRT"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
