/* Simulated TCP sockets, on the world's streams. A failure is a negative errno. */
#ifndef SIM_RUNTIME_SOCKET_H
#define SIM_RUNTIME_SOCKET_H

#include "sim/runtime/descriptors.h"

struct socket;

int socket_open(int flags);
/* NULL if the descriptor is anything else. */
struct socket *socket_of(int number);

/* An address that no node has is unreachable. */
int socket_connect(int number, struct zk_endpoint to);
/* SO_ERROR, which reading clears. */
int socket_take_error(struct socket *socket);
int socket_shut_down(struct socket *socket, bool reading, bool writing);
int socket_endpoint(const struct socket *socket, bool of_peer, struct zk_endpoint *endpoint);

#endif
