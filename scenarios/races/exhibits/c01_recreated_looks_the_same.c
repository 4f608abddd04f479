/* A cache tells changes by the data's version, which starts at zero again when a node is deleted and made anew.
 * The fix: compare the transaction that last changed it. */
#include "kinds/cache.h"

static bool has_changed(const struct Stat *known, const struct Stat *found) {
    return is_fixed ? known->mzxid != found->mzxid : known->version != found->version;
}

static void script(void) {
    start_ensemble();
    struct session *publisher = open_publisher();
    publish(publisher, 0, "old");
    start_cache();
    expect_convergence();
    zksim_refuse("a");
    withdraw(publisher, 0);
    publish(publisher, 0, "new");
    zksim_heal();
    expect_convergence();
}

EXHIBIT("C01", "Delete and re-create looks like no change", "https://github.com/apache/curator/commit/127efd5e",
        STALE_CACHE, script, .cache = &(struct cache_design){.has_changed = has_changed})
