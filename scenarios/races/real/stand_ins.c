/* The few calls of zksim.h that some scripts need, in real time and on a real server. */
#include "real/stand_ins.h"

#include <stdarg.h>
#include <unistd.h>

#include "kit/exhibit.h"
#include "real/relay.h"

enum { MOST_PROCESSES = 4, MESSAGE_SIZE = 256 };

static struct process {
    const char *name;
    void (*main)(void *arg);
    void *arg;
    struct relay relay;
} processes[MOST_PROCESSES];
static size_t process_count;
static __thread const struct process *self;

static int server_port;
static struct text root;
static struct session onlooker;

/* ---- The verdict ---- */

static _Noreturn void conclude(const char *failure) {
    bool is_right = is_fixed ? failure == NULL : failure && is_its_own_violation(exhibit, failure);
    printf("%s %s, %s: %s\n", is_right ? "ok   " : "WRONG", exhibit->id, is_fixed ? "fixed" : "flawed",
           failure ? failure : "passes");
    fflush(stdout);
    _exit(!is_right);
}

void zksim_internal_fail(const char *file, int line, const char *condition, const char *format, ...) {
    (void)file, (void)line, (void)condition;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    conclude(message);
}

void play_for_real(int port) {
    zoo_set_debug_level(0);
    server_port = port;
    session_open(&onlooker);
    zksim_check(session_await_connection(&onlooker, zksim_now() + RECOVERY_MS), "no server is on port %d", port);
    root = zk_create(&onlooker, "/play-", "", ZOO_PERSISTENT_SEQUENTIAL).text;
    exhibit->script();
    conclude(NULL);
}

/* ---- Time ---- */

int64_t zksim_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void zksim_sleep(int64_t ms) { nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL); }

static const char *awaited;
static int64_t awaited_until_ms;

void zksim_internal_begin_waiting(const char *file, int line, const char *condition, int64_t within_ms) {
    (void)file, (void)line;
    awaited = condition;
    awaited_until_ms = zksim_now() + (within_ms < SESSION_MS ? SESSION_MS : within_ms); /* a JVM is slow to warm up */
}

void zksim_internal_wait(void) {
    zksim_check(zksim_now() < awaited_until_ms, "still false: %s", awaited);
    zksim_sleep(10);
}

void zksim_internal_end_waiting(void) {}

/* ---- Processes and their links ---- */

void zksim_cluster_start(const zksim_cluster_options *options) { (void)options; }

const char *zksim_hosts(void) {
    static __thread struct text hosts;
    hosts = format_text("127.0.0.1:%d%s", self ? self->relay.port : server_port, root.of);
    return hosts.of;
}

static void *live(void *process) {
    self = process;
    self->main(self->arg);
    return NULL;
}

void zksim_spawn(const char *name, void (*main)(void *arg), void *arg) {
    zksim_check(process_count < MOST_PROCESSES, "too many processes");
    struct process *process = &processes[process_count++];
    *process = (struct process){.name = name, .main = main, .arg = arg};
    start_relay(&process->relay, server_port);
    pthread_create(&(pthread_t){0}, NULL, live, process);
}

static void set_links(const char *name, int state) {
    for (size_t i = 0; i < process_count; i++)
        if (name == NULL || strcmp(name, processes[i].name) == 0) processes[i].relay.state = state;
}

void zksim_isolate(const char *nodes) { set_links(nodes, SILENT); }

void zksim_refuse(const char *nodes) { set_links(nodes, REFUSING); }

void zksim_heal(void) { set_links(NULL, WHOLE); }

/* ---- Checks ---- */

static atomic_int holders;

void zksim_hold(const char *resource, int limit) {
    int count = ++holders;
    zksim_check(count <= limit, "\"%s\" has %d holders, limit %d", resource, count, limit);
}

void zksim_release(const char *resource) { zksim_check(--holders >= 0, "nobody holds \"%s\"", resource); }

const char *const *zksim_children(const char *path) {
    static struct reply listing;
    static const char *names[MOST_CHILDREN + 1];
    listing = zk_children(&onlooker, format_text("%s%s", root.of, path).of, NO_WATCH);
    for (int i = 0; i < listing.child_count; i++) names[i] = listing.children[i].of;
    names[listing.child_count] = NULL;
    return listing.status == ZOK ? names : NULL;
}
