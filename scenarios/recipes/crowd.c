/* The plot of every chaos scenario. */
#include "crowd.h"

#include <pthread.h>
#include <stdio.h>

enum { PROCESSES = 3, MOST_THREADS = 3, CHAOS_MS = 14000, REAP_INTERVAL_MS = 300 };
enum { BUDGET_REQUESTS = 300, BUDGET_MS = 500 }; /* a hot loop sends three times as many */
#define LONGEST_STAY_MS (2 * SESSION_MS)

static const char *const NAMES[PROCESSES] = {"a", "b", "c"};

static const struct recipe *recipe;
static int64_t pace_ms;    /* of this seed: a quick one has long queues, and a slow one lets the path be reaped */
static int long_stay_odds; /* of this seed: short stays make many handovers, and only a long one outlasts a session */
static bool has_healed;
static int seats_opened;
static struct seat *served[PROCESSES]; /* once all its threads have had their turn in the calm */

bool is_calm(void) { return has_healed; }

bool one_in(int odds) { return zksim_random((uint64_t)odds) == 0; }

static int64_t up_to(int64_t bound) { return (int64_t)zksim_random((uint64_t)bound); }

/* A third are so short that they end among the requests of whatever has just begun. */
static int64_t random_pause_ms(void) { return up_to(one_in(3) ? 6 : pace_ms); }

int64_t random_stay_ms(void) {
    if (is_calm()) return up_to(10);
    if (one_in(long_stay_odds)) return LONGEST_STAY_MS - up_to(SESSION_MS / 2);
    return up_to(one_in(2) ? 5 : 300);
}

int64_t random_timeout_ms(void) {
    if (is_calm() || one_in(3)) return ZKREC_FOREVER;
    return one_in(3) ? 0 : 1 + random_pause_ms();
}

void check_inquiry(const struct seat *seat, zkrec_status status) {
    bool is_cut_off = status == ZKREC_CONNECTION_LOSS || status == ZKREC_SESSION_LOST;
    zksim_check(status == ZKREC_OK || status == ZKREC_NO_LEADER || is_cut_off ||
                    (status == ZKREC_CLOSED && seat->is_closing),
                "asking about the queue: %s", zkrec_status_text(status));
}

static void *work(void *argument) {
    struct seat *seat = argument;
    while (!recipe->use(seat) && !seat->is_closing) zksim_sleep(random_pause_ms());
    return NULL;
}

static void cancel_now_and_then(struct seat *seat) {
    do {
        zksim_sleep(random_pause_ms());
        if (!recipe->cancel || is_calm() || !one_in(3)) continue;
        seat->cancels_begun++;
        recipe->cancel(seat);
        seat->cancels_ended++;
    } while (!is_calm() && !one_in(6));
}

static void free_client(struct seat *seat) {
    zkrec_client_free(seat->client);
    seat->client = NULL;
}

/* Most clients stay for the next seat, since the end of a session would hide its orphans. */
static void dismiss_threads(struct seat *seat, int thread_count) {
    seat->is_closing = true;
    if (one_in(8)) {
        zksim_reached("the client goes first");
        if (one_in(2)) zkrec_client_close(seat->client);
        free_client(seat);
    } else if (thread_count > 0) {
        recipe->close(seat);
    }
}

/* Returns whether the seat has lasted into the calm, and been served there. */
static bool take_seat(struct seat *seat) {
    snprintf(seat->id, sizeof seat->id, "%s%d", zksim_self(), ++seats_opened);
    recipe->open(seat);
    pthread_t threads[MOST_THREADS];
    int thread_count = (int)up_to(MOST_THREADS + 1);
    for (int i = 0; i < thread_count; i++) assert_int_equal(pthread_create(&threads[i], NULL, work, seat), 0);

    cancel_now_and_then(seat);
    bool stays = is_calm();
    if (stays)
        work(seat);
    else
        dismiss_threads(seat, thread_count);
    for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
    return stays;
}

static void take_part(void *report) {
    struct seat seat = {0};
    for (;;) {
        seat = (struct seat){.client = seat.client ? seat.client : start_client((zkrec_client_options){0})};
        if (take_seat(&seat)) break;
        recipe->free(&seat);
        if (one_in(8)) free_client(&seat);
    }
    *(struct seat **)report = &seat;
    for (;;) zksim_sleep(RECOVERY_MS);
}

static void leave(void *seat) {
    recipe->free(seat);
    free_client(seat);
}

void run_crowd(const struct recipe *chosen, unsigned faults) {
    recipe = chosen;
    pace_ms = one_in(4) ? 1000 : 4000;
    long_stay_odds = one_in(2) ? 2 : 16;
    open_ledger((struct rules){recipe->directory, recipe->limit, .is_strict = faults == STRICT_FAULTS});
    zksim_cluster_start(
        &(zksim_cluster_options){.servers = 3, .tick_ms = TICK_MS, .reap_interval_ms = REAP_INTERVAL_MS});
    zksim_budget(NULL, BUDGET_REQUESTS, BUDGET_MS);
    for (int i = 0; i < PROCESSES; i++) zksim_spawn(NAMES[i], take_part, &served[i]);

    zksim_chaos(CHAOS_MS, faults);

    has_healed = true;
    zksim_eventually(served[0] && served[1] && served[2], LONGEST_STAY_MS + RECOVERY_MS);
    zksim_check_no_ephemerals(NULL, CONTESTED, 2 * SESSION_MS);
    for (int i = 0; i < PROCESSES; i++) zksim_call(NAMES[i], leave, served[i]);
}
