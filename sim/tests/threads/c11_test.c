/* threads.h, in a fortified build. */
#include <setjmp.h>
#include <threads.h>

#include "sim/tests/threads/claims.h"

enum { THREAD_COUNT = 4 };

static void in_threads(thrd_start_t body) {
    thrd_t threads[THREAD_COUNT];
    int numbers[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        numbers[i] = -1 - i;
        assert(thrd_create(&threads[i], body, &numbers[i]) == thrd_success);
    }
    for (int i = 0, status; i < THREAD_COUNT; i++)
        assert(thrd_join(threads[i], &status) == thrd_success && status == numbers[i]);
}

static mtx_t mutex;
static cnd_t changed;
static int count;

static int count_and_meet(void *number) {
    assert(mtx_lock(&mutex) == thrd_success);
    int seen = count;
    thrd_yield();
    count = seen + 1;
    if (count == THREAD_COUNT) cnd_broadcast(&changed);
    while (count < THREAD_COUNT) cnd_wait(&changed, &mutex);
    assert(mtx_unlock(&mutex) == thrd_success);
    thrd_exit(*(int *)number);
}

static void threads_exclude_each_other_and_meet(void) {
    mtx_init(&mutex, mtx_plain);
    cnd_init(&changed);
    in_threads(count_and_meet);
    cnd_destroy(&changed);
    mtx_destroy(&mutex);
}

static int tell_own_id(void *id) {
    mtx_lock(&mutex);
    *(thrd_t *)id = thrd_current();
    cnd_signal(&changed);
    return mtx_unlock(&mutex);
}

static void a_detached_thread_knows_its_id(void) {
    thrd_t given, told = thrd_current();
    mtx_init(&mutex, mtx_plain | mtx_recursive);
    cnd_init(&changed);
    assert(mtx_lock(&mutex) == thrd_success && mtx_trylock(&mutex) == thrd_success);
    mtx_unlock(&mutex);
    thrd_create(&given, tell_own_id, &told);
    assert(thrd_detach(given) == thrd_success);
    while (thrd_equal(told, thrd_current())) cnd_wait(&changed, &mutex);
    assert(thrd_equal(told, given));
}

static struct timespec in_a_minute(void) {
    struct timespec time;
    assert(timespec_get(&time, TIME_UTC) == TIME_UTC);
    time.tv_sec += 60;
    return time;
}

static void waits_take_virtual_time(void) {
    mtx_init(&mutex, mtx_timed);
    cnd_init(&changed);
    mtx_lock(&mutex);
    assert(mtx_trylock(&mutex) == thrd_busy);
    struct timespec end = in_a_minute();
    assert(mtx_timedlock(&mutex, &end) == thrd_timedout && zksim_now() / 1000 == 60);
    end = in_a_minute();
    int status = thrd_success;
    while (status == thrd_success) status = cnd_timedwait(&changed, &mutex, &end);
    assert(status == thrd_timedout && zksim_now() / 1000 == 120);
    assert(thrd_sleep(&(struct timespec){.tv_sec = 60}, NULL) == 0 && zksim_now() / 1000 == 180);
    assert(thrd_sleep(&(struct timespec){.tv_nsec = -1}, NULL) == -2);
}

static once_flag once = ONCE_FLAG_INIT;
static tss_t key;
static _Atomic int initialised, destroyed;
static thread_local int own;

static void destroy(void *value) { destroyed += value != NULL; }

static void initialise(void) {
    thrd_yield();
    initialised++;
    assert(tss_create(&key, destroy) == thrd_success);
}

static int keep_own_state(void *number) {
    call_once(&once, initialise);
    assert(tss_get(key) == NULL && tss_set(key, number) == thrd_success);
    own = *(int *)number;
    thrd_yield();
    assert(tss_get(key) == number);
    return own;
}

static void each_thread_has_its_own_storage(void) {
    in_threads(keep_own_state);
    assert(initialised == 1 && destroyed == THREAD_COUNT);
    tss_delete(key);
}

__attribute__((noinline)) static void jump_after_a_switch(jmp_buf target) {
    thrd_yield();
    longjmp(target, 1);
}

static int jump(void *number) {
    jmp_buf target;
    if (setjmp(target)) return *(int *)number;
    jump_after_a_switch(target);
    return 0;
}

static void a_checked_jump_stays_on_its_own_stack(void) { in_threads(jump); }

static void uses_a_destroyed_mutex(void) {
    mtx_init(&mutex, mtx_plain);
    mtx_destroy(&mutex);
    mtx_lock(&mutex);
}

int main(void) {
    const struct claim claims[] = {
        as_on_glibc(threads_exclude_each_other_and_meet),
        as_on_glibc(a_detached_thread_knows_its_id),
        only_simulated(waits_take_virtual_time),
        as_on_glibc(each_thread_has_its_own_storage),
        as_on_glibc(a_checked_jump_stays_on_its_own_stack),
        must_fail(uses_a_destroyed_mutex, "test/0 uses a mutex that has been destroyed"),
    };
    return RUN_CLAIMS(claims);
}
