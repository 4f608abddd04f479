/* The world: named nodes, the links between them, and the ensemble on some of them.
 *
 * It is told the time and knows no thread, so the simulator and the TCP loop can both drive it. A call
 * that can be misused returns false or NULL, and leaves the cause in `error`. */
#ifndef SIM_WORLD_WORLD_H
#define SIM_WORLD_WORLD_H

#include <utlist.h>

#include "sim/base/duration.h"
#include "sim/base/invariant.h"
#include "sim/world/command.h"
#include "sim/world/random.h"
#include "sim/world/timers.h"
#include "sim/world/trace.h"
#include "sim/zookeeper/ensemble.h"

enum { MAX_NAME_LENGTH = 63, CLIENT_PORT = 2181 };
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define SCENARIO_PROCESS "test"
#define HOLDER_ROLE "@holder:"

/* At most this many requests in that time; 0 for any number. */
struct budget {
    int64_t requests, per_us;
};

struct node {
    char name[MAX_NAME_LENGTH + 1];
    struct world *world;
    int server; /* its number in the ensemble; -1 for a process */
    uint32_t address;
    unsigned moves; /* of a server; each has given its name another address */
    bool running, paused;
    bool is_spared; /* by the chaos that is running */
    uint64_t life;  /* counts its starts */
    void *process;  /* the driver's */
    struct ending {
        uint64_t life; /* the latest that has ended; 0 until one has */
        int status;    /* as a shell tells it */
        bool was_killed;
    } ending;
    int unexplained_status; /* the first but 0 that the scenario has neither caused nor asked for */
    uint64_t signals_sent;  /* in this life, a bit for each, from signal 1 */
    struct {
        int64_t delay_us; /* 0 if nobody restarts it */
        struct timer restart;
    } supervision;

    struct cut *cuts;
    struct stream_end *ends;
    struct port *ports;
    struct session *sessions;
    int64_t session_timeout_us; /* the latest that it was granted */
    struct refusals {
        int64_t count, first_us, last_us;
    } refusals; /* of its connections, with no pause between them */
    struct silence {
        const struct node *server;
        int64_t since_us, until_us, timeout_us;
    } silence;                /* the latest that it put up with until its session ended */
    const char *close_reason; /* the latest for which a server has closed a connection of its */
    int64_t lag_us;
    struct {
        int64_t offset_us, since_us, skew_ppm;
    } clock;
    unsigned condition; /* as the trace last told it */
    struct budget budget;
    int64_t spending_since_us, spent;
    int64_t triggered_us;   /* when a trigger last had its effect on it */
    unsigned recent_ops[2]; /* of its latest two messages, as zk_op_at numbers them */
    struct trail {          /* only for a guided search */
        uint64_t last_step; /* a hash of its latest request, reply or trouble */
        uint32_t visits;    /* how often a process of this run has come to its latest message from the same step */
        bool is_recovering; /* it has had no reply since it lost its connection */
    } trail;
    struct recent_message *recent_messages;
    int recent_message_count;
    struct output *output;
    UT_hash_handle hh;
};

struct session {
    int64_t id;
    int number; /* what timelines call it */
    struct node *node;
    int64_t timeout_us;
    struct timer rescue;
    struct session *prev, *next;
    UT_hash_handle hh;
};

struct probe;
struct moments;
struct branches;

/* What the world asks of whoever runs the processes. */
struct world_driver {
    void (*start)(struct node *process);
    void (*kill)(struct node *process);
    void (*set_paused)(struct node *process); /* as its `paused` now says */
    void (*signal)(struct node *process, int signal);
    bool (*probe)(struct probe *probe);           /* starts an attempt; false if it cannot just now */
    void (*branch)(uint64_t seed);                /* from now on, its own choices follow from this */
    void (*fail)(void *judge, const char *check); /* with the cause in the world's `error` */
    void (*echo)(const struct event *event);      /* of each event, as it is recorded */
    void (*warn)(const char *format, ...) PRINTF_LIKE(1, 2);
    void *judge;
    int64_t latency_us;
    int64_t wall_clock_ms;   /* Unix time at time 0 */
    enum zk_release release; /* these two, where set, override the cluster's options */
    bool is_stock;
};

struct fault_counts {
    uint64_t verbs[VERB_COUNT], actions[ACTION_COUNT];
    uint64_t rescues;
    uint64_t runs_with_chaos, runs_hit_by_chaos; /* in one run, 0 or 1 */
};

/* The departures that a run is to make instead of choosing its own, in order of time. */
struct plan {
    struct command **faults;
    size_t count, capacity;
};

struct world {
    uint64_t seed;
    int64_t now_us;
    struct timers timers;
    struct world_driver driver;
    struct trace *trace; /* NULL when nobody will read one */
    const struct plan *plan;
    uint32_t visits[1024];   /* for the trails, by a hash; a collision only blurs them */
    struct moments *moments; /* these two only in a guided search */
    const struct branches *branches;
    struct buffer error, line;
    struct fault_counts counts;

    struct node *nodes; /* by name, oldest first */
    struct stream *streams;
    uint16_t last_port;

    struct zk_ensemble *ensemble;
    struct zk_options cluster;
    struct node *servers[ZK_MAX_SERVERS];
    int server_count;
    struct timer ensemble_timer;
    struct buffer hosts;
    struct connect_string *connect_string; /* that the cluster was given, if any */
    struct session *sessions;              /* by id */
    int sessions_opened;
    size_t znode_count;
    struct zk_tree backup; /* without nodes until one is taken */
    int restores;          /* after each, a zxid may mean another write */

    struct trigger *scripted_triggers, *chaotic_triggers;
    int triggers_armed;
    bool rescue_is_on;
    bool omits_departures; /* from the trace, since no plan will be made of it */
    uint64_t fault_number; /* of the latest to be inflicted */
    struct undo *undos;
    struct chaos *chaos;
    struct budget budget; /* for a process that has none of its own */
    struct resource *resources;
    struct hold_rule *hold_rules;
    struct pattern *patterns;
    struct probe *probes;
    struct tunnel *tunnels;
    struct outside_write *writes;
};

#define FOR_EACH_NODE(each, of) for (struct node *each = (of)->nodes; each; (each) = (each)->hh.next)

/* The trace and the plan stay the caller's; either may be NULL. */
struct world *world_new(uint64_t seed, const struct world_driver *driver, struct trace *trace, const struct plan *plan);
/* The driver must have closed its ends of all streams. */
void world_free(struct world *world);
/* Restarts the ensemble empty, kills the driver's processes, and ends every fault, trigger, probe and tunnel. The nodes
 * and the time stay. No task may be pending. */
void world_reset(struct world *world);
/* Moves the clock to `now_us`, firing every timer on the way at its own time. */
void world_advance(struct world *world, int64_t now_us);

static inline void world_set_timer(struct world *world, struct timer *timer, int64_t due_us) {
    timers_set(&world->timers, timer, due_us);
}

/* Sets `error`, and returns false. */
bool world_refuse(struct world *world, const char *format, ...) PRINTF_LIKE(2, 3);
/* Records an event that happens now. */
void world_tell(struct world *world, struct event event, const char *format, ...) PRINTF_LIKE(3, 4);
/* Records a choice of this run's own, or with `line` above 0 that this line of the plan has applied. */
void world_note_departure(struct world *world, const struct command *departure, size_t line);

/* ---- Nodes (names.c finds them) ---- */

/* A process that is not running yet. */
struct node *world_add_process(struct world *world, const char *name);
/* A name may also be @leader, @holder:RESOURCE or @server:PROCESS, which is looked up now. */
struct node *world_find(struct world *world, const char *name);
struct node *world_find_process(struct world *world, const char *name);
bool world_check_name(struct world *world, const char *name);

struct node_list {
    struct node **nodes;
    size_t count;
};
/* From "a, b", up to a NULL, as one block for free(). A list without names has one that is empty. */
char **names_split(const char *names);
/* From "a, b". The caller frees `list->nodes`, whatever the result. */
bool world_find_all(struct world *world, const char *names, struct node_list *list);
/* Whether each name, if there are any, is a node's or may stand for one later. */
bool world_knows_all(struct world *world, const char *names);

void node_start(struct node *node);
void node_killed(struct node *node);
/* The driver calls this when a process ends by itself, with a status as a shell tells it. `how` is for the timeline. */
void node_ended(struct node *node, int status, const char *how);
bool node_was_sent(const struct node *process, int signal);
/* From now on it starts again that long after it has ended by itself, and no status of its is a failure. */
void node_supervise(struct node *process, int64_t delay_us);
/* The status of its latest life, which the scenario has asked for, and so is no failure. */
int node_claim_status(struct node *process);
/* That its session is connected to, or NULL. */
struct node *node_server(const struct node *process);
/* Takes a share of the resource, and lets chaos learn from it. False if there are now more than `limit`. */
bool node_hold(struct node *process, const char *resource, int limit);
int64_t node_wall_clock_us(const struct node *node);
/* Records the faults in force on each node for which they have changed. */
void world_tell_conditions(struct world *world);

/* ---- The cluster (cluster.c) ---- */

/* Gives zero fields their defaults. A negative number of connections is any number. */
bool world_check_cluster(struct world *world, struct zk_options *options);
/* With options that have passed that. Servers without an endpoint get a simulated one. */
bool world_start_cluster(struct world *world, struct zk_options options);
/* The ensemble, told the time. Whatever the caller then does to it, its next deadline is looked after. */
struct zk_ensemble *world_ensemble(struct world *world);
struct session *world_session(const struct world *world, int64_t id);
/* Notes whose it is, the first time. */
struct session *world_adopt_session(struct node *process, int64_t id);
/* With every server down, gives them this tree, or with NULL an empty one, in place of theirs. */
void world_restore_cluster(struct world *world, const struct zk_tree *backup);
void world_free_cluster(struct world *world);

#endif
