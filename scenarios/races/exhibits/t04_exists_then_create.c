/* A path is ensured by asking whether it exists, and creating it if not. The slower of two starters fails.
 * The fix: that it exists is what was wanted. */
#include "kinds/path.h"

static int ensure_path(struct session *session, const char *path) {
    int status = zk_exists(session, path, NO_WATCH).status;
    if (status == ZNONODE) status = zk_create(session, path, "", ZOO_PERSISTENT).status;
    return is_fixed && status == ZNODEEXISTS ? ZOK : status;
}

static void script(void) {
    start_ensemble();
    int create = zksim_on(&(zksim_trigger){"a", "create", .action = ZKSIM_HOLD_REQUEST});
    start_starter("a");
    zksim_await(create, SOON_MS);
    start_starter("b");
    zksim_join("b");
    zksim_proceed(create);
    zksim_join("a");
}

EXHIBIT("T04", "Ensuring a path by exists, then create", NULL, WRONG_RESULT, script, .ensure_path = ensure_path)
