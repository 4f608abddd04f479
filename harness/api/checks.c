/* The calls that check, and end the run when they do not like what they see. */
#include "harness/api/api.h"
#include "sim/runtime/observers.h"
#include "sim/world/holders.h"

enum { CHECK_SIZE = sizeof runtime.run.outcome->check, MESSAGE_SIZE = sizeof runtime.run.outcome->message };

void zksim_internal_fail(const char *file, int line, const char *condition, const char *format, ...) {
    enter("zksim_check");
    char check[CHECK_SIZE], complaint[MESSAGE_SIZE / 2], message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    snprintf(check, sizeof check, "%s:%d", basename(file), line);
    snprintf(message, sizeof message, condition ? "%s: %s (failed: %s)" : "%s: %s", check, complaint, condition);
    runtime_end(FAILED, check, message);
}

void zksim_internal_begin_waiting(const char *file, int line, const char *condition, int64_t within_ms) {
    enter("zksim_eventually");
    if (within_ms < 0) runtime_fail("%s:%d: zksim_eventually cannot wait for a negative time", basename(file), line);
    observer_begin((struct awaited){basename(file), line, condition, microseconds(within_ms)});
}

void zksim_internal_wait(void) { observer_wait(); }

void zksim_internal_end_waiting(void) { observer_end(current_thread); }

void zksim_always(void (*invariant)(void *arg), void *arg) {
    enter(__func__);
    if (invariant == NULL) runtime_fail("zksim_always needs a function, not NULL");
    observers_add_invariant(invariant, arg);
}

/* `caller` becomes the file and line in front of the message, once a report looks it up. */
static _Noreturn void fail_on_resource(const char *call, const char *resource, const void *caller) {
    char check[CHECK_SIZE];
    snprintf(check, sizeof check, "%s %s", call, resource);
    runtime.run.outcome->caller = (uintptr_t)caller;
    runtime_end(FAILED, check, runtime.world->error.data);
}

static struct node *enter_with(const char *resource, const char *call) {
    struct node *process = enter(call);
    require_argument(resource, call, "the name of a resource");
    return process;
}

void zksim_hold(const char *resource, int limit) {
    struct node *process = enter_with(resource, __func__);
    if (limit < 1) runtime_fail("zksim_hold needs a limit of 1 or more, not %d", limit);
    if (!holders_take(process, resource, limit)) fail_on_resource(__func__, resource, __builtin_return_address(0));
}

void zksim_release(const char *resource) {
    struct node *process = enter_with(resource, __func__);
    scheduling_point(POINT_RELEASE);
    if (!holders_release(process, resource)) fail_on_resource(__func__, resource, __builtin_return_address(0));
}

const char *zksim_holder(const char *resource) {
    const struct node *holder = holders_first(enter_with(resource, __func__)->world, resource);
    return holder ? holder->name : NULL;
}

bool zksim_fenced_write(const char *resource, int64_t token) {
    bool accepted;
    if (!holders_fenced_write(enter_with(resource, __func__), resource, token, &accepted))
        fail_on_resource(__func__, resource, __builtin_return_address(0));
    return accepted;
}
