/* A handle, the news that its watcher hears, and its replacement once the session is lost. */
#include "kit/session.h"

void start_ensemble(void) {
    zksim_cluster_start(&(zksim_cluster_options){.servers = 3, .tick_ms = TICK_MS, .reap_interval_ms = 1000});
}

static void tell(struct session *session, struct news news) {
    if (session->hear) session->hear(session, news);
    session->news_count++;
    pthread_cond_broadcast(&session->changed);
}

static void note_state(struct session *session, int state) {
    if (session->is_connected) session->suspended_ms = zksim_now();
    session->is_connected = state == ZOO_CONNECTED_STATE;
    session->is_expired = state == ZOO_EXPIRED_SESSION_STATE;
    tell(session, (struct news){.kind = session->is_connected ? CONNECTED : session->is_expired ? EXPIRED : SUSPENDED});
}

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *context) {
    struct session *session = context;
    pthread_mutex_lock(&session->lock);
    if (zk == session->zk && type == ZOO_SESSION_EVENT)
        note_state(session, state);
    else if (zk == session->zk)
        tell(session, (struct news){type == ZOO_DELETED_EVENT ? ZNODE_DELETED : ZNODE_CHANGED, path});
    pthread_mutex_unlock(&session->lock);
}

static void make_handle(struct session *session) {
    session->is_connected = session->is_expired = false;
    session->suspended_ms = zksim_now();
    session->zk = zookeeper_init(zksim_hosts(), on_event, SESSION_MS, NULL, session, 0);
    zksim_check(session->zk != NULL, "no handle");
}

void session_open(struct session *session) {
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->changed, NULL);
    session->deadline_ms = FOREVER_MS;
    pthread_mutex_lock(&session->lock);
    make_handle(session);
    pthread_mutex_unlock(&session->lock);
}

static void replace_handle(struct session *session) {
    zhandle_t *old = session->zk;
    session->zk = NULL;
    tell(session, (struct news){.kind = ABANDONED});
    pthread_mutex_unlock(&session->lock);
    zookeeper_close(old);
    pthread_mutex_lock(&session->lock);
    make_handle(session);
}

void session_set_deadline(struct session *session, int64_t deadline_ms) {
    session->deadline_ms = deadline_ms;
    pthread_cond_broadcast(&session->changed);
}

static int64_t earlier(int64_t left_ms, int64_t right_ms) { return left_ms < right_ms ? left_ms : right_ms; }

bool session_wait(struct session *session, int64_t until_ms) {
    int64_t wait_ms = earlier(until_ms, session->deadline_ms) - zksim_now();
    if (wait_ms <= 0) return false;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t nanoseconds = time.tv_nsec + wait_ms % 1000 * 1000000;
    time = (struct timespec){time.tv_sec + wait_ms / 1000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_cond_clockwait(&session->changed, &session->lock, CLOCK_MONOTONIC, &time);
    return true;
}

bool session_await_connection(struct session *session, int64_t until_ms) {
    pthread_mutex_lock(&session->lock);
    bool has_time;
    while ((has_time = zksim_now() < earlier(until_ms, session->deadline_ms)) && !session->is_connected) {
        int64_t give_up_ms = session->never_gives_up ? FOREVER_MS : session->suspended_ms + SESSION_MS;
        if (session->is_expired || zksim_now() >= give_up_ms)
            replace_handle(session);
        else
            session_wait(session, earlier(until_ms, give_up_ms));
    }
    pthread_mutex_unlock(&session->lock);
    return has_time;
}

void session_await_news(struct session *session, unsigned seen, int64_t until_ms) {
    pthread_mutex_lock(&session->lock);
    while (session->news_count == seen && session->is_connected && session_wait(session, until_ms)) {
    }
    pthread_mutex_unlock(&session->lock);
}

bool session_owns(struct session *session, const struct Stat *stat) {
    return stat->ephemeralOwner == zoo_client_id(session->zk)->client_id;
}
