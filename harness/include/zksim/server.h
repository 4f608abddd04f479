/* A ZooKeeper server or cluster for tests that cannot be simulated: zksim's ensemble on real loopback
 * sockets and in real time, on a thread inside the calling process. It interposes nothing, and nothing
 * about it is deterministic. Data lives in memory only.
 *
 * Servers are named "zk1", "zk2", ...; `servers` takes a comma-separated list, or NULL for all. Several
 * clusters can run at once, and any thread may make any call. A call that changes the cluster returns once
 * the change is in force and any election that is under way has ended. A call that fails returns false,
 * NULL or -1, and changes nothing. */
#ifndef ZKSIM_SERVER_H
#define ZKSIM_SERVER_H

#include <stdbool.h>
#include <stdint.h>

/* The release that this header belongs to. */
#define ZKSIM_SERVER_VERSION_MAJOR 0
#define ZKSIM_SERVER_VERSION_MINOR 2
#define ZKSIM_SERVER_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct zksim_server zksim_server;

/* A zero field means its default, and the struct grows only at the end. */
typedef struct zksim_server_options {
    int servers;                 /* 1 to 7; default 1, a standalone server */
    int64_t tick_ms;             /* ZooKeeper's tickTime, which clamps session timeouts to 2..20 ticks; default 2000 */
    int port;                    /* of zk1, with the others on the next ports; default any free ones */
    int observers;               /* up to 5 more servers, named after the voters, which serve clients and do not vote */
    bool read_only_mode;         /* a server without a quorum serves clients that ask for that */
    int64_t reap_interval_ms;    /* between sweeps for empty containers and TTL nodes; default 60000 */
    int connections_per_address; /* to one server (maxClientCnxns); default 60, -1 for any number */
    const char *zookeeper;       /* the release to play: "3.8.0", the default, or "3.9" */
    bool stock;                  /* as a server with default settings, refuse TTL nodes and all words but srvr */
    int max_buffer_bytes;        /* the longest request (jute.maxbuffer), 64 bytes to 64 MB; default 0xFFFFF */
} zksim_server_options;

/* Returns once it serves. `options` may be NULL. */
zksim_server *zksim_server_start(const zksim_server_options *options);
/* Leaves no thread, socket or memory behind. No other call may be under way. NULL is allowed. */
void zksim_server_close(zksim_server *cluster);
/* Why this thread's latest failed call failed. */
const char *zksim_server_error(void);

/* The connect string; valid until the cluster is closed, as is the next. */
const char *zksim_server_hosts(const zksim_server *cluster);
/* The server that leads the newest epoch, or NULL while none does. */
const char *zksim_server_leader(zksim_server *cluster);
int zksim_server_port(zksim_server *cluster, const char *server);

/* A server that is down keeps its port and its data. Stopping closes its connections; killing resets them. */
bool zksim_server_stop(zksim_server *cluster, const char *servers);
bool zksim_server_kill(zksim_server *cluster, const char *servers);
/* Stops those that still run, then starts them again. */
bool zksim_server_restart(zksim_server *cluster, const char *servers);

/* Silently cuts the links between two sets of servers. Clients still reach them all. */
bool zksim_server_partition(zksim_server *cluster, const char *servers, const char *other_servers);
bool zksim_server_heal(zksim_server *cluster);
/* Ends a session that is alive, as its timeout would; without a quorum, as soon as there is one. */
bool zksim_server_expire_session(zksim_server *cluster, int64_t session_id);

/* A connect string of that client's own, valid until the cluster is closed. Whoever uses it is the node `name` to the
 * next call; those who use zksim_server_hosts are together the node "test". Up to 256 names, made of letters, digits
 * and "_.-". */
const char *zksim_server_client(zksim_server *cluster, const char *name);
/* Does what `zksim ctl` does with the same words, except spawn: "isolate a", "on a create /lock/x* lose-reply",
 * "wait /lock children 1 within 10s", "status". See zksim-ctl(1). Other threads' calls go on while one waits.
 * Unless `reply` is NULL, it gets the reply as JSON, for free(), or NULL after a failure. */
bool zksim_server_control(zksim_server *cluster, const char *line, char **reply);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
