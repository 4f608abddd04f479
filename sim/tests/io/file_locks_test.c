/* File locks follow Linux's rules, exclude between simulated processes, and end with their process. */
#include <sys/file.h>

#include "sim/tests/io/kit.h"

static int set_range(int number, int command, int type, off_t start, off_t length) {
    return fcntl(number, command, &(struct flock){.l_type = (short)type, .l_start = start, .l_len = length});
}

static const char *obstacle_at(int number, off_t start) {
    static char text[64];
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = 1};
    assert_int_equal(fcntl(number, F_OFD_GETLK, &range), 0);
    snprintf(text, sizeof text, "%s %ld+%ld", range.l_type == F_WRLCK ? "write" : "read", range.l_start, range.l_len);
    return range.l_type == F_UNLCK ? "none" : text;
}

static void flock_belongs_to_an_opening_and_its_duplicates(void) {
    int first = open_in_folder("flock"), copy = dup(first), second = open_in_folder("flock");
    assert_int_equal(flock(first, LOCK_EX) | flock(copy, LOCK_EX | LOCK_NB), 0);
    assert_int_equal(set_range(second, F_SETLK, F_WRLCK, 0, 0), 0);
    close(first);
    assert_fails(flock(second, LOCK_SH | LOCK_NB), EWOULDBLOCK);
    close(copy);
    first = open_in_folder("flock");
    assert_int_equal(flock(second, LOCK_SH | LOCK_NB) | flock(first, LOCK_SH | LOCK_NB), 0);
    assert_fails(flock(first, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    assert_int_equal(flock(second, LOCK_EX | LOCK_NB), 0); /* the conversion that failed has let go */
    assert_fails(flock(first, 0), EINVAL);
}

static void ranges_split_join_and_end_with_any_close(void) {
    int number = open_in_folder("ranges"), observer = open_in_folder("ranges");
    assert_int_equal(set_range(number, F_SETLK, F_WRLCK, 10, 0) | set_range(number, F_SETLK, F_RDLCK, 30, -10), 0);
    assert_string_equal(obstacle_at(observer, 9), "none");
    assert_string_equal(obstacle_at(observer, 19), "write 10+10");
    assert_string_equal(obstacle_at(observer, 20), "read 20+10");
    assert_string_equal(obstacle_at(observer, 30), "write 30+0");
    assert_int_equal(set_range(observer, F_OFD_SETLK, F_RDLCK, 25, 1) | set_range(observer, F_OFD_SETLK, F_UNLCK, 0, 0),
                     0);
    assert_fails(set_range(observer, F_OFD_SETLK, F_RDLCK, 25, 6), EAGAIN);
    lseek(number, 20, SEEK_SET);
    assert_int_equal(lockf(number, F_TLOCK, 10), 0);
    assert_string_equal(obstacle_at(observer, 20), "write 10+0");
    assert_int_equal(lockf(number, F_ULOCK, 0), 0);
    assert_string_equal(obstacle_at(observer, 10), "write 10+10");
    assert_fails(set_range(number, F_SETLK, F_WRLCK, 5, -6), EINVAL);
    int reader = open(in_folder("ranges").text, O_RDONLY);
    assert_fails(set_range(reader, F_SETLK, F_WRLCK, 0, 1), EBADF);
    close(reader);
    assert_string_equal(obstacle_at(observer, 10), "none");
}

static int take_flock(int number) { return flock(number, LOCK_EX); }
static int take_lockf(int number) { return lockf(number, F_LOCK, 0); }
static int take_range(int number) { return set_range(number, F_SETLKW, F_WRLCK, 0, 0); }
static int take_own_range(int number) { return set_range(number, F_OFD_SETLKW, F_WRLCK, 0, 0); }
static int (*takers[])(int number) = {take_flock, take_lockf, take_range, take_own_range};

static void hold_for_a_minute(void *taker) {
    int number = open_in_folder("lock");
    assert_int_equal((*(int (**)(int))taker)(number), 0);
    zksim_hold("lock", 1);
    zksim_sleep(60000);
    zksim_release("lock");
    close(number);
    pause();
}

static void a_lock_passes_on_at_a_close_and_at_a_kill(void) {
    const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; i < 4; i++) zksim_spawn(names[i], hold_for_a_minute, zksim_arg());
    zksim_eventually(zksim_holder("lock"), 100);
    zksim_sleep(1000);
    const char *first = zksim_holder("lock");
    zksim_kill(strcmp(first, "a") == 0 ? "b" : "a");
    zksim_kill(first);
    zksim_eventually(zksim_holder("lock"), 100);
    const char *second = zksim_holder("lock");
    zksim_eventually(zksim_holder("lock") && zksim_holder("lock") != second, 60100);
    assert_true(zksim_now() >= 61000);
}

static int process_id;

static void take_two_bytes(void *unused) {
    (void)unused;
    int number = open_in_folder("lock");
    process_id = getpid();
    set_range(number, F_SETLKW, F_WRLCK, 1, 1);
    set_range(number, F_SETLKW, F_WRLCK, 0, 1);
}

static void a_process_learns_who_is_in_its_way_and_of_a_deadlock(void) {
    int number = open_in_folder("lock");
    set_range(number, F_SETLK, F_WRLCK, 0, 1);
    zksim_spawn("a", take_two_bytes, NULL);
    zksim_sleep(100);
    struct flock range = {.l_type = F_RDLCK};
    assert_true(fcntl(number, F_GETLK, &range) == 0 && range.l_pid == process_id);
    assert_fails(lockf(number, F_TEST, 0), EACCES);
    assert_fails(set_range(number, F_SETLKW, F_WRLCK, 1, 1), EDEADLK);
}

static void a_wait_for_a_lock_of_its_own(void) {
    for (int i = 0; i < 2; i++) take_flock(open_in_folder("lock"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        both_ways(flock_belongs_to_an_opening_and_its_duplicates),
        both_ways(ranges_split_join_and_end_with_any_close),
        simulated(a_lock_passes_on_at_a_close_and_at_a_kill, .seeds = 24, .arg = &takers[0], .reuse_process = true),
        simulated(a_lock_passes_on_at_a_close_and_at_a_kill, .seeds = 6, .arg = &takers[1]),
        simulated(a_lock_passes_on_at_a_close_and_at_a_kill, .seeds = 24, .arg = &takers[2], .reuse_process = true),
        simulated(a_lock_passes_on_at_a_close_and_at_a_kill, .seeds = 6, .arg = &takers[3]),
        simulated(a_process_learns_who_is_in_its_way_and_of_a_deadlock, .seeds = 6),
        fails_with(a_wait_for_a_lock_of_its_own, "test/0 waits for a file lock"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
