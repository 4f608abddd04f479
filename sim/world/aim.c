/* Decides which messages and which changes on disk chaos hits, and with what kind of fault.
 *
 * The windows that matter are a round trip wide, and a fault at a random time seldom falls into one. So each message
 * is a chance for a fault, by the first of three rules that applies: it may grant a resource; it retries a request that
 * was lost; or it is sampled. */
#include "sim/world/holders.h"
#include "sim/world/kind.h"

/* ---- Sampling ---- */

/* How many times less often than other messages these are hit. */
enum { CONNECT_RARITY = 2, DISK_RARITY = 4, SPARED_OP_RARITY = 8, PING_RARITY = 16 };
enum { SPARED_OP_ODDS = 4 }; /* a mix all but spares one operation in so many, so that the program gets past it */

/* A sampler's count of recent messages is in fixed point, and halves at each half-life. */
enum { ONE_MESSAGE = 1024, FEW_MESSAGES = 4 * ONE_MESSAGE, HALF_LIFE_US = 2 * 1000 * 1000 };

void aim_choose_odds(struct mix *mix) {
    static const unsigned base_odds[] = {2, 3, 5, 10};
    unsigned base = RANDOM_PICK(&mix->random, base_odds);
    mix->disk_sampler = (struct sampler){.odds = base * DISK_RARITY};
    enum zk_op op;
    for (unsigned i = 0; zk_op_at(i, &op); i++) {
        INVARIANT(i < MOST_OPS);
        unsigned odds = base * (op == ZK_PING ? PING_RARITY : op == ZK_CONNECT ? CONNECT_RARITY : 1);
        if (random_one_in(&mix->random, SPARED_OP_ODDS)) odds *= SPARED_OP_RARITY;
        mix->samplers[i] = (struct sampler){.odds = odds};
    }
}

/* One in `odds` while such messages are few. Beyond that the chance falls as their number grows, so a rare request is
 * as likely to be hit as all the frequent ones of a few seconds together. */
static bool is_sampled(struct mix *mix, struct sampler *sampler, uint64_t odds) {
    int64_t halvings = (mix->world->now_us - sampler->halved_us) / HALF_LIFE_US;
    sampler->halved_us += halvings * HALF_LIFE_US;
    sampler->recent = (halvings < 64 ? sampler->recent >> halvings : 0) + ONE_MESSAGE;
    uint64_t crowd = sampler->recent > FEW_MESSAGES ? sampler->recent : FEW_MESSAGES;
    return random_below(&mix->random, odds * crowd) < FEW_MESSAGES;
}

static const struct kind *if_in_mix(const struct mix *mix, const struct kind *kind) {
    return kind->chaos_class & mix->classes ? kind : NULL;
}

/* ---- Grants ----
 *
 * Chaos knows no recipe, so it learns what a grant looks like: the last two operations of a process before it took a
 * share, such as a create and then a listing. */

void aim_note_hold(struct mix *mix, const struct node *process) {
    mix->granting_ops[process->recent_ops[1]] |= 1U << process->recent_ops[0];
}

/* While a resource is held, such a reply most likely says to wait. */
static bool may_grant(const struct mix *mix, unsigned earlier_op_index, unsigned op_index) {
    return mix->granting_ops[earlier_op_index] & 1U << op_index && holders_first(mix->world, NULL) == NULL;
}

/* The process acts on the reply, and loses its session behind it. */
static const struct kind *pick_stale_grant(struct mix *mix) {
    static const struct kind kinds[] = {
        {CHAOS_NETWORK, RESET_AFTER_REPLY, VERB_ON, A_PROCESS, NONE, UNTIL_EXPIRY}, /* twice, for its weight */
        {CHAOS_NETWORK, RESET_AFTER_REPLY, VERB_ON, A_PROCESS, NONE, UNTIL_EXPIRY},
        {CHAOS_NETWORK, AFTER_REPLY, VERB_ISOLATE, A_PROCESS, NONE, UNTIL_EXPIRY},
        {CHAOS_STALLS, AFTER_REPLY, VERB_PAUSE, A_PROCESS, NONE, UNTIL_EXPIRY},
        {CHAOS_EXPIRY, AFTER_REPLY, VERB_EXPIRE, A_PROCESS, NONE, NONE},
    };
    return if_in_mix(mix, &RANDOM_PICK(&mix->random, kinds));
}

/* ---- Retries ---- */

/* Losing the retry as well is the way to the code that runs when retries are used up. */
static const struct kind *pick_repeated_loss(struct mix *mix, const struct node *process, unsigned op_index) {
    enum { LETS_THROUGH_ODDS = 5 };
    struct loss *last = &mix->last_loss;
    if (last->kind == NULL || last->process != process || last->op_index != op_index) return NULL;
    if (random_one_in(&mix->random, LETS_THROUGH_ODDS)) last->kind = NULL;
    return last->kind;
}

/* Without an outage behind it, so that the retry comes at once. */
static bool is_a_bare_loss(const struct kind *kind) {
    return (kind->action == LOSE_REQUEST || kind->action == LOSE_REPLY) && kind->length == NONE;
}

/* ---- Messages ---- */

static bool find_op_index(enum zk_op wanted, unsigned *index) {
    enum zk_op op;
    for (*index = 0; zk_op_at(*index, &op); ++*index)
        if (op == wanted) return true;
    return false;
}

static const struct kind *pick_kind_for(struct mix *mix, struct node *process, const struct zk_request *request) {
    static const struct kind overtaken = {CHAOS_NETWORK, OVERTAKE_REQUEST,   VERB_ON,
                                          A_PROCESS,     UNDER_READ_TIMEOUT, NONE};
    unsigned op_index, earlier_op_index = process->recent_ops[0];
    if (!find_op_index(request->op, &op_index)) return NULL;
    bool is_ping = request->op == ZK_PING; /* the client library's own, so no step of the program */
    if (!is_ping) {
        process->recent_ops[1] = earlier_op_index;
        process->recent_ops[0] = op_index;
    }

    if (mix->manner == CASCADE) return cascade_pick_hit(mix, process, request);
    if (mix->manner == RACING) return request->watch ? if_in_mix(mix, &overtaken) : NULL;
    const struct kind *kind = NULL;
    if (mix->targets_grants && may_grant(mix, earlier_op_index, op_index)) kind = pick_stale_grant(mix);
    if (kind == NULL) kind = pick_repeated_loss(mix, process, op_index);
    if (kind) return kind;

    /* A mix that only reorders is after a write that slips past a watch, so it takes every chance of one. */
    struct sampler *sampler = &mix->samplers[op_index];
    if (!is_sampled(mix, sampler, mix->only_reorders && request->watch ? 1 : sampler->odds)) return NULL;
    kind = mix_pick_kind(mix, request);
    if (kind && mix->loses_retries && is_a_bare_loss(kind) && !is_ping)
        mix->last_loss = (struct loss){kind, process, op_index};
    return kind;
}

bool aim_draw_at_message(struct mix *mix, const struct stream *stream, const struct zk_request *request,
                         struct command *fault) {
    struct node *process = stream->client.node;
    const struct kind *kind = can_be_victim(process) ? pick_kind_for(mix, process, request) : NULL;
    if (kind == NULL || !kind_draw(kind, mix, kind_hits_servers(kind) ? stream->server.node : process, &mix->then))
        return false;
    /* Either the action is the whole fault, or it only says when the kind's verb is due. */
    *fault = kind->verb == VERB_ON ? mix->then : (struct command){.verb = VERB_ON, .then = &mix->then};
    fault->nodes = process->name;
    fault->action = kind->action;
    return true;
}

/* ---- Changes on disk ---- */

bool aim_samples_disk(struct mix *mix, const struct node *process) {
    return mix->classes & (CHAOS_CRASHES | CHAOS_STALLS) && !mix->only_reorders && can_be_victim(process) &&
           is_sampled(mix, &mix->disk_sampler, mix->disk_sampler.odds);
}

bool aim_draw_at_disk(struct mix *mix, struct node *process, struct command *fault) {
    static const struct kind kinds[] = {
        {CHAOS_CRASHES, NO_ACTION, VERB_RESTART, A_PROCESS, NONE, NONE},
        {CHAOS_CRASHES, NO_ACTION, VERB_KILL, A_PROCESS, NONE, ANY_LENGTH},
        {CHAOS_STALLS, NO_ACTION, VERB_PAUSE, A_PROCESS, NONE, ANY_LENGTH},
    };
    const struct kind *kind = if_in_mix(mix, &RANDOM_PICK(&mix->random, kinds));
    return kind && kind_draw(kind, mix, process, fault);
}
