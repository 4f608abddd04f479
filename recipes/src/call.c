/* A user's thread waiting on the ensemble, with the client's retry policy. */
#include "call.h"

#include <stdlib.h>

#include "client.h"
#include "clock.h"
#include "path.h"

zkrec_status zkrec__call_begin(struct call *call, zkrec_client *client, const char *path, bool sequential) {
    if (!client) return ZKREC_BAD_ARGUMENT;
    *call = (struct call){.client = client, .request = {.client = client, .owner = call}, .began_ms = zkrec__now_ms()};
    zkrec_status status = zkrec__path_resolve(client->settings.root, path, sequential, &call->path);
    if (status != ZKREC_OK) return status;
    zkrec__condition_init(&call->woken);
    pthread_mutex_lock(&client->lock);
    return zkrec__in_listener(client) ? zkrec__call_end(call, ZKREC_IN_LISTENER) : ZKREC_OK;
}

zkrec_status zkrec__call_end(struct call *call, zkrec_status status) {
    pthread_mutex_unlock(&call->client->lock);
    pthread_cond_destroy(&call->woken);
    zkrec__request_clear(&call->request);
    free(call->path);
    return status != ZKREC_OK && call->is_unsettled ? ZKREC_UNKNOWN : status;
}

zkrec_status zkrec__call_connect(struct call *call) {
    zkrec_status status = zkrec__client_await(call->client, call->client->settings.connection_timeout_ms);
    return status == ZKREC_TIMEOUT ? ZKREC_CONNECTION_LOSS : status;
}

void zkrec__call_wake(void *owner) {
    struct call *call = owner;
    call->is_woken = true;
    pthread_cond_signal(&call->woken);
}

void zkrec__call_wait(struct call *call) {
    while (!call->is_woken) pthread_cond_wait(&call->woken, &call->client->lock);
    call->is_woken = false;
}

zkrec_status zkrec__call_ask(struct call *call, struct question question) {
    zkrec_status status = zkrec__call_connect(call);
    if (status != ZKREC_OK) return status;
    question.path = call->path;
    zkrec__request_send(&call->request, question, zkrec__call_wake);
    zkrec__call_wait(call);
    if (call->request.answer.is_unsettled) call->is_unsettled = true;
    return call->request.answer.status;
}

bool zkrec__call_retries(struct call *call, zkrec_status status) {
    zkrec_client *client = call->client;
    if (!zkrec__is_link_failure(status)) return false;
    if (client->end != ZKREC_OK) return true; /* the next attempt fails at once, with the reason */

    int64_t sleep_ms, elapsed_ms = zkrec__now_ms() - call->began_ms;
    if (!zkrec_retry_allows(&client->settings.retry, call->retries++, elapsed_ms, &sleep_ms)) return false;
    int64_t deadline_ms = zkrec__deadline_ms(sleep_ms);
    while (client->end == ZKREC_OK && zkrec__wait_until(&client->changed, &client->lock, deadline_ms)) continue;
    return true;
}

zkrec_status zkrec__call_insist(struct call *call, struct question question) {
    for (;;) {
        zkrec_status status = zkrec__call_ask(call, question);
        if (!zkrec__call_retries(call, status)) return status;
    }
}
