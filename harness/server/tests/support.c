/* What the tests of the TCP server share. */
#include "harness/server/tests/support.h"

#include <dirent.h>
#include <malloc.h>

enum { MOST_OPEN = 16, SESSION_TIMEOUT_MS = 30000 };

static zksim_server *clusters[MOST_OPEN];
static struct client clients[MOST_OPEN];
static int cluster_count, client_count;

zksim_server *start(zksim_server_options options) {
    assert_true(cluster_count < MOST_OPEN);
    zksim_server *cluster = clusters[cluster_count++] = zksim_server_start(&options);
    if (cluster == NULL) fail_msg("%s", zksim_server_error());
    return cluster;
}

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *client) {
    (void)zk, (void)path;
    if (type == ZOO_SESSION_EVENT) ((struct client *)client)->state = state;
}

struct client *connect_to_hosts(const char *hosts, int flags) {
    assert_true(client_count < MOST_OPEN);
    zoo_set_debug_level((ZooLogLevel)0);
    struct client *client = &clients[client_count++];
    client->state = 0;
    client->zk = zookeeper_init(hosts, on_event, SESSION_TIMEOUT_MS, NULL, client, flags);
    assert_non_null(client->zk);
    eventually(client->state == ZOO_CONNECTED_STATE || client->state == ZOO_READONLY_STATE);
    return client;
}

int close_everything(void **state) {
    (void)state;
    while (client_count > 0) zookeeper_close(clients[--client_count].zk);
    while (cluster_count > 0) zksim_server_close(clusters[--cluster_count]);
    return 0;
}

struct client *connect_to(zksim_server *cluster, const char *server, int flags) {
    char hosts[32];
    snprintf(hosts, sizeof hosts, "127.0.0.1:%d", zksim_server_port(cluster, server));
    return connect_to_hosts(hosts, flags);
}

int create(const struct client *client, const char *path, int mode) {
    return zoo_create(client->zk, path, "", 0, &ZOO_OPEN_ACL_UNSAFE, mode, NULL, 0);
}

static void ignore_reply(int status, const char *path, const void *context) { (void)status, (void)path, (void)context; }

int exists(const struct client *client, const char *path) {
    zoo_async(client->zk, "/", ignore_reply, NULL);
    return zoo_exists(client->zk, path, 0, NULL);
}

int count_entries(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    assert_true(count > 0);
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    return count;
}

/* A sanitizer has a heap of its own. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

size_t heap_size(void) {
    if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
