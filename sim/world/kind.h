/* A kind of fault that chaos knows: a verb, with rules in place of its victims and its lengths. */
#ifndef SIM_WORLD_KIND_H
#define SIM_WORLD_KIND_H

#include "sim/world/mix.h"

enum victim {
    A_PROCESS,
    SOME_PROCESSES,
    PROCESS_FROM_SERVERS, /* some of them, its own first; or processes that it can talk to */
    SERVERS_FROM_PROCESS,
    A_SERVER,
    SERVER_FROM_SERVERS,
    A_MAJORITY,
    THE_ENSEMBLE,
};

/* How much, or for how long. The timeout is that of the victim's session. */
enum extent {
    NONE,
    BRIEF,              /* up to a sixth of the timeout */
    UNDER_READ_TIMEOUT, /* just short of the two thirds after which a client gives up on a silent connection */
    WITHIN_THE_TIMEOUT, /* from a sixteenth of it */
    ANY_LENGTH,         /* one of the mix's lengths */
    UNTIL_EXPIRY,
    CLOCK_STEP, /* either way */
    CLOCK_SKEW, /* either way, in parts per million */
    THROTTLED,  /* these two are no amounts, but the error that a request gets */
    OVER_QUOTA,
};

/* With an action it waits for a message, and then its victim is the client or the server of that message. */
struct kind {
    unsigned chaos_class;
    enum action action;
    enum verb verb;
    enum victim victim;
    enum extent amount, length;
};

static inline bool kind_hits_servers(const struct kind *kind) { return kind->victim >= A_SERVER; }

/* It slows messages down, and too little to cost a connection. */
static inline bool kind_only_reorders(const struct kind *kind) {
    return kind->amount == BRIEF || kind->amount == UNDER_READ_TIMEOUT;
}

/* A running process that is neither spared nor the scenario's own. */
bool can_be_victim(const struct node *node);
int count_spared_servers(const struct world *world);
/* A first victim for a fault that waits for no message; NULL if there is none. */
struct node *kind_pick_victim(const struct kind *kind, struct mix *mix);
/* Draws the other victims and the lengths. False for no fault this time. The fault borrows from the mix. */
bool kind_draw(const struct kind *kind, struct mix *mix, struct node *victim, struct command *fault);

#endif
