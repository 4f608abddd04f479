/* The Unix socket on which a run takes lines of the control protocol. */
#ifndef HARNESS_COMMAND_SOCKET_H
#define HARNESS_COMMAND_SOCKET_H

#include <sys/un.h>

#include "harness/server/control.h"

enum { MOST_LINE_SIZE = 1 << 20 };

struct control_socket {
    int file;
    uv_pipe_t listener;
    struct control *control; /* NULL until it serves */
    struct caller *callers;
};

/* Ends the program if the path is too long. */
struct sockaddr_un control_socket_address(const char *path);
/* At `path`, or with NULL in the run's folder, and puts that into the environment. It is removed when the process or
 * a fork of it exits. Ends the program if it cannot. */
void control_socket_bind(struct control_socket *socket, const char *path);
void control_socket_serve(struct control_socket *socket, struct control *control);
/* After control_close. */
void control_socket_close(struct control_socket *socket);

#endif
