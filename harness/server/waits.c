/* The verbs that wait: for a znode, and for a trigger. */
#include <limits.h>

#include "harness/server/control.h"
#include "sim/world/triggers.h"
#include "sim/zookeeper/path.h"

enum { PATIENCE_REAL_SECONDS = 60, ANY_COUNT = -1, GONE = -2 };

/* Processes start no sooner at a higher speed, so the default is in real time. */
static bool take_deadline(struct request *request) {
    int64_t patience_us = PATIENCE_REAL_SECONDS * SECOND_US * request->control->loop->bridges.speed;
    if (take_keyword(request, "within")) patience_us = take_duration(request);
    if (!take_end(request)) return false;
    request->deadline_us = request->world->now_us + patience_us;
    world_set_timer(request->world, &request->alarm, request->deadline_us);
    return true;
}

static bool has_time(const struct request *request) {
    return request->world->now_us < request->deadline_us && !request->is_abandoned;
}

static enum progress look_at_znode(struct request *request) {
    const char *path = request->wait.path;
    const struct zk_node *node = zk_tree_find(zk_ensemble_tree(request->world->ensemble), bytes_of(path));
    int wanted = request->wait.children;
    if (node ? wanted == ANY_COUNT || wanted == node->state.child_count : wanted == GONE) return SUCCEEDED;
    if (has_time(request)) return PENDING;
    if (node && wanted != GONE)
        world_refuse(request->world, "the wait has timed out: the count of children of %s is %d, not %d", path,
                     node->state.child_count, wanted);
    else
        world_refuse(request->world, "the wait has timed out: %s %s", path, node ? "still exists" : "does not exist");
    return FAILED;
}

bool verb_wait(struct request *request) {
    const char *path = request->wait.path = take_word(request, "a znode's path");
    request->wait.children = take_keyword(request, "gone")       ? GONE
                             : take_keyword(request, "children") ? (int)take_number(request, "a count", 0, INT_MAX)
                                                                 : ANY_COUNT;
    request->progress = look_at_znode;
    return take_deadline(request) &&
           (zk_path_is_valid(bytes_of(path)) ||
            world_refuse(request->world, "\"%.200s\" is no znode's path, such as /app/leader", path));
}

static enum progress look_at_trigger(struct request *request) {
    if (request->trigger->fired) return once_in_force(request);
    if (has_time(request)) return PENDING;
    world_refuse(request->world, "the wait has timed out: trigger %d has not fired: ", request->trigger->id);
    fault_format(request->trigger->fault, false, &request->world->error);
    return FAILED;
}

bool verb_await(struct request *request) {
    int id = (int)take_number(request, "a trigger's number", 1, INT_MAX);
    request->trigger = take_deadline(request) ? trigger_find(request->world, id) : NULL;
    request->progress = look_at_trigger;
    return request->trigger != NULL;
}
