/* The world on real loopback sockets and in real time, on a thread of its own. */
#ifndef SIM_TCP_LOOP_H
#define SIM_TCP_LOOP_H

#include "sim/world/world.h"

/* All real clients together are this one node. */
#define CLIENTS_NODE "clients"

struct tcp_loop;

/* Server i listens on `first_port` + i, or with 0 on any free port. Returns once they serve; NULL, with the
 * cause in `error`, if they cannot. */
struct tcp_loop *tcp_loop_start(struct zk_options options, int first_port, struct buffer *error);
/* Runs `task` on the loop's thread, and returns once what it did has reached the sockets and no election is
 * under way. False, with the cause in `error`, if the task returned false or a port could not be opened. */
bool tcp_loop_call(struct tcp_loop *loop, bool (*task)(struct world *world, void *arg), void *arg,
                   struct buffer *error);
void tcp_loop_close(struct tcp_loop *loop);

#endif
