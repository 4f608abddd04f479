/* A semaphore is a number in a znode: acquire takes one off and succeeds unless that makes it negative, and
 * release adds one. A failed acquire, or a holder that dies, loses a permit for good.
 * The fix: each permit is an ephemeral node. */
#include "kinds/pool.h"

/* Returns the new value, or -1 if that is unknown. */
static long add(struct session *session, int amount) {
    for (;;) {
        session_await_connection(session, FOREVER_MS);
        struct reply old = zk_get(session, POOL, NO_WATCH);
        if (old.status != ZOK) continue;
        long value = strtol(old.text.of, NULL, 10) + amount;
        int status = zk_set(session, POOL, format_text("%ld", value).of, old.stat.version);
        if (status != ZBADVERSION) return status == ZOK ? value : -1;
    }
}

static bool owns(struct session *session, const char *path) {
    for (;;) {
        session_await_connection(session, FOREVER_MS);
        if (!zk_catch_up(session)) continue;
        struct reply node = zk_exists(session, path, NO_WATCH);
        if (node.status == ZOK || node.status == ZNONODE) return session_owns(session, &node.stat);
    }
}

static bool try_to_take(struct session *session, int permit) {
    if (!is_fixed) return add(session, -1) >= 0;
    struct text path = format_text(POOL "/%d", permit);
    return zk_create(session, path.of, "", ZOO_EPHEMERAL).status == ZOK || owns(session, path.of);
}

static void give_back(struct session *session, int permit) {
    if (!is_fixed) add(session, 1);
    struct text path = format_text(POOL "/%d", permit);
    while (is_fixed && owns(session, path.of)) zk_delete(session, path.of);
}

static void try_once(void *unused) {
    (void)unused;
    struct session session = {0};
    session_open(&session);
    zksim_check(!try_to_take(&session, 0), "one permit too many");
}

static void script(void) {
    start_ensemble();
    create_pool();
    expect_all_permits_for("a");
    zksim_spawn("b", try_once, NULL);
    zksim_join("b");
    zksim_kill("a");
    expect_all_permits_for("c");
}

EXHIBIT("T01", "A semaphore kept as a counter", NULL, NO_PROGRESS, script,
        .pool = &(struct pool_design){try_to_take, give_back})
