/* The calls that check, and end the run when they do not like what they see. */
#include "harness/api/api.h"
#include "sim/runtime/commands.h"
#include "sim/runtime/monitors.h"
#include "sim/world/holders.h"
#include "sim/world/moments.h"

enum { CHECK_SIZE = sizeof runtime.run.outcome->check, MESSAGE_SIZE = sizeof runtime.run.outcome->message };
enum { MOST_VERIFYING_US = 60 * SECOND_US };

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

void zksim_internal_skip(void) {
    enter("GTEST_SKIP");
    runtime_end(SKIPPED, "", "");
}

void zksim_internal_begin_waiting(const char *file, int line, const char *condition, int64_t within_ms) {
    enter("zksim_eventually");
    if (within_ms < 0) runtime_fail("%s:%d: zksim_eventually cannot wait for a negative time", basename(file), line);
    monitor_begin((struct awaited){basename(file), line, condition, microseconds(within_ms)});
}

void zksim_internal_wait(void) { monitor_wait(); }

void zksim_internal_end_waiting(void) { monitor_end(current_thread); }

const bool *zksim_internal_is_killed(void) { return current_thread ? &current_thread->process_was_killed : NULL; }

/* As a monitor it passes no scheduling point, so no process runs on while the scenario's variables are gone. */
void zksim_internal_verify(void (*verify)(void)) {
    monitors_finish();
    monitor_begin((struct awaited){"gtest.h", 0, "the mocks are free to be verified", MOST_VERIFYING_US});
    verify();
    monitor_end(current_thread);
}

void zksim_internal_warn(const char *message) { runtime_warn("%s", message); }

void zksim_always(void (*invariant)(void *arg), void *arg) {
    enter(__func__);
    if (invariant == NULL) runtime_fail("zksim_always needs a function, not NULL");
    monitors_add_invariant(invariant, arg);
}

void fail_check(const char *call, const char *subject, const void *caller) {
    char check[CHECK_SIZE];
    snprintf(check, sizeof check, "%s %s", call, subject);
    if (caller) frame_write(runtime.run.outcome->caller, caller);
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
    if (!node_hold(process, resource, limit)) fail_check(__func__, resource, __builtin_return_address(0));
}

void zksim_release(const char *resource) {
    struct node *process = enter_with(resource, __func__);
    scheduling_point(POINT_RELEASE);
    if (!holders_release(process, resource)) fail_check(__func__, resource, __builtin_return_address(0));
}

const char *zksim_holder(const char *resource) {
    const struct node *holder = holders_first(enter_with(resource, __func__)->world, resource);
    return holder ? holder->name : NULL;
}

bool zksim_fenced_write(const char *resource, int64_t token) {
    bool accepted;
    if (!holders_fenced_write(enter_with(resource, __func__), resource, token, &accepted))
        fail_check(__func__, resource, __builtin_return_address(0));
    return accepted;
}

static void expect_no_leftovers(const char *call, const void *caller, enum verb verb, const char *process,
                                const char *path, int64_t within_ms) {
    enter_cluster(call);
    if (process) process_named(process, call);
    require_path(path, call);
    struct command command = {.verb = verb, .nodes = process, .path = path};
    if (!thread_carry_out(&(struct task){.command = &command, .patience_us = microseconds(within_ms)}))
        fail_check(call, path, caller);
}

void zksim_check_no_ephemerals(const char *process, const char *path, int64_t within_ms) {
    expect_no_leftovers(__func__, __builtin_return_address(0), VERB_WAIT_NO_EPHEMERALS, process, path, within_ms);
}

void zksim_check_no_watches(const char *process, const char *path, int64_t within_ms) {
    expect_no_leftovers(__func__, __builtin_return_address(0), VERB_WAIT_NO_WATCHES, process, path, within_ms);
}

void zksim_budget(const char *process, int64_t requests, int64_t per_ms) {
    CARRY_OUT(.verb = VERB_BUDGET, .nodes = process, .amount = requests, .for_us = microseconds(per_ms));
}

void zksim_reached(const char *label) {
    struct node *process = enter(__func__);
    require_argument(label, __func__, "a label");
    if (strchr(label, ',') || !labels_add(&runtime.run.outcome->labels, label, 1))
        runtime_fail(
            "zksim_reached cannot count \"%.100s\": a scenario has up to %d labels, of up to %d bytes and no comma",
            label, MOST_LABELS, MOST_LABEL_LENGTH);
    world_tell(runtime.world, (struct event){.kind = EVENT_LOG, .node = process->name, .quiet = true}, "reached %s",
               label);
    moment_note(process, MOMENT_LABEL, label);
    stop_if_wanted_at(label);
}
