/* A conditional write whose reply is lost is repeated as if it had not happened, and the counter goes up twice.
 * The fix: say that the outcome is unknown. */
#include "kinds/counter.h"

static bool add_one(struct session *session) {
    while (session_await_connection(session, FOREVER_MS)) {
        struct reply old = zk_get(session, COUNTER, NO_WATCH);
        if (old.status != ZOK) continue;
        int status =
            zk_set(session, COUNTER, format_text("%ld", strtol(old.text.of, NULL, 10) + 1).of, old.stat.version);
        if (status == ZOK) return true;
        if (status != ZBADVERSION && is_fixed) break;
    }
    return false;
}

static void script(void) {
    start_ensemble();
    zksim_on(&(zksim_trigger){"a", "setData", .action = ZKSIM_LOSE_REPLY});
    start_adder("a", 1);
    zksim_join("a");
}

EXHIBIT("L10", "A retry collides with its own first attempt", "https://github.com/apache/curator/issues/788",
        WRONG_RESULT, script, .add_one = add_one)
