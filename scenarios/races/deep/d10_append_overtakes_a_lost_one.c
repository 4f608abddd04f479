/* A writer sends a batch of entries without waiting for replies, stops at the first failure, and repeats the batch.
 * Requests keep their order, so the follower expects no gaps. But the client sends what it is given after a break on
 * its next connection. The events: an append is lost; the next goes out before the completion tells of that; the repeat
 * is held up until the follower has listed the log. The fix: the follower stops at a gap. */
#include "kinds/search.h"

#define LOG "/log"

enum { ENTRIES = 120, BATCH = 6, ENCODING_MS = 20, BETWEEN_BATCHES_MS = 550, BACKOFF_MS = 10, POLL_MS = 1000 };

struct writer {
    struct session session;
    int answered, stored; /* of this batch */
};

static int written, applied; /* on the writer's disk, and on the follower's */

static void on_appended(int status, const char *path, const void *context) {
    (void)path;
    struct writer *self = (struct writer *)context;
    zksim_reached("completion");
    pthread_mutex_lock(&self->session.lock);
    self->answered++;
    self->stored += status == ZOK || status == ZNODEEXISTS;
    pthread_cond_broadcast(&self->session.changed);
    pthread_mutex_unlock(&self->session.lock);
}

static bool append(struct writer *self, int number) {
    struct text path = format_text(LOG "/%03d", number);
    return zoo_acreate(self->session.zk, path.of, "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, on_appended, self) == ZOK;
}

static bool append_batch(struct writer *self) {
    int sent = self->answered = self->stored = 0;
    for (; sent < BATCH && self->stored == self->answered && append(self, written + sent); sent++)
        zksim_sleep(up_to(ENCODING_MS));
    pthread_mutex_lock(&self->session.lock);
    while (self->answered < sent && !self->session.is_expired) session_wait(&self->session, FOREVER_MS);
    pthread_mutex_unlock(&self->session.lock);
    return self->stored == BATCH;
}

static void write_log(void *unused) {
    (void)unused;
    struct writer self = {0};
    for (session_open(&self.session); written < ENTRIES && session_await_connection(&self.session, FOREVER_MS);) {
        bool is_stored = append_batch(&self);
        if (is_stored) written += BATCH;
        zksim_sleep(is_stored ? BETWEEN_BATCHES_MS : BACKOFF_MS);
    }
    zksim_sleep(FOREVER_MS);
}

static int by_name(const void *left, const void *right) { return strcmp(left, right); }

static void follow(void *unused) {
    (void)unused;
    struct session session = {0};
    for (session_open(&session); session_await_connection(&session, FOREVER_MS); zksim_sleep(POLL_MS)) {
        struct reply log = zk_children(&session, LOG, NO_WATCH);
        qsort(log.children, (size_t)log.child_count, sizeof *log.children, by_name);
        for (int i = 0; i < log.child_count; i++) {
            long number = strtol(log.children[i].of, NULL, 10);
            if (number < applied || (is_fixed && number > applied)) continue;
            zksim_check(number == applied, "wrong result: entry %ld is applied without entry %d", number, applied);
            applied++;
        }
    }
}

static void start_log(void) {
    start_ensemble();
    zksim_create(LOG, NULL, 0);
    zksim_spawn("writer", write_log, NULL);
    zksim_spawn("follower", follow, NULL);
}

static bool is_served(int before) { return applied > before || applied == ENTRIES; }

static void expect_entries(void) {
    int before = written;
    zksim_eventually(is_served(before), RECOVERY_MS);
}

static void search(void) {
    start_log();
    zksim_chaos(CHAOS_MS, ZKSIM_ALL);
    expect_entries();
}

static void script(void) {
    start_log();
    zksim_eventually(written == BATCH, SOON_MS);
    int completion = zksim_stop_at("writer", "completion");
    zksim_on(&(zksim_trigger){"writer", "create", .action = ZKSIM_LOSE_REQUEST});
    zksim_await(completion, SOON_MS);
    zksim_sleep(SOON_MS);
    zksim_proceed(completion);
    expect_entries();
}

EXHIBIT("D10", "Log: an append overtakes one that was lost", NULL, WRONG_RESULT, script, .search = search)
