/* The calls that read a znode. */
#include "call.h"

zkrec_status zkrec_get(zkrec_client *client, const char *path, char **data, size_t *size, zkrec_stat *stat) {
    if (data) *data = NULL;
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    if (status != ZKREC_OK) return status;

    status = zkrec__call_insist(&call, (struct question){.verb = ASK_DATA});
    struct answer *answer = &call.request.answer;
    if (size) *size = answer->stat.size;
    if (stat) *stat = answer->stat;
    if (data) {
        *data = answer->data;
        answer->data = NULL;
    }
    return zkrec__call_end(&call, status);
}

zkrec_status zkrec_exists(zkrec_client *client, const char *path, zkrec_stat *stat) {
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    if (status != ZKREC_OK) return status;

    status = zkrec__call_insist(&call, (struct question){.verb = ASK_EXISTS});
    if (stat) *stat = call.request.answer.stat;
    return zkrec__call_end(&call, status);
}

zkrec_status zkrec_children(zkrec_client *client, const char *path, zkrec_strings *names) {
    if (names) *names = (zkrec_strings){0};
    struct call call;
    zkrec_status status = zkrec__call_begin(&call, client, path, false);
    if (status != ZKREC_OK) return status;

    status = zkrec__call_insist(&call, (struct question){.verb = ASK_CHILDREN});
    if (names) {
        *names = call.request.answer.children;
        call.request.answer.children = (zkrec_strings){0};
    }
    return zkrec__call_end(&call, status);
}
