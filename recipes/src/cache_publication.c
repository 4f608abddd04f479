/* The writing of a value to a node that may be missing, so that no retry undoes a later write.
 *
 * Each write names the version that it replaces. Without that, one whose answer was lost could be applied again
 * after another client's, and readers would go back to the older value.
 */
#include "cache_publication.h"

#include <stdlib.h>
#include <string.h>

static bool has_arrived(zkrec_client *client, const char *path, const void *data, size_t size, int64_t after_zxid) {
    char *found;
    zkrec_stat stat;
    if (zkrec_get(client, path, &found, NULL, &stat) != ZKREC_OK) return false;
    bool is_same = stat.size == size && (size == 0 || memcmp(found, data, size) == 0);
    free(found);
    return is_same && stat.modified_zxid > after_zxid;
}

static zkrec_status attempt(zkrec_client *client, const char *path, const void *data, size_t size) {
    zkrec_stat before = {0};
    zkrec_status status = zkrec_exists(client, path, &before);
    if (status == ZKREC_OK)
        status = zkrec_set(client, path, data, size, before.version, NULL);
    else if (status == ZKREC_NO_NODE)
        status =
            zkrec_create(client, path, data, size, &(zkrec_create_options){.parents = ZKREC_CONTAINER_PARENTS}, NULL);
    return status == ZKREC_UNKNOWN && has_arrived(client, path, data, size, before.modified_zxid) ? ZKREC_OK : status;
}

static bool another_came_first(zkrec_status status) {
    return status == ZKREC_BAD_VERSION || status == ZKREC_NODE_EXISTS || status == ZKREC_NO_NODE;
}

zkrec_status zkrec__publish(zkrec_client *client, const char *path, const void *data, size_t size) {
    zkrec_status status;
    do status = attempt(client, path, data, size);
    while (another_came_first(status));
    return status;
}
