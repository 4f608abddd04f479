/* An election on the bare client, into which one flaw at a time can be planted. */
#include "harness/tests/election.h"

#include <pthread.h>

#include "harness/tests/support.h"

#define QUEUE "/election"
enum { CONTENDERS = 3, SEQUENCE_DIGITS = 10, PATH_SIZE = 96 };

static enum flaw flaw;
static int longest_term_ms, terms[CONTENDERS];

struct contender {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    zhandle_t *zk;
    unsigned events, attempt;
    bool connected, expired, leading, has_queued, predecessor_went, resigning;
    int *terms;
};

static void set_leading(struct contender *self, bool leading) {
    if (leading && !self->leading) zksim_hold("leader", 1);
    if (!leading && self->leading) zksim_release("leader");
    *self->terms += leading;
    self->leading = leading;
}

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *context) {
    (void)zk, (void)path;
    struct contender *self = context;
    pthread_mutex_lock(&self->lock);
    if (type == ZOO_SESSION_EVENT) {
        self->connected = state == ZOO_CONNECTED_STATE;
        self->expired = state == ZOO_EXPIRED_SESSION_STATE;
        if (flaw == LEADS_UNTIL_IT_HEARS_OF_EXPIRY ? self->expired : !self->connected) set_leading(self, false);
    }
    self->predecessor_went |= type == ZOO_DELETED_EVENT;
    if (flaw != DOES_NOT_LOOK_AFTER_A_RECONNECT || type != ZOO_SESSION_EVENT || !self->connected || !self->has_queued)
        self->events++;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static int by_place(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    if (flaw == SORTS_BY_THE_WHOLE_NAME) return strcmp(a, b);
    return strcmp(a + strlen(a) - SEQUENCE_DIGITS, b + strlen(b) - SEQUENCE_DIGITS);
}

enum standing { FIRST, WAITING, LOOK_AGAIN };

static enum standing after_error(int status) {
    if (status == ZOPERATIONTIMEOUT && flaw == TAKES_A_TIMEOUT_FOR_FATAL)
        for (;;) zksim_sleep(60000);
    return LOOK_AGAIN;
}

static enum standing join_queue(struct contender *self, const char *prefix) {
    if (self->has_queued && flaw == ASSUMES_THAT_A_LOST_CREATE_HAPPENED) return WAITING;
    char path[PATH_SIZE];
    snprintf(path, sizeof path, QUEUE "/%s", prefix);
    int status = zoo_create(self->zk, path, "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL_SEQUENTIAL, NULL, 0);
    self->has_queued = true;
    if (status != ZOK && flaw == CREATES_AGAIN_AFTER_A_LOST_REPLY) self->attempt++;
    return after_error(status);
}

static enum standing leave_queue(struct contender *self, const char *name) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, QUEUE "/%s", name ? name : "");
    int status = name ? zoo_delete(self->zk, path, -1) : ZOK;
    pthread_mutex_lock(&self->lock);
    set_leading(self, false);
    pthread_mutex_unlock(&self->lock);
    if (status == ZOK || flaw == FORGETS_A_DELETE_THAT_FAILED) {
        self->attempt++;
        self->resigning = self->has_queued = self->predecessor_went = false;
    }
    return after_error(status);
}

static enum standing watch_predecessor(const struct contender *self, const char *name) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, QUEUE "/%s", name);
    struct Stat stat;
    int status = zoo_exists(self->zk, path, 1, &stat);
    if (status == ZOK || (status == ZNONODE && flaw == WAITS_FOR_A_NODE_THAT_IS_GONE)) return WAITING;
    return flaw == LEADS_WHEN_THE_WATCH_FAILS ? FIRST : after_error(status);
}

/* The node's name carries the session and the attempt, so a create whose reply was lost is found again. */
static enum standing look(struct contender *self) {
    if (self->predecessor_went && !self->resigning && flaw == LEADS_WHEN_ITS_PREDECESSOR_GOES) return FIRST;
    struct String_vector queue;
    int status = zoo_get_children(self->zk, QUEUE, 0, &queue);
    if (status != ZOK) return after_error(status);
    if (queue.count > 1) qsort(queue.data, (size_t)queue.count, sizeof *queue.data, by_place);
    char prefix[PATH_SIZE / 2];
    snprintf(prefix, sizeof prefix, "%llx-%u-", (unsigned long long)zoo_client_id(self->zk)->client_id, self->attempt);
    int place = 0;
    while (place < queue.count && strncmp(queue.data[place], prefix, strlen(prefix)) != 0) place++;

    enum standing standing = self->resigning        ? leave_queue(self, place < queue.count ? queue.data[place] : NULL)
                             : place == queue.count ? join_queue(self, prefix)
                             : place == 0           ? FIRST
                                                    : watch_predecessor(self, queue.data[place - 1]);
    deallocate_String_vector(&queue);
    return standing;
}

static void serve_a_term(struct contender *self) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += longest_term_ms ? 1 + (time_t)zksim_random((uint64_t)longest_term_ms / 1000) : 1000000;
    set_leading(self, true);
    while (self->leading && !self->resigning)
        self->resigning = pthread_cond_timedwait(&self->changed, &self->lock, &end) != 0;
    if (flaw != DELETES_BEFORE_IT_STEPS_DOWN) set_leading(self, false);
}

static void await_event(struct contender *self, unsigned seen) {
    if (flaw == TESTS_FOR_EVENTS_WITHOUT_THE_LOCK && self->events == seen) {
        pthread_mutex_unlock(&self->lock);
        pthread_mutex_lock(&self->lock);
        pthread_cond_wait(&self->changed, &self->lock);
    }
    while (self->events == seen) pthread_cond_wait(&self->changed, &self->lock);
}

static void contend_for_one_session(int *own_terms) {
    struct contender self = {
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .terms = own_terms};
    self.zk = zookeeper_init(zksim_hosts(), on_event, SESSION_TIMEOUT_MS, NULL, &self, 0);
    pthread_mutex_lock(&self.lock);
    while (!self.expired) {
        unsigned seen = self.events;
        enum standing standing = WAITING;
        if (self.connected) {
            pthread_mutex_unlock(&self.lock);
            standing = look(&self);
            pthread_mutex_lock(&self.lock);
        }
        if (flaw == COUNTS_EVENTS_ONLY_AFTER_IT_HAS_LOOKED && standing == WAITING) seen = self.events;
        if (standing == FIRST && (self.events == seen || flaw == LEADS_ON_A_LOOK_FROM_BEFORE_A_DISCONNECT))
            serve_a_term(&self);
        else if (standing != LOOK_AGAIN)
            await_event(&self, seen);
    }
    pthread_mutex_unlock(&self.lock);
    zookeeper_close(self.zk);
}

static void contend(void *own_terms) {
    do {
        contend_for_one_session(own_terms);
    } while (flaw != OPENS_NO_SECOND_SESSION);
    for (;;) zksim_sleep(60000);
}

void start_election(enum flaw planted, int term_ms) {
    flaw = planted;
    longest_term_ms = term_ms;
    start_cluster(3);
    zksim_create(QUEUE, NULL, 0);
    for (int i = 0; i < CONTENDERS; i++) zksim_spawn((char[]){(char)('a' + i), 0}, contend, &terms[i]);
}

void expect_progress(void) {
    zksim_sleep(SESSION_TIMEOUT_MS + 2 * TICK_MS); /* for the sessions of the dead to expire */
    memset(terms, 0, sizeof terms);
    zksim_eventually(terms[0] && terms[1] && terms[2], INT64_C(5) * longest_term_ms);
    zksim_check(zksim_child_count(QUEUE) <= CONTENDERS, "%d nodes in the queue", zksim_child_count(QUEUE));
}

void election_on_a_bad_network(void) {
    start_election(*(enum flaw *)zksim_arg(), 10000);
    zksim_chaos(20000, ZKSIM_NETWORK);
    expect_progress();
}
