/* A handle, the news that its watcher hears, and its replacement once the session is lost. */
#ifndef SCENARIOS_RACES_SESSION_H
#define SCENARIOS_RACES_SESSION_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zksim.h>
#include <zookeeper/zookeeper.h>

#define TICK_MS INT64_C(500)
#define SESSION_MS INT64_C(4000)
#define SOON_MS INT64_C(1000)        /* enough for a few requests, too little for a session to expire */
#define RECOVERY_MS (5 * SESSION_MS) /* enough to notice a silent link, lose the session and make another */
#define FOREVER_MS (INT64_MAX / 4)

struct news {
    enum {
        CONNECTED,
        SUSPENDED,
        EXPIRED,
        ABANDONED, /* the handle is about to be replaced: it has expired, or been suspended for its whole timeout */
        ZNODE_DELETED,
        ZNODE_CHANGED,
    } kind;
    const char *path;
};

struct session {
    /* May be NULL. It runs with the lock held: on the client's event thread, but for ABANDONED. */
    void (*hear)(struct session *session, struct news news);
    bool never_gives_up;

    zhandle_t *zk;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned news_count;
    bool is_connected, is_expired;
    int64_t suspended_ms, deadline_ms;
};

/* Whether the caller has to try again at once, or may wait for news. */
enum next { AGAIN, WAIT };

/* Three servers, which reap empty containers every second. */
void start_ensemble(void);

void session_open(struct session *session);
/* With the lock held. From then on every wait and every call of this session is cut short. */
void session_set_deadline(struct session *session, int64_t deadline_ms);

/* Replaces the handle as often as it takes. False if `until_ms` or the deadline comes first. */
bool session_await_connection(struct session *session, int64_t until_ms);
/* Until there is more news than `seen`, the connection is gone, or `until_ms` or the deadline comes. */
void session_await_news(struct session *session, unsigned seen, int64_t until_ms);
/* One wait for `changed`, with the lock held. False if `until_ms` or the deadline has come. */
bool session_wait(struct session *session, int64_t until_ms);

bool session_owns(struct session *session, const struct Stat *stat);

#endif
