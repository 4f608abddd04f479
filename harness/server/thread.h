/* A TCP loop and its control on a thread of their own, which other threads ask things of. */
#ifndef HARNESS_SERVER_THREAD_H
#define HARNESS_SERVER_THREAD_H

#include "harness/server/control.h"

struct loop_thread;

/* Returns once it serves; NULL, with the cause in `error`, if it cannot. */
struct loop_thread *loop_thread_start(const struct tcp_options *options, struct buffer *error);
/* Submits a request that has no `answer`, and returns its reply, for the caller to free. */
json_t *loop_thread_ask(struct loop_thread *thread, struct request request);
void loop_thread_close(struct loop_thread *thread);

#endif
