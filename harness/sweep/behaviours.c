/* Finds the behaviours in a run's moments.
 *
 * They stand in for the compiler's coverage: a path that a program seldom takes shows as a request in an unusual place.
 * Faults alone make endless new sequences, which tell nothing of the program. So the sequences are short, leave out
 * what only happens to a process, and count for less the more a fault explains them. All processes share them. */
#include "harness/sweep/behaviours.h"

#include "sim/world/random.h"

/* X(constant, weight) */
#define VIEWS(X) \
    X(REQUEST_ALONE, 32) \
    X(MOMENT_ALONE, 8)  /* any other, such as a certain error in reply to a certain request */ \
    X(REACTION, 16)     /* what the process does after a reply, a grant or a label */ \
    X(OUTCOME, 16)      /* such a reaction and its reply; it counts at the request, which a branch can still hit */ \
    X(RECOVERY, 6)      /* what it does after a lost connection or a new session */ \
    X(INTERRUPTION, 6)  /* a notification, by what the process had done last */ \
    X(RETRY, 1)         /* a lost request, and its repeat */ \
    X(TWO_REQUESTS, 16) /* in a row, whatever came between them */ \
    X(THREE_REQUESTS, 4)

#define VIEW_ENUMERATOR(constant, weight) constant,
#define VIEW_WEIGHT(constant, weight) weight,
enum view { VIEWS(VIEW_ENUMERATOR) };

/* More processes than this share histories, which only blurs them. */
enum { MOST_HISTORIES = 256, REPLIES_IN_DOUBT = 5 };

struct history {
    uint64_t last_step, requests[2]; /* the latest first, without repeats */
    uint64_t awaited;                /* the request that has had no reply, or 0 */
    uint32_t awaited_moment;
    bool is_recovering;
    /* A process cannot tell whether the write that it lost went through, so for a while it acts alike either way.
     * Only what comes of that differs, and the search has to keep a run of each. */
    enum { NO_DOUBT, IN_DOUBT, IN_DOUBT_OF_OLD_SESSION } doubt;
    int replies_in_doubt;
};

struct finder {
    void (*see)(struct sighting sighting, void *context);
    void *context;
    uint32_t index;
};

static void see(const struct finder *finder, enum view view, uint64_t what) {
    static const unsigned weights[] = {VIEWS(VIEW_WEIGHT)};
    finder->see((struct sighting){hash_number(what, view), finder->index, weights[view]}, finder->context);
}

static void see_after_last_step(const struct finder *finder, enum view view, const struct history *history,
                                uint64_t what) {
    see(finder, view, hash_number(what + history->doubt, history->last_step));
}

static void take_request(const struct finder *finder, struct history *history, uint64_t request) {
    bool is_a_repeat = request == history->requests[0];
    see(finder, REQUEST_ALONE, request);
    see_after_last_step(finder,
                        !history->is_recovering && history->awaited == 0 ? REACTION
                        : is_a_repeat                                    ? RETRY
                                                                         : RECOVERY,
                        history, request);
    history->awaited = request;
    history->awaited_moment = finder->index;
    if (is_a_repeat) return;
    uint64_t pair = hash_number(request + history->doubt, history->requests[0]);
    see(finder, TWO_REQUESTS, pair);
    see(finder, THREE_REQUESTS, hash_number(pair, history->requests[1]));
    history->requests[1] = history->requests[0];
    history->requests[0] = request;
}

static void take_step(struct history *history, uint64_t step, bool is_recovering) {
    history->last_step = step;
    history->is_recovering = is_recovering;
}

static void take_reply(const struct finder *finder, struct history *history, uint64_t reply) {
    struct finder at_request = {finder->see, finder->context, history->awaited_moment};
    if (history->awaited && !history->is_recovering) see(&at_request, OUTCOME, hash_number(reply, history->last_step));
    if (history->doubt && ++history->replies_in_doubt == REPLIES_IN_DOUBT) history->doubt = NO_DOUBT;
    history->awaited = 0;
    take_step(history, reply, false);
}

static void take(const struct finder *finder, struct history *history, const struct moment *moment) {
    uint64_t what = moment->what;
    if (moment->kind != MOMENT_REQUEST && moment->kind != MOMENT_DISCONNECT) see(finder, MOMENT_ALONE, what);
    switch (moment->kind) {
    case MOMENT_START: *history = (struct history){0}; break;
    case MOMENT_REQUEST: take_request(finder, history, what); break;
    case MOMENT_REPLY: take_reply(finder, history, what); break;
    case MOMENT_LOST_REPLY:
        history->doubt = IN_DOUBT;
        history->replies_in_doubt = 0;
        break;
    case MOMENT_NOTIFICATION:
        if (!history->is_recovering && history->awaited == 0) see_after_last_step(finder, INTERRUPTION, history, what);
        break;
    case MOMENT_DISCONNECT:
        see(finder, RETRY, hash_number(what, history->awaited));
        take_step(history, hash_number(what, history->awaited), true);
        history->awaited = 0;
        break;
    case MOMENT_RECONNECT: break;
    case MOMENT_NEW_SESSION:
        if (history->doubt) history->doubt = IN_DOUBT_OF_OLD_SESSION;
        history->awaited = 0;
        take_step(history, what, true);
        break;
    case MOMENT_HOLD:
    case MOMENT_RELEASE:
    case MOMENT_LABEL: see_after_last_step(finder, REACTION, history, what); take_step(history, what, false);
    }
}

void behaviours_find(const struct moment *moments, size_t count, void (*on_sighting)(struct sighting, void *context),
                     void *context) {
    struct history histories[MOST_HISTORIES] = {0};
    struct finder finder = {.see = on_sighting, .context = context};
    for (; finder.index < count; finder.index++)
        take(&finder, &histories[moments[finder.index].process_address % MOST_HISTORIES], &moments[finder.index]);
}
