/* A cache makes its directory once. When the server reaps that container the listing fails, and leaves no watch.
 * The fix: watch for the directory's return. */
#include "kinds/cache.h"

static void start(struct cache *self) {
    while (session_await_connection(&self->session, FOREVER_MS)) {
        int status = zk_create(&self->session, DIRECTORY, "", ZOO_CONTAINER).status;
        if (status == ZOK || status == ZNODEEXISTS) break;
    }
    self->has_reader = self->is_stale = true;
}

static enum next await_directory(struct cache *self) {
    return !is_fixed || zk_exists(&self->session, DIRECTORY, WATCH).status == ZNONODE ? WAIT : AGAIN;
}

static void script(void) {
    start_ensemble();
    start_cache();
    struct session *publisher = open_publisher();
    publish(publisher, 0, "old");
    expect_convergence();
    withdraw(publisher, 0);
    zksim_reap();
    zksim_sleep(SOON_MS);
    publish(publisher, 0, "new");
    expect_convergence();
}

EXHIBIT("C02", "The cache dies with its container", "https://github.com/apache/curator/commit/21b08778", STALE_CACHE,
        script, .cache = &(struct cache_design){.start = start, .await_directory = await_directory})
