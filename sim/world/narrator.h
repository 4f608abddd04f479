/* Tells the trace, in ZooKeeper's terms, what passes between clients and servers. */
#ifndef SIM_WORLD_NARRATOR_H
#define SIM_WORLD_NARRATOR_H

#include "sim/world/stream.h"

/* `created`, unless it is null, stands for the path. */
void describe_request(struct buffer *out, const struct zk_request *request, struct bytes created);

void narrate_message(const struct stream *stream, const struct zk_message *message);
void narrate_wait(const struct stream *stream, const struct zk_request *request);
void narrate_trigger(const struct stream *stream, const struct fault *fault, const struct zk_request *request);
/* The client has closed its end. */
void narrate_hang_up(const struct stream *stream);
/* The beginning and the end of a stream between two processes. */
void narrate_call(const struct stream *stream);
void narrate_parting(const struct stream_end *end);
void narrate_ensemble(struct world *world, const struct zk_event *event);
void narrate_role(struct world *world, int server, bool quiet);

#endif
