/* Requests that wait for their answers, made of the client's asynchronous ones. */
#include "kit/calls.h"

#include <stdarg.h>

/* It belongs to whichever is later: the caller's giving up, or the completion. */
struct call {
    struct session *session;
    struct reply reply;
    zoo_op_result_t results[MOST_OPS];
    bool is_answered, is_abandoned;
};

struct text format_text(const char *format, ...) {
    struct text text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.of, sizeof text.of, format, arguments);
    va_end(arguments);
    return text;
}

static struct call *new_call(struct session *session) {
    struct call *call = calloc(1, sizeof *call);
    call->session = session;
    return call;
}

static struct reply await_reply(struct call *call, int sent) {
    struct session *session = call->session;
    zksim_check(sent == ZOK || is_unrecoverable(session->zk), "a request was not sent: %s", zerror(sent));
    pthread_mutex_lock(&session->lock);
    while (!call->is_answered && !session->is_expired && session_wait(session, FOREVER_MS)) {
    }
    struct reply reply = {.status = session->is_expired ? ZSESSIONEXPIRED : ZOPERATIONTIMEOUT};
    if (call->is_answered) reply = call->reply;
    call->is_abandoned = true;
    if (call->is_answered || sent != ZOK) free(call);
    pthread_mutex_unlock(&session->lock);
    return reply;
}

static void on_status(int status, const void *context) {
    struct call *call = (struct call *)context;
    struct session *session = call->session;
    pthread_mutex_lock(&session->lock);
    call->reply.status = status;
    call->is_answered = true;
    if (call->is_abandoned) free(call);
    pthread_cond_broadcast(&session->changed);
    pthread_mutex_unlock(&session->lock);
}

static struct reply *reply_of(const void *context) { return &((struct call *)context)->reply; }

static void on_path(int status, const char *path, const void *context) {
    if (status == ZOK) reply_of(context)->text = format_text("%s", path);
    on_status(status, context);
}

static void on_stat(int status, const struct Stat *stat, const void *context) {
    if (status == ZOK) reply_of(context)->stat = *stat;
    on_status(status, context);
}

static void on_data(int status, const char *data, int size, const struct Stat *stat, const void *context) {
    if (status == ZOK && size > 0) reply_of(context)->text = format_text("%.*s", size, data);
    on_stat(status, stat, context);
}

static void on_children(int status, const struct String_vector *names, const void *context) {
    struct reply *reply = reply_of(context);
    reply->child_count = status == ZOK ? names->count : 0;
    zksim_check(reply->child_count <= MOST_CHILDREN, "%d children", reply->child_count);
    for (int i = 0; i < reply->child_count; i++) reply->children[i] = format_text("%s", names->data[i]);
    on_status(status, context);
}

struct reply zk_create(struct session *session, const char *path, const char *data, int mode) {
    struct call *call = new_call(session);
    return await_reply(
        call, zoo_acreate(session->zk, path, data, (int)strlen(data), &ZOO_OPEN_ACL_UNSAFE, mode, on_path, call));
}

struct reply zk_get(struct session *session, const char *path, int watch) {
    struct call *call = new_call(session);
    return await_reply(call, zoo_aget(session->zk, path, watch, on_data, call));
}

struct reply zk_exists(struct session *session, const char *path, int watch) {
    struct call *call = new_call(session);
    return await_reply(call, zoo_aexists(session->zk, path, watch, on_stat, call));
}

struct reply zk_children(struct session *session, const char *path, int watch) {
    struct call *call = new_call(session);
    return await_reply(call, zoo_aget_children(session->zk, path, watch, on_children, call));
}

int zk_set(struct session *session, const char *path, const char *data, int version) {
    struct call *call = new_call(session);
    return await_reply(call, zoo_aset(session->zk, path, data, (int)strlen(data), version, on_stat, call)).status;
}

int zk_delete(struct session *session, const char *path) {
    struct call *call = new_call(session);
    return await_reply(call, zoo_adelete(session->zk, path, -1, on_status, call)).status;
}

bool zk_catch_up(struct session *session) { return zk_delete(session, "/nothing") == ZNONODE; }

struct reply zk_multi(struct session *session, zoo_op_t first, zoo_op_t second) {
    /* On an expired handle the 3.8.0 client's zoo_amulti frees a wild pointer. */
    if (zoo_state(session->zk) != ZOO_CONNECTED_STATE) return (struct reply){.status = ZCONNECTIONLOSS};
    struct call *call = new_call(session);
    zoo_op_t ops[MOST_OPS] = {first, second};
    for (zoo_op_t *op = ops; op < ops + MOST_OPS; op++) {
        if (op->type != ZOO_CREATE_OP) continue;
        op->create_op.buf = call->reply.text.of;
        op->create_op.buflen = TEXT_SIZE;
    }
    return await_reply(call, zoo_amulti(session->zk, MOST_OPS, ops, call->results, on_status, call));
}
