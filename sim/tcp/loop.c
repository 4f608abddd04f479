/* Drives the world from a libuv loop, and lets other threads ask things of it. */
#include "sim/tcp/loop.h"

#include <pthread.h>
#include <signal.h>

#include "sim/tcp/listener.h"
#include "sim/world/effects.h"

struct call {
    bool (*task)(struct world *world, void *arg);
    void *arg;
    struct buffer *error;
    enum { WAITING, RAN, RETURNED } state;
    bool succeeded;
};

struct tcp_loop {
    uv_loop_t uv;
    uv_timer_t timer;
    uv_prepare_t before_polling;
    uv_async_t doorbell;
    struct bridges bridges;
    struct listener listeners[ZK_MAX_SERVERS];
    int listener_count;

    pthread_t thread;
    pthread_mutex_t lock; /* for the next three */
    pthread_cond_t changed;
    struct call *call;
    bool closing;
};

static void on_timer(uv_timer_t *timer) { (void)timer; /* waking the loop is enough */ }

static void run_task(struct tcp_loop *loop, struct call *call) {
    struct world *world = loop->bridges.world;
    call->succeeded = call->task(world, call->arg);
    for (int i = 0; i < loop->listener_count; i++) {
        if (listener_follow_server(&loop->listeners[i])) continue;
        call->succeeded = false; /* and a server that nobody can reach must not count as running */
        world_inflict(world, &(struct fault){.verb = VERB_KILL, .nodes = world->servers[i]->name}, BY_SCRIPT);
    }
    if (!call->succeeded) buffer_append_text(call->error, world->error.data);
    call->state = RAN;
}

/* Whatever woke the loop has only told the world. Here the world acts on it, and the results go out. */
static void before_polling(uv_prepare_t *prepare) {
    struct tcp_loop *loop = prepare->data;
    struct world *world = loop->bridges.world;
    pthread_mutex_lock(&loop->lock);
    bridges_tell_time(&loop->bridges);
    if (loop->call && loop->call->state == WAITING) run_task(loop, loop->call);
    do {
        world_advance(world, world->now_us);
    } while (bridges_flush(&loop->bridges));
    if (loop->call && loop->call->state == RAN && !zk_ensemble_is_electing(world->ensemble)) {
        loop->call->state = RETURNED;
        pthread_cond_broadcast(&loop->changed);
    }
    pthread_mutex_unlock(&loop->lock);

    int64_t next_us = timers_next_us(&world->timers);
    uv_update_time(&loop->uv);
    if (next_us != NEVER)
        uv_timer_start(&loop->timer, on_timer, (uint64_t)((next_us - world->now_us) / MILLISECOND_US + 1), 0);
}

static void close_handles(struct tcp_loop *loop) {
    bridges_close(&loop->bridges);
    for (int i = 0; i < loop->listener_count; i++) listener_close(&loop->listeners[i]);
    uv_close((uv_handle_t *)&loop->timer, NULL);
    uv_close((uv_handle_t *)&loop->before_polling, NULL);
    uv_close((uv_handle_t *)&loop->doorbell, NULL);
}

static void on_doorbell(uv_async_t *doorbell) {
    struct tcp_loop *loop = doorbell->data;
    pthread_mutex_lock(&loop->lock);
    if (loop->closing) close_handles(loop);
    pthread_mutex_unlock(&loop->lock);
}

static void *run(void *arg) {
    struct tcp_loop *loop = arg;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    return NULL;
}

static void free_loop(struct tcp_loop *loop) {
    uv_loop_close(&loop->uv);
    world_free(loop->bridges.world);
    pthread_cond_destroy(&loop->changed);
    pthread_mutex_destroy(&loop->lock);
    free(loop);
}

static bool start_world(struct tcp_loop *loop, struct zk_options options, int first_port) {
    struct world *world = loop->bridges.world;
    if (!world_check_cluster(world, &options)) return false;
    int count = options.voters + options.observers;
    if (first_port < 0 || first_port > UINT16_MAX + 1 - count)
        return world_refuse(world, "the first port must be from 1 to %d, or 0 for any, not %d", UINT16_MAX + 1 - count,
                            first_port);
    for (int i = 0; i < count; i++) {
        struct listener *listener = &loop->listeners[loop->listener_count++];
        if (!listener_reserve(listener, &loop->bridges, i, (uint16_t)(first_port ? first_port + i : 0))) return false;
        options.endpoints[i] = (struct zk_endpoint){INADDR_LOOPBACK, listener->port};
    }
    if (!world_start_cluster(world, options)) return false;
    for (int i = 0; i < count; i++)
        if (!listener_follow_server(&loop->listeners[i])) return false;
    return true;
}

/* Signals are the caller's business, and a write to a client that has gone must not raise SIGPIPE. */
static bool start_thread(struct tcp_loop *loop) {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    int error = pthread_create(&loop->thread, NULL, run, loop);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return error == 0 || world_refuse(loop->bridges.world, "cannot start a thread: %s", strerror(error));
}

struct tcp_loop *tcp_loop_start(struct zk_options options, int first_port, struct buffer *error) {
    struct tcp_loop *loop = NEW(struct tcp_loop);
    int status = uv_loop_init(&loop->uv);
    if (status != 0) {
        buffer_printf(error, "cannot start an event loop: %s", uv_strerror(status));
        free(loop);
        return NULL;
    }
    pthread_mutex_init(&loop->lock, NULL);
    pthread_cond_init(&loop->changed, NULL);
    loop->before_polling.data = loop->doorbell.data = loop;
    uv_timer_init(&loop->uv, &loop->timer);
    uv_async_init(&loop->uv, &loop->doorbell, on_doorbell);
    uv_prepare_init(&loop->uv, &loop->before_polling);
    uv_prepare_start(&loop->before_polling, before_polling);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct world_driver driver = {.wall_clock_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000};
    struct world *world = world_new((uint64_t)now.tv_nsec, &driver, NULL, NULL);
    loop->bridges = (struct bridges){
        .uv = &loop->uv, .world = world, .clients = world_add_process(world, CLIENTS_NODE), .began_ns = uv_hrtime()};
    node_start(loop->bridges.clients);
    if (start_world(loop, options, first_port) && start_thread(loop)) return loop;

    buffer_append_text(error, world->error.data);
    close_handles(loop);
    run(loop);
    free_loop(loop);
    return NULL;
}

bool tcp_loop_call(struct tcp_loop *loop, bool (*task)(struct world *world, void *arg), void *arg,
                   struct buffer *error) {
    struct call call = {.task = task, .arg = arg, .error = error};
    pthread_mutex_lock(&loop->lock);
    while (loop->call) pthread_cond_wait(&loop->changed, &loop->lock);
    loop->call = &call;
    uv_async_send(&loop->doorbell);
    while (call.state != RETURNED) pthread_cond_wait(&loop->changed, &loop->lock);
    loop->call = NULL;
    pthread_cond_broadcast(&loop->changed);
    pthread_mutex_unlock(&loop->lock);
    return call.succeeded;
}

void tcp_loop_close(struct tcp_loop *loop) {
    pthread_mutex_lock(&loop->lock);
    loop->closing = true;
    uv_async_send(&loop->doorbell);
    pthread_mutex_unlock(&loop->lock);
    pthread_join(loop->thread, NULL);
    free_loop(loop);
}
