/* The thread that calls a client's listeners. */
#include "notifier.h"

#include <stdlib.h>
#include <utlist.h>

#include "client.h"

void zkrec__audience_notify(struct audience *audience) {
    if (audience->has_news) return;
    struct notifier *notifier = &audience->client->notifier;
    audience->has_news = true;
    DL_APPEND(notifier->with_news, audience);
    pthread_cond_signal(&notifier->has_work);
}

static void forget_news(struct audience *audience) {
    if (audience->has_news) DL_DELETE(audience->client->notifier.with_news, audience);
    audience->has_news = false;
}

/* One call at a time, because the list may be another when it returns. */
static bool tell_one(struct audience *audience) {
    struct notifier *notifier = &audience->client->notifier;
    struct listener *listener;
    DL_FOREACH(audience->listeners, listener) {
        notifier->running = listener;
        bool told = audience->tell(audience->owner, listener);
        notifier->running = NULL;
        if (told) return true;
    }
    return false;
}

static void *notify(void *argument) {
    zkrec_client *client = argument;
    struct notifier *notifier = &client->notifier;
    pthread_mutex_lock(&client->lock);
    while (notifier->with_news || !notifier->stopping) {
        struct audience *audience = notifier->with_news;
        if (!audience) {
            pthread_cond_wait(&notifier->has_work, &client->lock);
            continue;
        }
        forget_news(audience);
        if (tell_one(audience))
            zkrec__audience_notify(audience);
        else if (audience->all_told)
            audience->all_told(audience->owner);
        pthread_cond_broadcast(&client->changed);
    }
    pthread_mutex_unlock(&client->lock);
    return NULL;
}

bool zkrec__notifier_start(zkrec_client *client) {
    return pthread_create(&client->notifier.thread, NULL, notify, client) == 0;
}

void zkrec__notifier_stop(zkrec_client *client) {
    client->notifier.stopping = true;
    pthread_cond_signal(&client->notifier.has_work);
    pthread_mutex_unlock(&client->lock);
    pthread_join(client->notifier.thread, NULL);
    pthread_mutex_lock(&client->lock);
}

bool zkrec__in_listener(const zkrec_client *client) {
    return client->notifier.running && pthread_equal(client->notifier.thread, pthread_self());
}

zkrec_status zkrec__audience_add(struct audience *audience, any_function *function, void *context) {
    if (!function) return ZKREC_BAD_ARGUMENT;
    struct listener *listener = calloc(1, audience->listener_size);
    if (!listener) return ZKREC_NO_MEMORY;
    *listener = (struct listener){.function = function, .context = context};
    pthread_mutex_lock(&audience->client->lock);
    DL_APPEND(audience->listeners, listener);
    zkrec__audience_notify(audience);
    pthread_mutex_unlock(&audience->client->lock);
    return ZKREC_OK;
}

zkrec_status zkrec__audience_remove(struct audience *audience, any_function *function, void *context) {
    zkrec_client *client = audience->client;
    pthread_mutex_lock(&client->lock);
    struct listener *listener = audience->listeners;
    while (listener && (listener->function != function || listener->context != context)) listener = listener->next;
    if (listener) {
        DL_DELETE(audience->listeners, listener);
        while (client->notifier.running == listener && !zkrec__in_listener(client))
            pthread_cond_wait(&client->changed, &client->lock);
    }
    pthread_mutex_unlock(&client->lock);
    if (!listener) return ZKREC_BAD_ARGUMENT;
    free(listener);
    return ZKREC_OK;
}

void zkrec__audience_free(struct audience *audience) {
    forget_news(audience);
    struct listener *listener, *next;
    DL_FOREACH_SAFE(audience->listeners, listener, next) free(listener);
}
