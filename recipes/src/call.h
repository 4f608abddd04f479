/* A user's thread waiting on the ensemble, with the client's retry policy.
 *
 * It holds the client's lock from begin to end, except while it waits.
 */
#ifndef ZKREC_CALL_H
#define ZKREC_CALL_H

#include <pthread.h>

#include "request.h"

struct call {
    zkrec_client *client;
    char *path; /* the server's */
    struct request request;
    bool is_unsettled; /* an attempt may have been applied; clear it on learning that none was */

    pthread_cond_t woken;
    bool is_woken;
    int64_t began_ms, retries;
};

/* Takes the lock itself. After a failure there is nothing to end. */
zkrec_status zkrec__call_begin(struct call *call, zkrec_client *client, const char *path, bool sequential);
/* Drops the lock, and returns `status`, or ZKREC_UNKNOWN for a failure that is unsettled. */
zkrec_status zkrec__call_end(struct call *call, zkrec_status status);

/* One attempt, whose answer is in call->request. The question's path is the call's. */
zkrec_status zkrec__call_ask(struct call *call, struct question question);
/* Whether to try again after `status`. If so, it has slept as the policy says. */
bool zkrec__call_retries(struct call *call, zkrec_status status);
/* Asks until there is an answer or the policy gives up. */
zkrec_status zkrec__call_insist(struct call *call, struct question question);

/* For an attempt of several requests: connect, start it with wake as its continuation, and wait. */
zkrec_status zkrec__call_connect(struct call *call);
void zkrec__call_wake(void *call);
void zkrec__call_wait(struct call *call);

#endif
