/* The calls that write one znode, and how each settles an attempt whose answer was lost. */
#include <string.h>

#include "call.h"
#include "client.h"
#include "creation.h"
#include "path.h"
#include "removal.h"

static bool holds(const struct answer *node, const void *data, size_t size) {
    return node->stat.size == size && (size == 0 || memcmp(node->data, data, size) == 0);
}

static zkrec_status attempt_creation(struct call *call, struct creation *creation) {
    zkrec_status status = zkrec__call_connect(call);
    if (status != ZKREC_OK) return status;
    zkrec__creation_attempt(creation, zkrec__call_wake, call);
    zkrec__call_wait(call);
    call->is_unsettled = creation->may_exist;
    return creation->status;
}

/* A retry has found a node in the way. `losses` is the client's count from before the first attempt. */
static zkrec_status settle_creation(struct call *call, const struct creation *creation, uint64_t losses) {
    if (zkrec__call_insist(call, (struct question){.verb = ASK_DATA}) != ZKREC_OK) return ZKREC_UNKNOWN;
    const struct answer *node = &call->request.answer;
    bool has_our_data = holds(node, creation->data, creation->size);
    bool has_our_owner = node->stat.owner == 0;
    if (zkrec__mode_is_ephemeral(creation->options.mode)) {
        if (call->client->states.losses != losses) return ZKREC_UNKNOWN; /* it may be our last session's */
        has_our_owner = node->stat.owner == call->client->session.id;
        if (has_our_owner && has_our_data) return ZKREC_OK;
    }
    if (!has_our_owner || (node->stat.version == 0 && !has_our_data)) call->is_unsettled = false;
    return ZKREC_NODE_EXISTS;
}

static zkrec_status create(struct call *call, struct creation *creation) {
    const zkrec_create_options *options = &creation->options;
    bool would_duplicate = zkrec__mode_is_sequential(options->mode) && !options->protect;
    uint64_t losses = call->client->states.losses;
    zkrec_status status;
    do status = attempt_creation(call, creation);
    while (!(would_duplicate && call->is_unsettled) && zkrec__call_retries(call, status));

    if (status != ZKREC_NODE_EXISTS) return status;
    if (options->may_exist) return ZKREC_OK;
    return call->is_unsettled ? settle_creation(call, creation, losses) : status;
}

static bool are_valid(const zkrec_create_options *options) {
    bool name_is_new = options->protect || zkrec__mode_is_sequential(options->mode);
    return (unsigned)options->mode <= ZKREC_CONTAINER && (unsigned)options->parents <= ZKREC_PERSISTENT_PARENTS &&
           !(options->may_exist && name_is_new);
}

zkrec_status zkrec_create(zkrec_client *client, const char *path, const void *data, size_t size,
                          const zkrec_create_options *given_options, char **created) {
    if (created) *created = NULL;
    zkrec_create_options options = given_options ? *given_options : (zkrec_create_options){0};
    if ((size > 0 && !data) || !are_valid(&options)) return ZKREC_BAD_ARGUMENT;
    struct call call;
    zkrec_status status =
        zkrec__call_begin(&call, client, path, zkrec__mode_is_sequential(options.mode) || options.protect);
    if (status != ZKREC_OK) return status;
    struct creation creation;
    status = zkrec__creation_init(&creation, client, call.path, data, size, options);
    if (status != ZKREC_OK) return zkrec__call_end(&call, status);

    status = create(&call, &creation);
    if (status != ZKREC_OK) {
        zkrec__creation_undo(&creation, 0);
    } else if (created) {
        char **node = creation.node ? &creation.node : &creation.path;
        *created = *node;
        *node = NULL;
        zkrec__path_strip(client->settings.root, *created);
    }
    zkrec__creation_free(&creation);
    return zkrec__call_end(&call, status);
}

/* Our own data proves nothing: two who add one to a counter write the same. */
static bool another_wrote_next_version(struct call *call, const struct question *set) {
    if (zkrec__call_insist(call, (struct question){.verb = ASK_DATA}) != ZKREC_OK) return false;
    const struct answer *node = &call->request.answer;
    return node->stat.version == (int64_t)set->version + 1 && !holds(node, set->data, set->size);
}

zkrec_status zkrec_set(zkrec_client *client, const char *path, const void *data, size_t size, int32_t version,
                       zkrec_stat *stat) {
    if (size > 0 && !data) return ZKREC_BAD_ARGUMENT;
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    if (status != ZKREC_OK) return status;

    struct question set = {.verb = ASK_SET, .data = data, .size = size, .version = version};
    status = zkrec__call_insist(&call, set);
    if (stat) *stat = call.request.answer.stat;
    if (status == ZKREC_BAD_VERSION && call.is_unsettled && another_wrote_next_version(&call, &set))
        call.is_unsettled = false;
    return zkrec__call_end(&call, status);
}

static zkrec_status delete_node(struct call *call, int32_t version) {
    zkrec_status status = zkrec__call_insist(call, (struct question){.verb = ASK_DELETE, .version = version});
    if (status == ZKREC_NO_NODE && call->is_unsettled) return ZKREC_OK;
    if (status == ZKREC_BAD_VERSION || status == ZKREC_NOT_EMPTY) call->is_unsettled = false; /* it is still there */
    return status;
}

zkrec_status zkrec_delete(zkrec_client *client, const char *path, int32_t version) {
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    return status == ZKREC_OK ? zkrec__call_end(&call, delete_node(&call, version)) : status;
}

zkrec_status zkrec_delete_guaranteed(zkrec_client *client, const char *path, int32_t version) {
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    if (status != ZKREC_OK) return status;
    struct removal *removal = zkrec__removal_new(client, call.path, version, false);
    if (!removal) return zkrec__call_end(&call, ZKREC_NO_MEMORY);

    status = delete_node(&call, version);
    if (zkrec__is_link_failure(status) || status == ZKREC_READ_ONLY)
        zkrec__removal_start(removal, NULL, 0);
    else
        zkrec__removal_free(removal);
    return zkrec__call_end(&call, status);
}
