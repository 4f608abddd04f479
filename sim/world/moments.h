/* What a guided search needs of a run: a list of what its processes did, and a way to leave an earlier run's course.
 *
 * A branch gives chaos and the scheduler other random numbers from a certain moment on. Up to there the run is the one
 * that it branches from. Their choices are the run's departures, so a plan repeats it without knowing of branches. */
#ifndef SIM_WORLD_MOMENTS_H
#define SIM_WORLD_MOMENTS_H

#include "sim/world/stream.h"

enum { MOST_MOMENTS = 64 * 1024, MOST_BRANCHES = 16 };

enum moment_kind {
    MOMENT_START, /* of a life */
    MOMENT_REQUEST,
    MOMENT_REPLY,
    MOMENT_LOST_REPLY, /* to a write that went through */
    MOMENT_NOTIFICATION,
    MOMENT_DISCONNECT,
    MOMENT_RECONNECT, /* in vain, too */
    MOMENT_NEW_SESSION,
    MOMENT_HOLD,
    MOMENT_RELEASE,
    MOMENT_LABEL,
};

struct moment {
    uint64_t what; /* a hash of its kind and particulars, without ids and sequence numbers */
    uint32_t process_address, time_ms;
    enum moment_kind kind;
    bool is_in_chaos;
};

/* It holds no pointer, so that it can lie in memory that outlives the run's process. Later moments are dropped. */
struct moments {
    size_t count;
    struct moment each[MOST_MOMENTS];
};

struct branches {
    size_t count;
    struct branch {
        uint32_t moment; /* its index */
        uint32_t seed;
    } each[MOST_BRANCHES];
};

/* These do nothing unless the world has `moments`. `name` may be NULL. */
void moment_note(struct node *process, enum moment_kind kind, const char *name);
/* Before chaos aims at the request or notification, so that a branch can hit that very one. */
void moment_note_request(const struct stream *stream, const struct zk_request *request);
void moment_note_notification(const struct stream *stream, const struct zk_message *notification);
void moment_note_reply(const struct stream *stream, const struct zk_message *reply, bool is_lost);

/* Pings, handshakes and the watches that follow those are the client library's own, and no step of the program. */
static inline bool is_a_programs_step(const struct zk_request *request) {
    return request->op != ZK_PING && request->op != ZK_CONNECT && request->op != ZK_SET_WATCHES &&
           request->op != ZK_SET_WATCHES2;
}

#endif
