/* A TCP relay between one process and the real server, which faults can cut. */
#ifndef SCENARIOS_RACES_RELAY_H
#define SCENARIOS_RACES_RELAY_H

#include <stdatomic.h>

struct relay {
    int server_port, port;
    _Atomic enum { WHOLE, SILENT, REFUSING } state;
    int listener;
};

/* Listens on a free loopback port, and serves one connection at a time on a thread of its own. */
void start_relay(struct relay *relay, int server_port);

#endif
