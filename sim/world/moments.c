/* Lists a run's moments, and takes its branches. */
#include "sim/world/moments.h"

#include <ctype.h>

#include "sim/world/chaos.h"

/* A name with a digit in it may hold a UUID, a session's id or a sequence number, so none of their characters count. */
static uint64_t hash_masked(uint64_t hash, struct bytes path) {
    for (size_t start = 0, end; start < path.size; start = end + 1) {
        bool has_digit = false;
        for (end = start; end < path.size && path.data[end] != '/'; end++)
            has_digit |= isdigit((unsigned char)path.data[end]) != 0;
        for (const char *at = path.data + start; at < path.data + end; at++)
            if (!has_digit || !(isxdigit((unsigned char)*at) || *at == '-')) hash = hash * 31 + (unsigned char)*at;
        hash = scramble(hash + 1);
    }
    return hash;
}

static uint64_t hash_request(const struct zk_request *request) {
    uint64_t hash = hash_masked(hash_number((uint64_t)request->op, request->watch), request->path);
    struct wire_reader parts = wire_reader(request->body);
    struct zk_request part;
    if (zk_request_is_multi(request) && zk_request_next_part(&parts, &part))
        hash = hash_masked(hash_number(hash, (uint64_t)part.op), part.path);
    return hash;
}

static void extend_trail(struct node *process, enum moment_kind kind, uint64_t what) {
    struct trail *trail = &process->trail;
    uint64_t from_last_step = hash_number(trail->last_step, what);
    uint32_t *visits = &process->world->visits[from_last_step % COUNT(process->world->visits)];
    switch (kind) {
    case MOMENT_NOTIFICATION: trail->visits = ++*visits; break;
    case MOMENT_REQUEST: *trail = (struct trail){from_last_step, ++*visits, trail->is_recovering}; break;
    case MOMENT_DISCONNECT: *trail = (struct trail){from_last_step, .is_recovering = true}; break;
    case MOMENT_NEW_SESSION: trail->last_step = what; break;
    case MOMENT_START:
    case MOMENT_REPLY: *trail = (struct trail){.last_step = what}; break;
    default: break;
    }
}

static void add(struct node *process, enum moment_kind kind, uint64_t particulars) {
    struct world *world = process->world;
    uint64_t what = hash_number(hash_number(0, kind), particulars);
    extend_trail(process, kind, what);
    size_t index = world->moments->count;
    if (index == MOST_MOMENTS) return;
    world->moments->each[world->moments->count++] = (struct moment){
        what, process->address, (uint32_t)(world->now_us / MILLISECOND_US), kind, chaos_is_running(world)};
    for (size_t i = 0; i < world->branches->count; i++) {
        if (world->branches->each[i].moment != index) continue;
        chaos_branch(process, kind == MOMENT_REQUEST || kind == MOMENT_NOTIFICATION, world->branches->each[i].seed);
        world->driver.branch(world->branches->each[i].seed);
    }
}

void moment_note(struct node *process, enum moment_kind kind, const char *name) {
    if (process->world->moments) add(process, kind, hash_masked(0, bytes_of(name)));
}

/* Once its client has hung up, a connection's traffic would mingle with that of the next connection, or life. */
static bool is_followed(const struct stream *stream) {
    return stream->client.node->world->moments && !stream->client.closed;
}

void moment_note_request(const struct stream *stream, const struct zk_request *request) {
    if (is_followed(stream) && is_a_programs_step(request))
        add(stream->client.node, MOMENT_REQUEST, hash_request(request));
}

void moment_note_notification(const struct stream *stream, const struct zk_message *notification) {
    if (is_followed(stream))
        add(stream->client.node, MOMENT_NOTIFICATION, hash_masked(notification->change, notification->request->path));
}

void moment_note_reply(const struct stream *stream, const struct zk_message *reply, bool is_lost) {
    const struct zk_request *request = reply->request;
    struct node *process = stream->client.node;
    if (!is_followed(stream) || request->op == ZK_NOTIFICATION) return;
    if (is_lost) {
        if (zk_request_is_write(request) && reply->error == ZK_OK) add(process, MOMENT_LOST_REPLY, 0);
    } else if (request->op == ZK_CONNECT) {
        add(process, request->connect.session ? MOMENT_RECONNECT : MOMENT_NEW_SESSION, (uint64_t)reply->error);
    } else if (is_a_programs_step(request)) {
        add(process, MOMENT_REPLY, hash_number(hash_request(request), (uint64_t)reply->error));
    }
}
