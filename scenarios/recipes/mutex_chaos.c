/* The mutex under random faults, shared by threads that wait, try, re-enter and give up. */
#include "holding.h"

static void open_mutex(struct seat *seat) {
    zkrec_mutex *mutex;
    must(zkrec_mutex_new(seat->client, &(zkrec_mutex_options){.path = CONTESTED, .id = seat->id}, &mutex));
    seat->recipe = mutex;
}

static void enter_again(const struct holding *holding) {
    zkrec_mutex *mutex = holding->seat->recipe;
    zkrec_grant *grant;
    zkrec_status status = zkrec_mutex_acquire(mutex, random_timeout_ms(), &grant);
    if (status != ZKREC_OK) {
        zksim_check(status == ZKREC_CONNECTION_LOSS || status == ZKREC_SESSION_LOST || status == ZKREC_NO_NODE ||
                        (status == ZKREC_CLOSED && holding->seat->is_closing),
                    "re-entering: %s", zkrec_status_text(status));
        zksim_reached("re-entry is refused");
        return;
    }
    zksim_check(grant == holding->grant, "re-entry gave another grant");
    must(zkrec_mutex_release(mutex));
    zksim_reached("re-entry");
}

static bool use_mutex(struct seat *seat) {
    struct holding holding = {.seat = seat, .permits = 1};
    struct attempt attempt = begin_attempt(seat);
    bool has_had_its_turn = false;
    if (end_attempt(&attempt, zkrec_mutex_acquire(seat->recipe, attempt.timeout_ms, &holding.grant))) {
        if (one_in(3)) enter_again(&holding);
        has_had_its_turn = is_calm();
        has_had_its_turn &= hold(&holding);
        if (one_in(3)) enter_again(&holding);
        must(zkrec_mutex_release(seat->recipe));
    }
    expect(zkrec_mutex_release(seat->recipe), ZKREC_NOT_HELD);
    return has_had_its_turn;
}

static void cancel_mutex(struct seat *seat) { zkrec_mutex_cancel(seat->recipe); }

static void close_mutex(struct seat *seat) { zkrec_mutex_close(seat->recipe); }

static void free_mutex(struct seat *seat) {
    if (!is_calm() && zkrec_mutex_acquire(seat->recipe, 0, NULL) == ZKREC_OK) zksim_reached("freed while held");
    zkrec_mutex_free(seat->recipe);
}

static const struct recipe MUTEX = {CONTESTED, 1, open_mutex, use_mutex, cancel_mutex, close_mutex, free_mutex};

static void mutex_has_one_holder_despite_network_and_crashes(void) { run_crowd(&MUTEX, STRICT_FAULTS); }

static void mutex_fences_and_recovers_despite_every_fault(void) { run_crowd(&MUTEX, ZKSIM_ALL); }

#define RARE_PATHS HOLDING_PATHS ",re-entry,re-entry is refused,the path is made anew"

int main(void) {
    const struct CMUnitTest tests[] = {
        zksim_test(mutex_has_one_holder_despite_network_and_crashes, .seeds = 200, .must_reach = RARE_PATHS),
        zksim_test(mutex_fences_and_recovers_despite_every_fault, .seeds = 200,
                   .must_reach = RARE_PATHS "," FENCING_PATHS),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
