/* The plot of every chaos scenario: processes whose threads share one recipe each, and who cancel, close and
 * free it and its client at random moments.
 *
 * After the chaos comes the calm, in which every thread must get one more turn. Then no node may be left,
 * although the clients are still open. */
#ifndef SCENARIOS_RECIPES_CROWD_H
#define SCENARIOS_RECIPES_CROWD_H

#include "ledger.h"

#define CONTESTED "/contested"
#define STRICT_FAULTS (ZKSIM_NETWORK | ZKSIM_CRASHES)
/* For must_reach. */
#define CROWD_PATHS "the client goes first,freed while held"

/* One recipe object, from _new to _free. */
struct seat {
    zkrec_client *client;
    void *recipe;
    char id[16];
    bool is_closing; /* it or its client */
    int cancels_begun, cancels_ended;
};

struct recipe {
    const char *directory; /* of the nodes that stand for permits */
    int limit;
    void (*open)(struct seat *seat);
    /* Called again and again by several threads. In the calm it returns true once the caller has had its turn. */
    bool (*use)(struct seat *seat);
    void (*cancel)(struct seat *seat); /* may be NULL */
    void (*close)(struct seat *seat);
    void (*free)(struct seat *seat);
};

void run_crowd(const struct recipe *recipe, unsigned faults);

bool is_calm(void);
bool one_in(int odds);
/* How long to hold a grant: mostly briefly, and now and then for longer than a session. */
int64_t random_stay_ms(void);
/* A try, a timeout or ZKREC_FOREVER. In the calm, always the last. */
int64_t random_timeout_ms(void);

/* Checks the answer to a question about the queue, which needs a connection and a client that is open. */
void check_inquiry(const struct seat *seat, zkrec_status status);

#endif
