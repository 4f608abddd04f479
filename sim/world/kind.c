/* Makes a fault of a kind, by drawing its victims and its lengths. */
#include "sim/world/kind.h"

#include "sim/world/holders.h"
#include "sim/world/ports.h"

enum { MOST_FURTHER_VICTIMS = 8, LEAST_SKEW_PPM = 1000, MOST_SKEW_PPM = 500 * 1000 };
#define LONGEST_CLOCK_STEP_US (3600 * SECOND_US)

/* ---- Victims ---- */

bool can_be_victim(const struct node *node) {
    return node->server < 0 && node->running && !node->is_spared && strcmp(node->name, SCENARIO_PROCESS) != 0;
}

int count_spared_servers(const struct world *world) {
    int count = 0;
    for (int i = 0; i < world->server_count; i++) count += world->servers[i]->is_spared;
    return count;
}

static void name(struct buffer *list, const struct node *node) {
    buffer_printf(list, "%s%s", list->size ? "," : "", node->name);
}

/* Faults do not pile up on one node, where the undoing of one would cut another short. */
static bool is_healthy(const struct node *node) {
    return node->running && !node->paused && node->cuts == NULL && node->lag_us == 0;
}

/* Half the time it is one that holds something, since that is where handovers start. */
static struct node *pick_process(struct mix *mix) {
    struct node *picked = holders_first(mix->world, NULL);
    if (picked && can_be_victim(picked) && is_healthy(picked) && random_one_in(&mix->random, 2)) return picked;
    uint64_t seen = 0; /* reservoir sampling: the nth takes the place with odds of one in n */
    picked = NULL;
    FOR_EACH_NODE(node, mix->world)
        if (can_be_victim(node) && is_healthy(node) && random_one_in(&mix->random, ++seen)) picked = node;
    return picked;
}

static struct node *pick_server(struct mix *mix) {
    const struct world *world = mix->world;
    int leader = zk_ensemble_leader(world->ensemble);
    bool takes_leader = leader >= 0 && random_one_in(&mix->random, 3);
    int64_t index = takes_leader ? leader : random_between(&mix->random, 0, world->server_count - 1);
    for (int tries = 1; tries < world->server_count && world->servers[index]->is_spared; tries++)
        index = (index + 1) % world->server_count;
    return world->servers[index];
}

struct node *kind_pick_victim(const struct kind *kind, struct mix *mix) {
    return kind_hits_servers(kind) ? pick_server(mix) : pick_process(mix);
}

static bool can_talk(const struct node *process, const struct node *other) {
    for (const struct stream_end *end = process->ends; end; end = end->next)
        if (end->peer->node == other) return true;
    return node_listens(process) || node_listens(other);
}

/* A process that is cut off from its peers but not from ZooKeeper is a case of its own. */
static void name_servers_of(struct mix *mix, const struct node *process, struct buffer *list) {
    FOR_EACH_NODE(other, mix->world)
        if (other != process && can_be_victim(other) && can_talk(process, other) && random_one_in(&mix->random, 2))
            name(list, other);
    if (list->size > 0 && random_one_in(&mix->random, 2)) return;
    bool all = random_one_in(&mix->random, 2);
    for (int i = 0; i < mix->world->server_count; i++) {
        const struct node *server = mix->world->servers[i];
        const struct stream_end *end = process->ends;
        while (end && end->peer->node != server) end = end->next;
        if (all || end || random_one_in(&mix->random, 3)) name(list, server);
    }
}

/* Fills the mix's `nodes`, and for a verb with two sides its `others`. */
static void name_victims(struct mix *mix, enum victim victim, struct node *first) {
    const struct world *world = mix->world;
    buffer_truncate(&mix->nodes, 0);
    buffer_truncate(&mix->others, 0);
    name(victim == SERVERS_FROM_PROCESS ? &mix->others : &mix->nodes, first);
    if (victim == PROCESS_FROM_SERVERS) name_servers_of(mix, first, &mix->others);
    if (victim == SERVERS_FROM_PROCESS) name_servers_of(mix, first, &mix->nodes);
    int wanted = victim == A_MAJORITY ? world->cluster.voters / 2 : MOST_FURTHER_VICTIMS;
    FOR_EACH_NODE(node, world) {
        if (node == first) continue;
        if (victim == SERVER_FROM_SERVERS && node->server >= 0) name(&mix->others, node);
        bool joins = victim == A_MAJORITY ? node->server >= 0 && node->running && !node->is_spared
                                          : victim == SOME_PROCESSES && can_be_victim(node) && is_healthy(node) &&
                                                !random_one_in(&mix->random, 4);
        if (joins && wanted-- > 0) name(&mix->nodes, node);
    }
}

/* ---- Lengths ---- */

/* The server rounds a session's deadline up to a tick, and a follower's news of its client comes late too. */
static int64_t surely_expired_us(const struct mix *mix, int64_t timeout_us) {
    return timeout_us + 2 * mix->world->cluster.tick_us;
}

/* Lengths cluster where behaviour changes: where the client gives up on its connection, and where its session ends. */
static int64_t any_length_us(struct mix *mix, int64_t timeout_us) {
    enum { OFF_LENGTH_ODDS = 8 }; /* against keeping one that the mix has off */
    struct random *random = &mix->random;
    int64_t expired_us = surely_expired_us(mix, timeout_us);
    enum length length;
    do {
        length = (enum length)random_below(random, LENGTH_COUNT);
    } while ((mix->lengths & 1U << length) == 0 && !random_one_in(random, OFF_LENGTH_ODDS));
    switch (length) {
    case INSTANT: return random_at_any_scale(random, MILLISECOND_US, timeout_us / 16);
    case SHORT: return random_between(random, timeout_us / 16, timeout_us / 2);
    case AROUND_TWO_THIRDS: return random_between(random, timeout_us * 3 / 5, timeout_us * 3 / 4);
    case AROUND_THE_TIMEOUT: return random_between(random, timeout_us * 9 / 10, expired_us);
    case PAST_EXPIRY: return random_between(random, expired_us, expired_us + timeout_us / 2);
    default: return random_between(random, 2 * timeout_us, 3 * timeout_us);
    }
}

/* Replay files are easier to read and edit in whole milliseconds. */
static int64_t rounded_us(int64_t us) { return us < MILLISECOND_US ? MILLISECOND_US : us - us % MILLISECOND_US; }

static int64_t draw_extent(struct mix *mix, enum extent extent, int64_t timeout_us) {
    struct random *random = &mix->random;
    int64_t sign = (extent == CLOCK_STEP || extent == CLOCK_SKEW) && random_one_in(random, 2) ? -1 : 1;
    switch (extent) {
    case BRIEF: return rounded_us(random_at_any_scale(random, MILLISECOND_US, timeout_us / 6));
    case UNDER_READ_TIMEOUT: return rounded_us(timeout_us * 3 / 5);
    case WITHIN_THE_TIMEOUT: return rounded_us(random_at_any_scale(random, timeout_us / 16, timeout_us));
    case ANY_LENGTH: return rounded_us(any_length_us(mix, timeout_us));
    case UNTIL_EXPIRY: return rounded_us(surely_expired_us(mix, timeout_us));
    case CLOCK_STEP: return sign * rounded_us(random_at_any_scale(random, MILLISECOND_US, LONGEST_CLOCK_STEP_US));
    case CLOCK_SKEW: return sign * random_at_any_scale(random, LEAST_SKEW_PPM, MOST_SKEW_PPM);
    default: return 0;
    }
}

bool kind_draw(const struct kind *kind, struct mix *mix, struct node *victim, struct command *fault) {
    if (victim == NULL || victim->is_spared || !is_healthy(victim)) return false;
    bool mends_nothing = kind_only_reorders(kind) && kind->action != NO_ACTION;
    if (mix->faults_left == 0 && !(mix->manner == CASCADE && mends_nothing)) return false;
    if (kind->victim == THE_ENSEMBLE && count_spared_servers(mix->world) > 0) return false;
    if (!kind_only_reorders(kind)) mix->faults_left--;
    name_victims(mix, kind->victim, victim);
    int64_t timeout_us = mix_session_timeout_us(mix, victim);
    *fault = (struct command){.verb = kind->verb, .nodes = buffer_text(&mix->nodes)};
    fault->amount = draw_extent(mix, kind->amount, timeout_us);
    fault->for_us = draw_extent(mix, kind->length, timeout_us);
    fault->error = kind->amount == THROTTLED ? ZK_THROTTLED : kind->amount == OVER_QUOTA ? ZK_QUOTA_EXCEEDED : ZK_OK;
    if (kind->victim == THE_ENSEMBLE) fault->nodes = NULL;
    if (kind->verb != VERB_PARTITION && kind->verb != VERB_BLOCK && kind->verb != VERB_FORGET) return true;
    fault->others = buffer_text(&mix->others);
    return mix->nodes.size > 0 && mix->others.size > 0;
}
