/* The latch under random faults: never two leaders, and after healing one leader and no orphan. */
#include "election.h"

enum { CANDIDATES = 4, CHAOS_MS = 60000 };

static const char *const NAMES[CANDIDATES] = {"a", "b", "c", "d"};
static struct candidate *candidates[CANDIDATES]; /* each on the stack of its process's latest life */
static bool is_restless;

static void leave_and_return(struct candidate *self) {
    if (zksim_random(4) == 0) {
        zkrec_client_free(self->client);
        self->client = start_client((zkrec_client_options){0});
    }
    zkrec_latch_free(self->latch);
    stand(self);
}

static void contend(void *seat) {
    struct candidate self = {.name = zksim_self(), .client = start_client((zkrec_client_options){0})};
    *(struct candidate **)seat = &self;
    stand(&self);
    for (;;) {
        /* Half of the stays are so short that they end among the first requests. */
        zksim_sleep((int64_t)zksim_random(zksim_random(2) ? 10 : 2 * SESSION_MS));
        if (is_restless) leave_and_return(&self);
    }
}

static struct candidate *leader(void) {
    for (int i = 0; i < CANDIDATES; i++)
        if (leads(candidates[i])) return candidates[i];
    return NULL;
}

/* An orphan, or a candidate that has lost its way, would stop the line. */
static void check_that_each_leads_in_turn(void) {
    for (int left = CANDIDATES; left > 0; left--) {
        zksim_eventually(leader() != NULL && queue_length() == left, SOON_MS);
        zkrec_latch_close(leader()->latch);
    }
    zksim_eventually(queue_length() == 0, SOON_MS);
}

static void run_election_in_chaos(void) {
    start_ensemble(3);
    for (int i = 0; i < CANDIDATES; i++) zksim_spawn(NAMES[i], contend, &candidates[i]);
    zksim_chaos(CHAOS_MS, ZKSIM_NETWORK | ZKSIM_CRASHES);
    is_restless = false;
    zksim_sleep(RECOVERY_MS);
    check_that_each_leads_in_turn();
}

static void one_leader_in_chaos(void) { run_election_in_chaos(); }

static void one_leader_in_chaos_while_latches_come_and_go(void) {
    is_restless = true;
    run_election_in_chaos();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        zksim_test(one_leader_in_chaos, .seeds = 200),
        zksim_test(one_leader_in_chaos_while_latches_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
