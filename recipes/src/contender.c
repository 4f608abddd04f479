/* One place in a queue of ephemeral sequential nodes, which is granted while nobody is in its way.
 *
 * It goes through its steps one round trip at a time. News that spoils what a step found sends it back to
 * that step and begins a new generation, and an answer from an older generation is ignored.
 */
#include "contender.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "clock.h"
#include "copy.h"
#include "creation.h"
#include "invariant.h"
#include "path.h"
#include "queue.h"
#include "removal.h"
#include "task.h"
#include "watches.h"

/* The nodes of a busy lock are gone again before this, and a watch on each would be a sixth of all its requests. */
enum { OWN_WATCH_DELAY_MS = 25 };

enum step { CREATE_NODE, LIST_QUEUE, WATCH_PREDECESSOR, WATCH_OWN_NODE, REST };

struct contender {
    struct task task;
    struct request request;
    struct creation creation; /* zero while it has no name for its node */
    struct watcher own_watcher, predecessor_watcher;
    struct contender_options options;
    char *directory, *data, *predecessor;
    int64_t token;        /* of the present node */
    int64_t own_watch_ms; /* when that is due to be watched */

    enum step step;
    uint64_t generation, asked_in_generation;
    bool is_asking;
    bool has_turn;       /* the last listing showed nobody in the way of the present node */
    bool is_second;      /* it showed only the predecessor, and whoever comes later stands behind */
    bool is_unconfirmed; /* since a disconnect, in which another may have made a node of that name */
    bool is_watching_own_node;
    bool is_pinned, is_withdrawn;
    struct contender_state state;
};

static void proceed(struct contender *self);

static void report(struct contender *self) {
    if (!self->is_withdrawn) self->options.on_state(self->options.owner, &self->state);
}

static void grant(struct contender *self) {
    INVARIANT(self->has_turn && self->step >= WATCH_OWN_NODE && self->token != 0);
    INVARIANT(self->state.failure == ZKREC_OK && !self->is_withdrawn);
    if (self->state.is_granted) return;
    self->state.is_granted = true;
    self->state.grants++;
    self->state.token = self->token;
    report(self);
}

/* Ends the grant, or turns the doubt that ended it into loss. */
static void end_grant(struct contender *self, zkrec_status reason) {
    bool was_in_doubt = self->state.reason == ZKREC_CONNECTION_LOSS && reason != ZKREC_CONNECTION_LOSS;
    if (!self->state.is_granted && !was_in_doubt) return;
    self->state.is_granted = false;
    self->state.reason = reason;
    report(self);
}

static void go_back_to(struct contender *self, enum step step) {
    if (self->step < step) return;
    self->step = step;
    self->generation++;
}

static void fail(struct contender *self, zkrec_status failure) {
    if (self->state.failure != ZKREC_OK) return;
    self->state.failure = self->state.reason = failure;
    self->state.is_granted = false;
    self->generation++;
    report(self);
}

static void stop_watching(struct contender *self) {
    zkrec__watcher_stop(self->task.client, &self->own_watcher);
    zkrec__watcher_stop(self->task.client, &self->predecessor_watcher);
    self->is_watching_own_node = false;
}

static void lose_node(struct contender *self, zkrec_status reason) {
    stop_watching(self);
    self->has_turn = false;
    if (self->is_pinned) {
        fail(self, reason);
        return;
    }
    end_grant(self, reason);
    go_back_to(self, CREATE_NODE);
}

/* ---- What each step makes of its answer. ZKREC_NO_NODE from these means that our own node is gone. ---- */

static const char *name_of(const struct contender *self) { return strrchr(self->creation.node, '/') + 1; }

static void settle(struct contender *self) { self->step = self->is_watching_own_node ? REST : WATCH_OWN_NODE; }

static zkrec_status take_turn(struct contender *self) {
    zkrec__watcher_stop(self->task.client, &self->predecessor_watcher);
    self->has_turn = true;
    settle(self);
    if (!self->is_unconfirmed) grant(self);
    return ZKREC_OK;
}

static zkrec_status take_node(struct contender *self) {
    if (self->creation.status != ZKREC_OK) return self->creation.status;
    const struct contender *writer = self->options.writer;
    self->token = writer ? writer->token : self->creation.request.answer.stat.created_zxid;
    self->own_watch_ms = self->options.is_election ? 0 : zkrec__deadline_ms(OWN_WATCH_DELAY_MS);
    self->is_unconfirmed = !zkrec__is_writable(self->task.client);
    self->step = LIST_QUEUE;
    return self->options.skips_listing ? take_turn(self) : ZKREC_OK;
}

static zkrec_status wait_for(struct contender *self, const char *name) {
    if (self->is_pinned) return ZKREC_NO_NODE; /* as good as gone */
    zkrec_status status = zkrec__check_for_stuck_node(self->task.client, self->options.path);
    if (status != ZKREC_OK) return status;
    self->has_turn = false;
    end_grant(self, ZKREC_NO_NODE);
    if (!self->state.was_behind) {
        self->state.was_behind = true;
        report(self);
    }
    free(self->predecessor);
    status = zkrec_path_join(self->directory, name, &self->predecessor);
    if (status == ZKREC_OK) self->step = WATCH_PREDECESSOR;
    return status;
}

static zkrec_status find_place(struct contender *self, struct answer *listing) {
    const struct contender_options *options = &self->options;
    zkrec_strings *names = &listing->children;
    size_t place;
    zkrec_status status = listing->status;
    if (status == ZKREC_OK) status = zkrec__queue_sort(names, options->marker);
    if (status == ZKREC_OK) status = zkrec__queue_place(names, options->marker, name_of(self), &place);
    if (status != ZKREC_OK) return status;

    /* If the writer's node has lasted until ours is there, no other writer can have got in. */
    if (options->writer) {
        status = zkrec__queue_place(names, options->marker, name_of(options->writer), &place);
        return status == ZKREC_OK ? take_turn(self) : status;
    }
    const char *predecessor = zkrec__queue_predecessor(names, options->marker, place, options->sharers);
    /* Not where a downgrade can come in ahead, or leases are counted. And an election has the time to ask again. */
    self->is_second = place == 1 && strcmp(options->marker, LOCK_MARKER) == 0 && !options->is_election;
    return predecessor ? wait_for(self, predecessor) : take_turn(self);
}

/* As sure as a holder is of its own: it is watched, or not yet due to be. */
static bool is_sure_of_own_node(const struct contender *self) {
    return !self->is_unconfirmed && (self->is_watching_own_node || zkrec__now_ms() < self->own_watch_ms);
}

/* One that has left may only have been waiting too, so unless it was the only one the queue has to say who is first. */
static void outlast_predecessor(struct contender *self) {
    bool is_waiting = self->step > LIST_QUEUE && self->state.failure == ZKREC_OK && !self->is_withdrawn;
    go_back_to(self, LIST_QUEUE);
    if (is_waiting && self->is_second && is_sure_of_own_node(self)) take_turn(self);
}

static zkrec_status check_predecessor(struct contender *self, const struct answer *answer) {
    if (answer->status != ZKREC_NO_NODE && answer->status != ZKREC_OK) return answer->status;
    if (answer->status == ZKREC_OK)
        settle(self);
    else
        outlast_predecessor(self);
    return ZKREC_OK;
}

static zkrec_status check_own_node(struct contender *self, const struct answer *answer) {
    if (answer->status != ZKREC_OK) return answer->status;
    if (answer->stat.owner != self->task.client->session.id) return ZKREC_NO_NODE;
    self->is_unconfirmed = false;
    self->is_watching_own_node = true;
    self->step = REST;
    if (self->has_turn) grant(self);
    return ZKREC_OK;
}

static zkrec_status take_answer(struct contender *self) {
    INVARIANT(self->step != REST); /* nothing is asked at rest */
    switch (self->step) {
    case CREATE_NODE: return take_node(self);
    case LIST_QUEUE: return find_place(self, &self->request.answer);
    case WATCH_PREDECESSOR: return check_predecessor(self, &self->request.answer);
    default: return check_own_node(self, &self->request.answer);
    }
}

static void on_answer(void *owner) {
    struct contender *self = owner;
    INVARIANT(self->is_asking);
    self->is_asking = false;
    bool is_current = self->asked_in_generation == self->generation && !self->is_withdrawn;
    zkrec_status status = is_current ? take_answer(self) : ZKREC_OK;
    zkrec__request_clear(&self->request);
    if (status == ZKREC_NO_NODE && self->step != CREATE_NODE) {
        lose_node(self, status);
    } else if (status != ZKREC_OK) {
        end_grant(self, ZKREC_CONNECTION_LOSS); /* our node may be unwatched until the next try */
        if (!zkrec__task_try_later(&self->task, status)) fail(self, zkrec__task_cause(&self->task, status));
        return;
    }
    proceed(self);
}

/* ---- Asking ---- */

static zkrec_status choose_name(struct contender *self) {
    const struct contender_options *options = &self->options;
    /* A downgrade shares the writer's number, or it would stand behind the writers that are waiting. */
    const char *number = options->writer ? zkrec__queue_key(name_of(options->writer), options->marker) : "";
    char name[sizeof READ_MARKER + sizeof "-2147483648"];
    snprintf(name, sizeof name, "%s%s", options->marker, number);
    zkrec_create_options how = {.mode = options->writer ? ZKREC_EPHEMERAL : ZKREC_EPHEMERAL_SEQUENTIAL,
                                .parents = options->writer ? ZKREC_NO_PARENTS : ZKREC_CONTAINER_PARENTS,
                                .protect = true};
    char *path;
    zkrec_status status = zkrec_path_join(self->directory, name, &path);
    if (status == ZKREC_OK)
        status = zkrec__creation_init(&self->creation, self->task.client, path, self->data, options->size, how);
    free(path);
    if (status != ZKREC_OK) self->creation = (struct creation){.status = status};
    return status;
}

static void give_up_name(struct contender *self) {
    zkrec__creation_undo(&self->creation, self->task.withdrawal);
    zkrec__creation_free(&self->creation);
    self->creation = (struct creation){0};
}

/* Each node gets a new UUID. In a directory that is made anew it could otherwise get the very path of the last,
 * and pass the guard of a write that was sent for that one. */
static void create_node(struct contender *self) {
    if (self->creation.node) give_up_name(self);
    if (self->creation.path || choose_name(self) == ZKREC_OK)
        zkrec__creation_attempt(&self->creation, on_answer, self);
    else
        on_answer(self);
}

static void ask(struct contender *self, enum verb verb, const char *path, struct watcher *watcher) {
    zkrec__request_send(&self->request, (struct question){.verb = verb, .path = path, .watcher = watcher}, on_answer);
}

static void free_contender(struct contender *self) {
    free(self->predecessor);
    free(self->data);
    free(self->directory);
    free(self);
}

static void leave(struct contender *self) {
    INVARIANT(!self->request.is_under_way);
    stop_watching(self);
    give_up_name(self);
    zkrec__task_remove(&self->task);
    free_contender(self);
}

static void proceed(struct contender *self) {
    INVARIANT(!self->state.is_granted || zkrec__is_writable(self->task.client)); /* a grant ends with the connection */
    INVARIANT(!self->state.is_granted || (self->has_turn && self->state.failure == ZKREC_OK));
    INVARIANT(self->step == CREATE_NODE || self->creation.node != NULL);
    if (self->is_asking) return;
    if (self->is_withdrawn) {
        leave(self);
        return;
    }
    if (self->step == REST || self->state.failure != ZKREC_OK || !zkrec__is_writable(self->task.client)) return;
    if (self->step == WATCH_OWN_NODE && zkrec__now_ms() < self->own_watch_ms) {
        zkrec__task_wake_at(&self->task, self->own_watch_ms);
        return;
    }
    self->is_asking = true;
    self->asked_in_generation = self->generation;
    switch (self->step) {
    case CREATE_NODE: create_node(self); break;
    case LIST_QUEUE: ask(self, ASK_CHILDREN, self->directory, NULL); break;
    case WATCH_PREDECESSOR: ask(self, ASK_DATA, self->predecessor, &self->predecessor_watcher); break;
    default: ask(self, ASK_DATA, self->creation.node, &self->own_watcher);
    }
}

/* ---- News ---- */

static void on_wake(void *owner) {
    struct contender *self = owner;
    const zkrec_client *client = self->task.client;
    if (client->end != ZKREC_OK) {
        fail(self, client->end);
    } else if (client->states.current == ZKREC_STATE_LOST) {
        lose_node(self, ZKREC_SESSION_LOST);
    } else if (!zkrec__is_writable(client)) {
        end_grant(self, ZKREC_CONNECTION_LOSS);
        self->is_unconfirmed = true;
        self->is_watching_own_node = false;
        /* A holder's turn lasts as long as its node. */
        go_back_to(self, self->is_pinned && self->has_turn ? WATCH_OWN_NODE : LIST_QUEUE);
    }
    proceed(self);
}

static void on_stuck_node(void *owner) {
    struct contender *self = owner;
    if (self->is_withdrawn || self->has_turn || !self->state.was_behind) return;
    zkrec_status status = zkrec__check_for_stuck_node(self->task.client, self->options.path);
    if (status != ZKREC_OK) fail(self, status);
}

static void on_own_change(void *owner, enum change change) {
    struct contender *self = owner;
    self->is_watching_own_node = false;
    if (change == NODE_DELETED)
        lose_node(self, ZKREC_NO_NODE);
    else
        go_back_to(self, WATCH_OWN_NODE);
    proceed(self);
}

static void on_predecessor_change(void *owner, enum change change) {
    if (change == NODE_DELETED)
        outlast_predecessor(owner);
    else
        go_back_to(owner, LIST_QUEUE);
    proceed(owner);
}

/* ---- What its owner calls ---- */

zkrec_status zkrec__contender_join(zkrec_client *client, const struct contender_options *options,
                                   struct contender **contender) {
    zkrec_status status = client->end != ZKREC_OK ? client->end : zkrec__check_for_stuck_node(client, options->path);
    if (status != ZKREC_OK) return status;
    struct contender *self = malloc(sizeof *self);
    if (!self) return ZKREC_NO_MEMORY;
    *self = (struct contender){
        .task = {.client = client, .owner = self, .wake = on_wake, .on_stuck_node = on_stuck_node},
        .request = {.client = client, .owner = self},
        .own_watcher = {.owner = self, .on_change = on_own_change},
        .predecessor_watcher = {.owner = self, .on_change = on_predecessor_change},
        .options = *options,
        .data = zkrec__copy(options->data, options->size),
        .is_pinned = options->writer || options->is_pinned,
    };
    status = self->data ? zkrec__path_resolve(client->settings.root, options->path, false, &self->directory)
                        : ZKREC_NO_MEMORY;
    if (status == ZKREC_OK) status = choose_name(self);
    if (status != ZKREC_OK) {
        free_contender(self);
        return status;
    }
    *contender = self;
    zkrec__task_add(&self->task);
    proceed(self);
    return ZKREC_OK;
}

void zkrec__contender_pin(struct contender *self) { self->is_pinned = true; }

const char *zkrec__contender_node(const struct contender *self) {
    INVARIANT(self->state.is_granted);
    return self->creation.node + strlen(self->task.client->settings.root);
}

void zkrec__contender_withdraw(struct contender *self) {
    INVARIANT(!self->is_withdrawn);
    self->is_withdrawn = true;
    zkrec__task_withdraw(&self->task, ++self->task.client->tasks.withdrawals);
    proceed(self);
}
