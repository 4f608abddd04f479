/* The answer that the root does not exist is handled as its deletion, which asks the same question again.
 * The fix: the watch is set, so wait. */
#include "kinds/cache.h"

static enum next await_directory(struct cache *self) {
    return zk_exists(&self->session, DIRECTORY, WATCH).status == ZNONODE && is_fixed ? WAIT : AGAIN;
}

static void script(void) {
    start_ensemble();
    zksim_budget(NULL, 30, SOON_MS);
    start_cache();
    zksim_sleep(SOON_MS);
    publish(open_publisher(), 0, "first");
    expect_convergence();
}

EXHIBIT("C04", "A missing root is polled without pause", "https://github.com/apache/curator/commit/3a4d541a", HOT_LOOP,
        script, .cache = &(struct cache_design){.await_directory = await_directory})
