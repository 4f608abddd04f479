/* A client on a bare socket, which does what no client library would. For one thread at a time. */
#ifndef HARNESS_SERVER_TESTS_RAW_CLIENT_H
#define HARNESS_SERVER_TESTS_RAW_CLIENT_H

#include "harness/server/tests/support.h"

enum { MAX_FRAME = 0xFFFFF /* jute.maxbuffer */, ADD_WATCH_OP = 106 };

/* A socket that is connected to this port of loopback, or -1 with errno set. */
int raw_connect(int port);
/* The same, with a session on it. */
int raw_session(int port);
/* Closes it with a reset. */
void raw_reset(int socket_number);
/* Reads to the end of the stream. Returns 0 if that was an orderly one, or else the errno. */
int raw_drain(int socket_number);

/* A frame, valid until the next is made. Each letter of `fields` takes an argument: i an int, b an int as one
 * byte, s a string, and z an int that is the size of a buffer of zeros. */
struct frame {
    const char *data;
    size_t size;
};
struct frame raw_frame(const char *fields, ...);
/* Whether all of it went out. */
bool raw_send(int socket_number, struct frame frame);
/* Reads one reply, and returns its error code. `first_int` may be NULL. */
int raw_reply(int socket_number, int *first_int);
/* Sends, and returns the reply's error code. */
int raw_call(int socket_number, struct frame frame);
struct frame raw_create(const char *path, int data_size, int mode);

#endif
