/* The kinds of fault that chaos knows, and how a seed weighs them.
 *
 * Here and in kind.c and aim.c, the order of the draws is part of what a seed means. */
#include "sim/world/mix.h"

#include "sim/world/kind.h"
#include "sim/world/triggers.h"

static const struct kind KINDS[] = {
    {CHAOS_NETWORK, NO_ACTION, VERB_ISOLATE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, NO_ACTION, VERB_REFUSE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, NO_ACTION, VERB_REFUSE, SOME_PROCESSES, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, NO_ACTION, VERB_PARTITION, PROCESS_FROM_SERVERS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, NO_ACTION, VERB_DISCONNECT, A_PROCESS, NONE, NONE},
    {CHAOS_NETWORK, NO_ACTION, VERB_DISCONNECT, SOME_PROCESSES, NONE, NONE},
    {CHAOS_NETWORK, NO_ACTION, VERB_SLOW, A_PROCESS, BRIEF, ANY_LENGTH},
    {CHAOS_NETWORK, LOSE_REQUEST, VERB_ON, A_PROCESS, NONE, NONE},
    {CHAOS_NETWORK, LOSE_REQUEST, VERB_ON, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, LOSE_REPLY, VERB_ON, A_PROCESS, NONE, NONE},
    {CHAOS_NETWORK, LOSE_REPLY, VERB_ON, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, RESET_AFTER_REPLY, VERB_ON, A_PROCESS, NONE, NONE},
    {CHAOS_NETWORK, RESET_AFTER_REPLY, VERB_ON, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, DELAY_REQUEST, VERB_ON, A_PROCESS, BRIEF, NONE},
    {CHAOS_NETWORK, DELAY_REPLY, VERB_ON, A_PROCESS, BRIEF, NONE},
    {CHAOS_NETWORK, OVERTAKE_REQUEST, VERB_ON, A_PROCESS, UNDER_READ_TIMEOUT, NONE},
    {CHAOS_NETWORK, OVERTAKE_REPLY, VERB_ON, A_PROCESS, UNDER_READ_TIMEOUT, NONE},
    {CHAOS_NETWORK, BEFORE_REPLY, VERB_ISOLATE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_NETWORK, AFTER_REPLY, VERB_ISOLATE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_CRASHES, NO_ACTION, VERB_KILL, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_CRASHES, NO_ACTION, VERB_RESTART, A_PROCESS, NONE, NONE},
    {CHAOS_CRASHES, NO_ACTION, VERB_RESTART, SOME_PROCESSES, NONE, NONE},
    {CHAOS_CRASHES, BEFORE_REPLY, VERB_KILL, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_CRASHES, AFTER_REPLY, VERB_RESTART, A_PROCESS, NONE, NONE},
    {CHAOS_SERVERS, NO_ACTION, VERB_KILL, A_SERVER, NONE, ANY_LENGTH},
    {CHAOS_SERVERS, NO_ACTION, VERB_KILL, A_MAJORITY, NONE, ANY_LENGTH},
    {CHAOS_SERVERS, NO_ACTION, VERB_ISOLATE, A_SERVER, NONE, ANY_LENGTH},
    {CHAOS_SERVERS, NO_ACTION, VERB_PARTITION, SERVER_FROM_SERVERS, NONE, ANY_LENGTH},
    {CHAOS_SERVERS, NO_ACTION, VERB_LAG, A_SERVER, ANY_LENGTH, ANY_LENGTH},
    {CHAOS_SERVERS, BEFORE_REQUEST, VERB_PARTITION, SERVER_FROM_SERVERS, NONE, ANY_LENGTH},
    {CHAOS_SERVERS, BEFORE_REQUEST, VERB_LAG, A_SERVER, ANY_LENGTH, ANY_LENGTH},
    {CHAOS_STALLS, NO_ACTION, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_STALLS, NO_ACTION, VERB_BLOCK, PROCESS_FROM_SERVERS, NONE, ANY_LENGTH},
    {CHAOS_STALLS, NO_ACTION, VERB_BLOCK, SERVERS_FROM_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_STALLS, BEFORE_REPLY, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_STALLS, AFTER_REPLY, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH},
    {CHAOS_STALLS, DELAY_REQUEST, VERB_ON, A_PROCESS, ANY_LENGTH, NONE},
    {CHAOS_STALLS, DELAY_REPLY, VERB_ON, A_PROCESS, ANY_LENGTH, NONE},
    {CHAOS_EXPIRY, NO_ACTION, VERB_EXPIRE, A_PROCESS, NONE, NONE},
    {CHAOS_EXPIRY, NO_ACTION, VERB_EXPIRE, SOME_PROCESSES, NONE, NONE},
    {CHAOS_EXPIRY, BEFORE_REQUEST, VERB_EXPIRE, A_PROCESS, NONE, NONE},
    {CHAOS_EXPIRY, BEFORE_REPLY, VERB_EXPIRE, A_PROCESS, NONE, NONE},
    {CHAOS_CLOCKS, NO_ACTION, VERB_STEP_CLOCK, A_PROCESS, CLOCK_STEP, NONE},
    {CHAOS_CLOCKS, NO_ACTION, VERB_SKEW_CLOCK, A_PROCESS, CLOCK_SKEW, ANY_LENGTH},
    {CHAOS_DISASTERS, NO_ACTION, VERB_WIPE, THE_ENSEMBLE, NONE, NONE},
    {CHAOS_DISASTERS, NO_ACTION, VERB_BACKUP, THE_ENSEMBLE, NONE, NONE},
    {CHAOS_DISASTERS, NO_ACTION, VERB_RESTORE, THE_ENSEMBLE, NONE, NONE},
    {CHAOS_DISASTERS, NO_ACTION, VERB_MOVE, A_SERVER, NONE, NONE},
    {CHAOS_DISASTERS, NO_ACTION, VERB_UNRESOLVE, A_SERVER, NONE, ANY_LENGTH},
    {CHAOS_DISASTERS, NO_ACTION, VERB_FORGET, PROCESS_FROM_SERVERS, NONE, NONE},
    {CHAOS_DISASTERS, NO_ACTION, VERB_FORGET, SERVERS_FROM_PROCESS, NONE, NONE},
    {CHAOS_DISASTERS, BEFORE_REPLY, VERB_FORGET, SERVERS_FROM_PROCESS, NONE, NONE},
    {CHAOS_DISASTERS, FAIL_REQUEST, VERB_ON, A_PROCESS, THROTTLED, NONE},
    {CHAOS_DISASTERS, FAIL_REQUEST, VERB_ON, A_PROCESS, OVER_QUOTA, NONE},
};
_Static_assert(COUNT(KINDS) <= MOST_KINDS, "each kind needs a weight");

enum weight { OFF = 0, LIGHT = 1, MEDIUM = 2, HEAVY = 4 };

/* One seed in so many does each of these. */
enum { ONLY_REORDERS_ODDS = 6, STOPS_EARLY_ODDS = 3, LOSES_RETRIES_ODDS = 3, TARGETS_GRANTS_ODDS = 2 };
enum { LEAST_FAULTS_BEFORE_A_STOP = 2, MOST_FAULTS_BEFORE_A_STOP = 16 };

/* ---- Choosing a mix ---- */

/* Half of the kinds are off, but never all that come at a time: a quiet program would then meet no fault. */
static void choose_weights(struct mix *mix) {
    static const unsigned weights[] = {OFF, OFF, OFF, LIGHT, LIGHT, HEAVY};
    for (unsigned timed = 0; timed == 0;) {
        for (size_t i = 0; i < COUNT(KINDS); i++) {
            mix->weights[i] = KINDS[i].chaos_class & mix->classes ? RANDOM_PICK(&mix->random, weights) : OFF;
            timed += KINDS[i].action == NO_ACTION ? mix->weights[i] : 0;
        }
    }
}

bool mix_choose(struct mix *mix, unsigned classes) {
    static const unsigned gaps[] = {1, 4, 8, 24, 80};
    struct random *random = &mix->random;
    bool has_process = false;
    FOR_EACH_NODE(node, mix->world) has_process |= can_be_victim(node);
    if (!has_process) classes &= CHAOS_SERVERS;
    if (mix->world->ensemble == NULL) classes &= ~(unsigned)(CHAOS_SERVERS | CHAOS_EXPIRY | CHAOS_DISASTERS);
    if (count_spared_servers(mix->world) == mix->world->server_count) classes &= ~(unsigned)CHAOS_SERVERS;
    if (classes == 0) return false;

    mix->classes = classes;
    if (mix->manner == RACING && !(classes & CHAOS_NETWORK)) mix->manner = CASCADE;
    choose_weights(mix);
    /* Now and then only the order of messages is upset: a broken connection makes a client look at everything
     * afresh, which hides that it had missed something. */
    mix->only_reorders = mix->manner != CASCADE && classes & CHAOS_NETWORK &&
                         (mix->manner == RACING || random_one_in(random, ONLY_REORDERS_ODDS));
    for (size_t i = 0; mix->only_reorders && i < COUNT(KINDS); i++)
        mix->weights[i] = KINDS[i].amount == UNDER_READ_TIMEOUT ? HEAVY : KINDS[i].amount == BRIEF ? LIGHT : OFF;
    /* For the same reason some seeds stop early, and leave the damage in place for the checks. */
    mix->faults_left = UINT64_MAX;
    if (random_one_in(random, STOPS_EARLY_ODDS))
        mix->faults_left = (uint64_t)random_at_any_scale(random, LEAST_FAULTS_BEFORE_A_STOP, MOST_FAULTS_BEFORE_A_STOP);
    mix->loses_retries = random_one_in(random, LOSES_RETRIES_ODDS);
    mix->last_loss.kind = NULL;
    mix->first_victim = NULL;
    mix->targets_grants = !mix->only_reorders && random_one_in(random, TARGETS_GRANTS_ODDS);
    mix->lengths = (unsigned)random_between(random, 1, (1 << LENGTH_COUNT) - 1);
    mix->mean_gap_eighths = RANDOM_PICK(random, gaps);
    aim_choose_odds(mix);
    if (mix->manner == CASCADE) cascade_choose(mix);
    return true;
}

void mix_free(struct mix *mix) {
    buffer_free(&mix->nodes);
    buffer_free(&mix->others);
}

/* ---- Drawing from it ---- */

int64_t mix_session_timeout_us(const struct mix *mix, const struct node *node) {
    if (node && node->session_timeout_us > 0) return node->session_timeout_us;
    FOR_EACH_NODE(other, mix->world)
        if (other->session_timeout_us > 0) return other->session_timeout_us;
    return 4 * SECOND_US;
}

/* Some faults come in bursts, so that the second finds the recovery from the first under way. */
int64_t mix_pause_us(struct mix *mix) {
    enum { BURST_ODDS = 4 };
    if (mix->manner == CASCADE) return cascade_pause_us(mix);
    int64_t mean_ms = mix_session_timeout_us(mix, NULL) / MILLISECOND_US * mix->mean_gap_eighths / 8;
    bool in_a_burst = random_one_in(&mix->random, BURST_ODDS);
    int64_t pause_ms =
        in_a_burst ? random_at_any_scale(&mix->random, 1, mean_ms / 4) : random_between(&mix->random, 1, 2 * mean_ms);
    return pause_ms * MILLISECOND_US;
}

/* Request.isThrottlable, less what never enters the pipeline; and where PrepRequestProcessor checks a quota.
 * A throttled multi would abort the C client's zoo_multi, which no code that calls it can help. */
static bool can_get_error(const struct kind *kind, int32_t op) {
    if (kind->amount == OVER_QUOTA) return op == ZK_SET_DATA || strcmp(zk_op_family(op), zk_op_name(ZK_CREATE)) == 0;
    return op != ZK_MULTI && op != ZK_PING && op != ZK_CLOSE_SESSION && op != ZK_CONNECT && op != ZK_AUTH &&
           op != ZK_SASL;
}

static unsigned weight_for(const struct mix *mix, size_t index, const struct zk_request *request) {
    const struct kind *kind = &KINDS[index];
    if ((kind->action != NO_ACTION) != (request != NULL)) return OFF;
    if (request && request->op == ZK_NOTIFICATION && acts_on_request(kind->action)) return OFF;
    if (request && kind->action == FAIL_REQUEST && !can_get_error(kind, request->op)) return OFF;
    /* A write whose outcome is unknown is the classic hazard, so in every mix that breaks connections at all, a write
     * may lose its request or its reply. */
    bool leaves_in_doubt =
        request && zk_request_is_write(request) && mix->classes & CHAOS_NETWORK && !mix->only_reorders;
    if (leaves_in_doubt && kind->action == LOSE_REPLY) return mix->weights[index] + HEAVY;
    if (leaves_in_doubt && kind->action == LOSE_REQUEST) return mix->weights[index] + MEDIUM;
    return mix->weights[index];
}

/* Weighted reservoir sampling: each kind takes the place with its share of the weight so far. */
const struct kind *mix_pick_kind(struct mix *mix, const struct zk_request *request) {
    const struct kind *picked = NULL;
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        unsigned weight = weight_for(mix, i, request);
        total += weight;
        if (weight > 0 && random_below(&mix->random, total) < weight) picked = &KINDS[i];
    }
    return picked;
}

bool mix_draw_timed(struct mix *mix, struct command *fault) {
    if (mix->manner == RACING) return false;
    const struct kind *kind = mix->manner == CASCADE ? cascade_pick_timed(mix) : mix_pick_kind(mix, NULL);
    return kind && kind_draw(kind, mix, kind_pick_victim(kind, mix), fault);
}
