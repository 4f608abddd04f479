/* A barrier opens when it has as many nodes as there are members. One that restarts sits out two session timeouts
 * first, so that the node of its last life is gone. But nothing expires without a quorum, and a new leader starts every
 * timeout afresh. The events: a member is held up before it has done its part; the other crashes at the barrier; the
 * ensemble loses its leader before the dead session expires, and is slow to get another.
 * The fix: count names, not nodes. */
#include <inttypes.h>

#include "kinds/search.h"

#define ROUND "/round" /* its version is the round, and each round has a directory below it */
#define SIT_OUT_MS (2 * SESSION_MS)

enum { MEMBERS = 2, WORK_MS = 2000 };

static const char *const NAMES[MEMBERS] = {"a", "b"};
static int lives[MEMBERS], rounds_done[MEMBERS];
static int64_t (*choose_work_ms)(void);
static int openings;

static int count_arrivals(const struct reply *nodes) {
    if (!is_fixed) return nodes->child_count;
    unsigned names = 0;
    for (int i = 0; i < nodes->child_count; i++) names |= 1U << (nodes->children[i].of[0] - 'a');
    return __builtin_popcount(names);
}

/* True if all are there. The session's id in the node's name makes it safe to repeat. */
static bool arrive(struct session *session, int round) {
    struct text directory = format_text(ROUND "/%d", round);
    struct text node = format_text("%s/%s-%" PRIx64, directory.of, zksim_self(), zoo_client_id(session->zk)->client_id);
    if (zk_create(session, node.of, "", ZOO_EPHEMERAL).status == ZNONODE) {
        zk_create(session, directory.of, "", 0);
        zk_create(session, node.of, "", ZOO_EPHEMERAL);
    }
    struct reply nodes = zk_children(session, directory.of, NO_WATCH);
    return count_arrivals(&nodes) >= MEMBERS;
}

static void open_barrier(struct session *session, int round) {
    if (zk_set(session, ROUND, "", round) != ZOK) return;
    for (size_t i = 0; i < MEMBERS; i++)
        zksim_check(rounds_done[i] > round, "wrong result: round %d ends without %s", round, NAMES[i]);
    openings++;
}

static void be_a_member(void *name) {
    int self = *(const char *)name - 'a', done = 0;
    if (lives[self]++ > 0) zksim_sleep(SIT_OUT_MS);
    struct session session = {.never_gives_up = true};
    for (session_open(&session); session_await_connection(&session, FOREVER_MS);) {
        unsigned seen = session.news_count;
        struct reply round = zk_exists(&session, ROUND, WATCH);
        if (round.status != ZOK) continue;
        if (done <= round.stat.version) {
            zksim_sleep(choose_work_ms());
            rounds_done[self] = done = round.stat.version + 1;
        }
        if (arrive(&session, round.stat.version)) open_barrier(&session, round.stat.version);
        session_await_news(&session, seen, FOREVER_MS);
    }
}

static void start_members(int64_t (*work_ms)(void)) {
    start_ensemble();
    zksim_create(ROUND, NULL, 0);
    choose_work_ms = work_ms;
    for (size_t i = 0; i < MEMBERS; i++) zksim_spawn(NAMES[i], be_a_member, (void *)NAMES[i]);
}

static bool is_served(int before) { return openings > before; }

static void expect_opening(void) {
    int before = openings;
    zksim_eventually(is_served(before), RECOVERY_MS);
}

static int64_t any_time(void) { return WORK_MS - up_to(WORK_MS / 10); }

static int64_t longer_for_b(void) { return strcmp(zksim_self(), "b") == 0 ? WORK_MS : 0; }

static void search(void) {
    start_members(any_time);
    zksim_chaos(CHAOS_MS, ZKSIM_ALL);
    expect_opening();
}

static void script(void) {
    start_members(longer_for_b);
    zksim_sleep(WORK_MS / 2);
    zksim_pause("b");
    zksim_restart("a");
    zksim_kill("zk1,zk2");
    zksim_sleep(SIT_OUT_MS - SOON_MS);
    zksim_restart("zk1,zk2");
    zksim_sleep(SESSION_MS);
    zksim_resume("b");
    expect_opening();
}

EXHIBIT("D12", "Barrier: a member that has restarted is counted twice", NULL, WRONG_RESULT, script, .search = search)
