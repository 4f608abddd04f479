/* Makes a real socket the client's end of a stream in the world. */
#ifndef SIM_TCP_BRIDGE_H
#define SIM_TCP_BRIDGE_H

#include <uv.h>

#include "sim/world/stream.h"

struct bridges {
    uv_loop_t *uv;
    struct world *world;
    int speed; /* the world's time runs this many times as fast as real time */
    uint64_t began_ns;
    int64_t slipped_us; /* how far the world has fallen behind that for good */
    struct bridge *open;
    char scratch[64 * 1024];
};

/* Brings the world up to the real time. */
void bridges_tell_time(struct bridges *bridges);
void bridge_accept(struct bridges *bridges, uv_stream_t *listener, struct node *client, int server);
/* Passes on to the sockets what has happened to their streams. Returns whether that gave the world more to do. */
bool bridges_flush(struct bridges *bridges);
void bridges_close(struct bridges *bridges);

#endif
