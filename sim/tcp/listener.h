/* A server's real port, which listens while the server runs and stays reserved while it is down. */
#ifndef SIM_TCP_LISTENER_H
#define SIM_TCP_LISTENER_H

#include "sim/tcp/bridge.h"

struct listener {
    struct bridges *bridges;
    struct node *client; /* whoever connects to it */
    int server;
    uint16_t port;
    int reservation; /* a socket that is bound and never listens */
    uv_tcp_t *handle;
};

/* These leave the cause of a failure in the world's `error`. With `port` 0, any free one. */
bool listener_reserve(struct listener *listener, struct bridges *bridges, int server, uint16_t port);
/* Starts or stops listening, as the server now runs or not. */
bool listener_follow_server(struct listener *listener);
void listener_close(struct listener *listener);

#endif
