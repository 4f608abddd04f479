/* The calls of zksim/server.h. Each is a task for the thread that runs the world. */
#include <zksim/server.h>

#include "sim/tcp/loop.h"
#include "sim/world/effects.h"
#include "sim/world/stream.h"

struct zksim_server {
    struct tcp_loop *loop;
    const char *hosts;
};

static __thread char last_error[512];

const char *zksim_server_error(void) { return last_error; }

static void keep_error(struct buffer *error) {
    if (error->size > 0) snprintf(last_error, sizeof last_error, "%s", error->data);
    buffer_free(error);
}

static bool call(zksim_server *cluster, bool (*task)(struct world *world, void *arg), void *arg) {
    struct buffer error = {0};
    if (cluster == NULL) buffer_append_text(&error, "the cluster is NULL");
    bool succeeded = cluster && tcp_loop_call(cluster->loop, task, arg, &error);
    keep_error(&error);
    return succeeded;
}

static bool find_hosts(struct world *world, void *hosts) {
    *(const char **)hosts = world->hosts.data;
    return true;
}

zksim_server *zksim_server_start(const zksim_server_options *options) {
    zksim_server_options given = options ? *options : (zksim_server_options){0};
    struct zk_options ensemble = {
        .voters = given.servers,
        .observers = given.observers,
        .tick_us = microseconds(given.tick_ms),
        .reap_interval_us = microseconds(given.reap_interval_ms),
        .read_only_mode = given.read_only_mode,
        .connections_per_address = given.connections_per_address,
    };
    struct buffer error = {0};
    struct tcp_loop *loop = tcp_loop_start(ensemble, given.port, &error);
    keep_error(&error);
    if (loop == NULL) return NULL;
    zksim_server *cluster = NEW(zksim_server);
    cluster->loop = loop;
    call(cluster, find_hosts, &cluster->hosts);
    return cluster;
}

void zksim_server_close(zksim_server *cluster) {
    if (cluster) tcp_loop_close(cluster->loop);
    free(cluster);
}

const char *zksim_server_hosts(const zksim_server *cluster) { return cluster ? cluster->hosts : NULL; }

static bool find_leader(struct world *world, void *name) {
    int leader = zk_ensemble_leader(world->ensemble);
    if (leader >= 0) *(const char **)name = world->servers[leader]->name;
    return leader >= 0 || world_refuse(world, "no server leads");
}

const char *zksim_server_leader(zksim_server *cluster) {
    const char *name = NULL;
    call(cluster, find_leader, &name);
    return name;
}

static bool refuse_names(struct world *world, const char *names) {
    return world_refuse(world, "unknown server in \"%.200s\"; the servers are zk1 to zk%d", names ? names : "",
                        world->server_count);
}

struct port_query {
    const char *server;
    int port;
};

static bool find_port(struct world *world, void *arg) {
    struct port_query *query = arg;
    const struct node *node = world_find(world, query->server);
    if (node == NULL || node->server < 0) return refuse_names(world, query->server);
    query->port = world->cluster.endpoints[node->server].port;
    return true;
}

int zksim_server_port(zksim_server *cluster, const char *server) {
    struct port_query query = {server, -1};
    call(cluster, find_port, &query);
    return query.port;
}

static bool inflict(struct world *world, void *fault) { return world_inflict(world, fault, BY_SCRIPT); }

/* The world also has a node for the clients, which is not the caller's to name. */
static bool are_servers(struct world *world, const char *names) {
    struct node_list list = {0};
    bool valid = world_find_all(world, names, &list);
    for (size_t i = 0; valid && i < list.count; i++) valid = list.nodes[i]->server >= 0;
    free(list.nodes);
    return valid || refuse_names(world, names);
}

/* With no list of nodes, on every server; a kill, on every server that runs. */
static bool inflict_on_servers(struct world *world, void *arg) {
    struct fault fault = *(struct fault *)arg;
    struct buffer all = {0};
    for (int i = 0; i < world->server_count; i++)
        if (fault.verb != VERB_KILL || world->servers[i]->running)
            buffer_printf(&all, "%s%s", all.size ? "," : "", world->servers[i]->name);
    if (fault.nodes == NULL) fault.nodes = all.data;
    if (fault.others == NULL && fault.verb == VERB_PARTITION) fault.others = all.data;
    bool succeeded = (fault.nodes || world_refuse(world, "no server is running")) && are_servers(world, fault.nodes) &&
                     (fault.others == NULL || are_servers(world, fault.others)) && inflict(world, &fault);
    buffer_free(&all);
    return succeeded;
}

static bool kill_with_resets(struct world *world, void *fault) {
    if (!inflict_on_servers(world, fault)) return false;
    for (int i = 0; i < world->server_count; i++)
        if (!world->servers[i]->running) streams_reset(world->servers[i], 0);
    return true;
}

bool zksim_server_stop(zksim_server *cluster, const char *servers) {
    return call(cluster, inflict_on_servers, &(struct fault){.verb = VERB_KILL, .nodes = servers});
}

bool zksim_server_kill(zksim_server *cluster, const char *servers) {
    return call(cluster, kill_with_resets, &(struct fault){.verb = VERB_KILL, .nodes = servers});
}

bool zksim_server_restart(zksim_server *cluster, const char *servers) {
    return call(cluster, inflict_on_servers, &(struct fault){.verb = VERB_RESTART, .nodes = servers});
}

bool zksim_server_partition(zksim_server *cluster, const char *servers, const char *other_servers) {
    return call(cluster, inflict_on_servers,
                &(struct fault){.verb = VERB_PARTITION, .nodes = servers, .others = other_servers});
}

bool zksim_server_heal(zksim_server *cluster) { return call(cluster, inflict, &(struct fault){.verb = VERB_HEAL}); }

bool zksim_server_expire_session(zksim_server *cluster, int64_t session_id) {
    return call(cluster, inflict, &(struct fault){.verb = VERB_EXPIRE_SESSION, .amount = session_id});
}
