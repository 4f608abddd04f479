/* The first change of state is announced as CONNECTED, even if it is that the client has given up.
 * The fix: CONNECTED is for the first handshake alone. */
#include "kinds/states.h"

static void report_state(struct session *session, struct news news) {
    if (!has_announced() && (news.kind == CONNECTED || !is_fixed))
        announce(session, STATE_CONNECTED);
    else if (has_announced() && news.kind == CONNECTED)
        announce(session, STATE_RECONNECTED);
    else if (has_announced())
        announce(session, news.kind == SUSPENDED ? STATE_SUSPENDED : STATE_LOST);
}

static void script(void) {
    start_ensemble();
    zksim_kill("zk1,zk2,zk3");
    start_reporter();
    zksim_sleep(2 * SESSION_MS);
    zksim_restart("zk1,zk2,zk3");
    zksim_eventually(has_announced(), RECOVERY_MS);
}

EXHIBIT("S01", "CONNECTED without ever connecting", "https://github.com/apache/curator/commit/01b6066f", WRONG_STATE,
        script, .report_state = report_state)
