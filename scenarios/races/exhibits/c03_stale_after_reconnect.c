/* Only a watch renews the watch, so a new session, which has none, ends all updates.
 * The fix: read and watch again at every connection. */
#include "kinds/cache.h"

static bool calls_for_a_refresh(const struct cache *self, struct news news) {
    (void)self;
    return news.kind == ZNODE_CHANGED || news.kind == ZNODE_DELETED || (is_fixed && news.kind == CONNECTED);
}

static void script(void) {
    start_ensemble();
    struct session *publisher = open_publisher();
    publish(publisher, 0, "old");
    start_cache();
    expect_convergence();
    zksim_sleep(SOON_MS);
    zksim_expire("a");
    publish(publisher, 0, "new");
    expect_convergence();
}

EXHIBIT("C03", "A shared value is stale after a reconnect", "https://github.com/apache/curator/commit/8c1c5ffa",
        STALE_CACHE, script, .cache = &(struct cache_design){.calls_for_a_refresh = calls_for_a_refresh})
