/* A cache sets its watch before it records the reader, and sets it again only when it calls that reader. So one
 * early update ends all updates, and so does an expiry.
 * The fix: record the reader first, and watch again at every connection. */
#include "kinds/cache.h"

static void start(struct cache *self) {
    self->has_reader = is_fixed;
    while (session_await_connection(&self->session, FOREVER_MS) && refresh(self) == AGAIN) {
    }
    zksim_reached("the watch is set");
    self->has_reader = true;
}

static bool calls_for_a_refresh(const struct cache *self, struct news news) {
    bool is_a_watch = news.kind == ZNODE_CHANGED || news.kind == ZNODE_DELETED;
    return self->has_reader && (is_a_watch || (is_fixed && news.kind == CONNECTED));
}

static void script(void) {
    start_ensemble();
    struct session *publisher = open_publisher();
    publish(publisher, 0, "old");
    int gap = zksim_stop_at("a", "the watch is set");
    start_cache();
    zksim_await(gap, SOON_MS);
    bool updates_early = zksim_random(2);
    if (updates_early) publish(publisher, 0, "early");
    zksim_sleep(100);
    zksim_proceed(gap);
    if (!updates_early) zksim_expire("a");
    publish(publisher, 0, "new");
    expect_convergence();
}

EXHIBIT("T03", "A watch that is set before its reader", NULL, STALE_CACHE, script,
        .cache = &(struct cache_design){.start = start, .calls_for_a_refresh = calls_for_a_refresh})
