/* The holder of a lease works on, connected or not, until it runs out or it sees another's write. A standby times the
 * lease from the last renewal that it saw. But one that it finds on reconnecting may be old, so there it goes by the
 * holder's timestamp. The events: one of their wall clocks goes wrong; the standby is away during a renewal; the holder
 * is cut off as the standby returns and takes over. The fix: time every renewal from when it is seen. */
#include <inttypes.h>

#include "kinds/search.h"

#define LEASE "/lease" /* when it was last renewed, by the holder's wall clock */

enum { LEASE_MS = 3000, RENEWAL_MS = 1000, WARM_UP_MS = 1500, WORK_MS = 100 };

struct contender {
    struct session session;
    int version; /* of the last renewal that it has seen or made */
    bool is_holder, was_away;
    int64_t renewed_ms, term, term_start_ms;
};

static int writes;

static int64_t wall_clock_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void hear(struct session *session, struct news news) {
    if (news.kind == CONNECTED) ((struct contender *)session)->was_away = true;
}

static void observe(struct contender *self, const struct reply *lease) {
    if (lease->stat.version > self->version) {
        int64_t age_ms = wall_clock_ms() - strtoll(lease->text.of, NULL, 10);
        self->is_holder = false;
        self->version = lease->stat.version;
        self->renewed_ms = zksim_now() - (self->was_away && age_ms > 0 && !is_fixed ? age_ms : 0);
    }
    self->was_away = false;
}

/* The lease counts from before the write is sent. */
static void renew(struct contender *self) {
    int64_t sent_ms = zksim_now();
    if (zk_set(&self->session, LEASE, format_text("%" PRId64, wall_clock_ms()).of, self->version) != ZOK) return;
    self->version++;
    self->renewed_ms = sent_ms;
    if (self->is_holder) return;
    self->term = self->version;
    self->term_start_ms = zksim_now() + WARM_UP_MS;
    self->is_holder = true;
}

/* The store does not fence. The tokens only tell the test whose write comes too late. */
static void *work(void *argument) {
    for (const struct contender *self = argument;; zksim_sleep(WORK_MS)) {
        int64_t now_ms = zksim_now();
        if (!self->is_holder || now_ms < self->term_start_ms || now_ms >= self->renewed_ms + LEASE_MS) continue;
        zksim_check(zksim_fenced_write("store", self->term), "a deposed holder's write follows its successor's");
        writes++;
    }
    return NULL;
}

static void contend(void *unused) {
    (void)unused;
    struct contender self = {.session.hear = hear, .version = -1};
    pthread_t worker;
    pthread_create(&worker, NULL, work, &self);
    for (session_open(&self.session); session_await_connection(&self.session, FOREVER_MS);) {
        unsigned seen = self.session.news_count;
        struct reply lease = zk_get(&self.session, LEASE, WATCH);
        if (lease.status != ZOK) continue;
        observe(&self, &lease);
        int64_t due_ms = self.renewed_ms + (self.is_holder ? RENEWAL_MS : LEASE_MS);
        if (zksim_now() >= due_ms)
            renew(&self);
        else
            session_await_news(&self.session, seen, due_ms);
    }
}

static bool is_served(int before) { return writes > before; }

static void expect_work(void) {
    int before = writes;
    zksim_eventually(is_served(before), RECOVERY_MS);
}

static void start_contenders(void) {
    start_ensemble();
    zksim_create(LEASE, "0", 1);
    zksim_spawn("a", contend, NULL);
    expect_work();
    zksim_spawn("b", contend, NULL);
}

static void search(void) {
    start_contenders();
    zksim_chaos(CHAOS_MS, ZKSIM_ALL);
    expect_work();
}

static void script(void) {
    start_contenders();
    zksim_sleep(SOON_MS);
    zksim_step_clock("b", LEASE_MS);
    zksim_pause("b");
    zksim_disconnect("b");
    zksim_sleep(RENEWAL_MS);
    zksim_isolate("a");
    zksim_resume("b");
    zksim_sleep(SESSION_MS);
    expect_work();
}

EXHIBIT("D09", "Lease: its end is reckoned from another's clock", NULL, STALE_WRITE, script, .search = search)
