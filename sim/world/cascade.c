/* A cascade: faults that come in chains, each in the wake of the last, and are aimed at what a process has seldom done.
 *
 * A deep bug needs several faults at once, so its chance is the product of theirs. Ordinary chaos spreads these over
 * many kinds, of which some idle a process for much of the run. A cascade keeps to the few ways in which a request can
 * end for its sender, mostly short ones. After a fault all that a process does is new, so the next one is likely.
 * It ends after a number of faults, since a restart or a new session would mend most damage before the checks. */
#include "sim/world/kind.h"
#include "sim/world/moments.h"
#include "sim/world/triggers.h"

/* In percent, at a first visit. */
enum { WRITE_CHANCE = 80, RECOVERY_CHANCE = 50, READ_CHANCE = 12, NOTIFICATION_CHANCE = 50 };
/* In percent, that a timed fault comes soon after another fault. */
enum { SEQUEL_CHANCE = 40 };
enum { LEAST_FAULTS = 8, MOST_FAULTS = MOST_FAULTS_IN_A_CASCADE, STOPS_EARLY_CHANCE = 40 };

/* Each cascade draws the kinds of one class so many times as often, for the bugs that need several of those. */
enum { FAVOUR = 3 };

enum occasion { AT_A_WRITE, AT_A_READ, AT_A_READ_IN_RECOVERY, AT_A_NOTIFICATION, AT_A_TIME, OCCASION_COUNT };

/* The last has no class, and stands for any kind of the mix. */
static const struct choice {
    unsigned weights[OCCASION_COUNT];
    struct kind kind;
} CHOICES[] = {
    {{10, 8, 30, 0, 0}, {CHAOS_NETWORK, LOSE_REQUEST, VERB_ON, A_PROCESS, NONE, NONE}},
    {{4, 2, 2, 0, 0}, {CHAOS_NETWORK, LOSE_REQUEST, VERB_ON, A_PROCESS, NONE, WITHIN_THE_TIMEOUT}},
    {{10, 0, 0, 0, 0}, {CHAOS_NETWORK, LOSE_REPLY, VERB_ON, A_PROCESS, NONE, NONE}},
    {{4, 0, 0, 1, 0}, {CHAOS_NETWORK, LOSE_REPLY, VERB_ON, A_PROCESS, NONE, WITHIN_THE_TIMEOUT}},
    {{3, 0, 0, 0, 0}, {CHAOS_NETWORK, LOSE_REPLY, VERB_ON, A_PROCESS, NONE, ANY_LENGTH}},
    {{1, 1, 1, 0, 0}, {CHAOS_NETWORK, RESET_AFTER_REPLY, VERB_ON, A_PROCESS, NONE, UNTIL_EXPIRY}},
    {{2, 6, 6, 0, 0}, {CHAOS_NETWORK, OVERTAKE_REQUEST, VERB_ON, A_PROCESS, UNDER_READ_TIMEOUT, NONE}},
    {{0, 2, 2, 0, 0}, {CHAOS_NETWORK, OVERTAKE_REPLY, VERB_ON, A_PROCESS, UNDER_READ_TIMEOUT, NONE}},
    {{0, 0, 0, 10, 0}, {CHAOS_NETWORK, DELAY_REPLY, VERB_ON, A_PROCESS, BRIEF, NONE}},
    {{2, 0, 0, 0, 0}, {CHAOS_CRASHES, AFTER_REPLY, VERB_RESTART, A_PROCESS, NONE, NONE}},
    {{1, 2, 2, 0, 0}, {CHAOS_STALLS, BEFORE_REPLY, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH}},
    {{1, 1, 1, 0, 0}, {CHAOS_EXPIRY, BEFORE_REPLY, VERB_EXPIRE, A_PROCESS, NONE, NONE}},
    {{0, 0, 0, 0, 4}, {CHAOS_NETWORK, NO_ACTION, VERB_DISCONNECT, A_PROCESS, NONE, NONE}},
    {{0, 0, 0, 0, 1}, {CHAOS_NETWORK, NO_ACTION, VERB_REFUSE, A_PROCESS, NONE, WITHIN_THE_TIMEOUT}},
    {{0, 0, 0, 0, 2}, {CHAOS_NETWORK, NO_ACTION, VERB_ISOLATE, A_PROCESS, NONE, ANY_LENGTH}},
    {{0, 0, 0, 0, 5}, {CHAOS_CRASHES, NO_ACTION, VERB_RESTART, A_PROCESS, NONE, NONE}},
    {{0, 0, 0, 0, 2}, {CHAOS_STALLS, NO_ACTION, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH}},
    {{0, 0, 0, 0, 2}, {CHAOS_EXPIRY, NO_ACTION, VERB_EXPIRE, A_PROCESS, NONE, NONE}},
    {{0, 0, 0, 0, 4}, {CHAOS_SERVERS, NO_ACTION, VERB_LAG, A_SERVER, BRIEF, UNTIL_EXPIRY}},
    {{0, 0, 0, 0, 1}, {CHAOS_SERVERS, NO_ACTION, VERB_KILL, A_MAJORITY, NONE, UNTIL_EXPIRY}},
    {{0, 0, 0, 0, 1}, {CHAOS_SERVERS, NO_ACTION, VERB_KILL, A_SERVER, NONE, WITHIN_THE_TIMEOUT}},
    {{0, 0, 0, 0, 2}, {CHAOS_CLOCKS, NO_ACTION, VERB_STEP_CLOCK, A_PROCESS, CLOCK_STEP, NONE}},
    {{3, 3, 3, 1, 3}, {0}},
};

static const struct kind *pick_kind(struct mix *mix, enum occasion occasion, const struct zk_request *request) {
    const struct kind *picked = NULL;
    uint64_t total = 0;
    for (const struct choice *each = CHOICES; each < CHOICES + COUNT(CHOICES); each++) {
        unsigned weight = each->kind.chaos_class & ~mix->classes ? 0 : each->weights[occasion];
        if (each->kind.chaos_class & mix->favoured_class) weight *= FAVOUR;
        total += weight;
        if (weight > 0 && random_below(&mix->random, total) < weight) picked = &each->kind;
    }
    INVARIANT(picked);
    return picked->chaos_class ? picked : mix_pick_kind(mix, request);
}

void cascade_choose(struct mix *mix) {
    static const unsigned classes[] = {CHAOS_NETWORK, CHAOS_NETWORK, CHAOS_NETWORK, CHAOS_CRASHES,
                                       CHAOS_STALLS,  CHAOS_EXPIRY,  CHAOS_SERVERS, CHAOS_CLOCKS};
    mix->favoured_class = RANDOM_PICK(&mix->random, classes);
    bool stops_early = random_percent(&mix->random, STOPS_EARLY_CHANCE);
    mix->faults_left =
        stops_early ? (uint64_t)random_at_any_scale(&mix->random, LEAST_FAULTS, MOST_FAULTS) : MOST_FAULTS;
}

/* ---- At a time ---- */

static int64_t timeout_ms(const struct mix *mix) { return mix_session_timeout_us(mix, NULL) / MILLISECOND_US; }

bool cascade_draw_sequel(struct mix *mix, int64_t *pause_us) {
    if (!random_percent(&mix->random, SEQUEL_CHANCE)) return false;
    *pause_us = random_at_any_scale(&mix->random, 2, timeout_ms(mix) / 2) * MILLISECOND_US;
    return true;
}

int64_t cascade_pause_us(struct mix *mix) {
    int64_t pause_us;
    return cascade_draw_sequel(mix, &pause_us) ? pause_us
                                               : random_between(&mix->random, 1, timeout_ms(mix)) * MILLISECOND_US;
}

const struct kind *cascade_pick_timed(struct mix *mix) { return pick_kind(mix, AT_A_TIME, NULL); }

/* ---- At a message ---- */

static enum occasion occasion_of(const struct node *process, const struct zk_request *request) {
    if (request->op == ZK_NOTIFICATION) return AT_A_NOTIFICATION;
    if (zk_request_is_write(request)) return AT_A_WRITE;
    return process->trail.is_recovering ? AT_A_READ_IN_RECOVERY : AT_A_READ;
}

/* The chance halves whenever the visits quadruple, so a busy program does not use up the faults at once. */
static bool is_hit(struct mix *mix, enum occasion occasion, uint32_t visits) {
    static const unsigned chances[] = {WRITE_CHANCE, READ_CHANCE, RECOVERY_CHANCE, NOTIFICATION_CHANCE};
    uint64_t odds = 1;
    for (; visits >= 4; visits /= 4) odds *= 2;
    return random_one_in(&mix->random, odds) && random_percent(&mix->random, chances[occasion]);
}

const struct kind *cascade_pick_hit(struct mix *mix, const struct node *process, const struct zk_request *request) {
    if (!is_a_programs_step(request)) return NULL;
    enum occasion occasion = occasion_of(process, request);
    if (mix->first_victim ? process != mix->first_victim : !is_hit(mix, occasion, process->trail.visits)) return NULL;
    mix->first_victim = NULL;
    return pick_kind(mix, occasion, request);
}
