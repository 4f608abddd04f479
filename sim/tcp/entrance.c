/* Opens and closes a client's own ports. */
#include "sim/tcp/entrance.h"

struct entrance *entrance_open(struct bridges *bridges, const char *name, int count, int first_port) {
    struct entrance *entrance = NEW(struct entrance);
    bool is_reserved = true;
    for (int i = 0; i < count && is_reserved; i++) {
        struct listener *listener = &entrance->listeners[entrance->listener_count++];
        is_reserved = listener_reserve(listener, bridges, i, (uint16_t)(first_port ? first_port + i : 0));
        buffer_printf(&entrance->hosts, "%s127.0.0.1:%u", i ? "," : "", listener->port);
    }
    bool is_open = is_reserved && (bridges->world->ensemble == NULL || entrance_follow_servers(entrance) < 0);
    entrance->client = is_open ? world_add_process(bridges->world, name) : NULL;
    if (entrance->client == NULL) {
        entrance_close(entrance);
        return NULL;
    }
    for (int i = 0; i < count; i++) entrance->listeners[i].client = entrance->client;
    node_start(entrance->client);
    return entrance;
}

int entrance_follow_servers(struct entrance *entrance) {
    for (int i = 0; i < entrance->listener_count; i++)
        if (!listener_follow_server(&entrance->listeners[i])) return i;
    return -1;
}

void entrance_close(struct entrance *entrance) {
    for (int i = 0; i < entrance->listener_count; i++) listener_close(&entrance->listeners[i]);
    buffer_free(&entrance->hosts);
    free(entrance);
}
