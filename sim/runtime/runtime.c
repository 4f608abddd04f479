/* A run, from its start to its verdict. */
#include "sim/runtime/runtime.h"

#include <sys/single_threaded.h>

#include "sim/runtime/descriptors.h"
#include "sim/runtime/diagnosis.h"
#include "sim/runtime/disk.h"
#include "sim/runtime/monitors.h"
#include "sim/runtime/perturbation.h"
#include "sim/runtime/real_files.h"
#include "sim/runtime/sanitizers.h"
#include "sim/runtime/spins.h"
#include "sim/runtime/time_stamps.h"
#include "sim/world/probes.h"
#include "sim/world/triggers.h"
#include "sim/world/tunnels.h"

enum { LATENCY_US = 250, DAY_MS = 24 * 3600 * 1000 };
#define FIRST_WALL_CLOCK_MS INT64_C(1704067200000) /* 2024-01-01, UTC */

struct runtime runtime;
int (*runtime_before_quick_exit)(int status);
__thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

static void run_scenario(void *unused) {
    (void)unused;
    runtime.run.scenario();
    limits_enforce();
    monitors_finish();
    processes_check_statuses();
    probes_verify(runtime.world);
    tunnels_verify(runtime.world);
    if (!triggers_verify(runtime.world)) runtime_end(FAILED, "trigger", runtime.world->error.data);
    runtime_end(PASSED, "", "");
}

static void fail_for_the_world(void *judge, const char *check) {
    (void)judge;
    runtime_decide(FAILED, check, runtime.world->error.data);
}

/* The abort that follows ends the run's process, or stops a debugger at the spot. It is no thread's failure, and it
 * overturns a pass, since cleaning up comes after the verdict. */
static void fail_for_a_broken_invariant(const char *message) {
    struct outcome *outcome = runtime.run.outcome;
    current_thread = NULL;
    if (outcome->verdict == PASSED || outcome->verdict == SKIPPED) outcome->verdict = UNDECIDED;
    runtime_decide(FAILED, message, message);
    diagnosis_add_backtrace();
    fflush(stdout);
}

static void check_for_leaks(void) {
    if (__lsan_do_recoverable_leak_check == NULL || runtime.run.shares_its_process ||
        runtime.run.outcome->verdict != PASSED)
        return;
    for (size_t i = 0; i < runtime.thread_count; i++)
        if (runtime.threads[i]->fiber) fiber_show_to_leak_check(runtime.threads[i]->fiber);
    if (__lsan_do_recoverable_leak_check() == 0) return;
    runtime.run.outcome->verdict = UNDECIDED;
    runtime_decide(FAILED, "leak", "memory was leaked; LeakSanitizer's report is above");
}

void runtime_run(const struct run *run) {
    struct random calendar = random_stream(run->seed, "calendar", 0);
    struct world_driver driver = {
        .start = process_start,
        .kill = process_kill,
        .set_paused = scheduler_set_paused,
        .signal = process_signal,
        .probe = process_probe,
        .branch = perturbation_reseed,
        .fail = fail_for_the_world,
        .echo = run->echo,
        .warn = runtime_warn,
        .latency_us = LATENCY_US,
        .release = run->release,
        .is_stock = run->is_stock,
        .wall_clock_ms = FIRST_WALL_CLOCK_MS + random_between(&calendar, 0, DAY_MS),
    };
    runtime = (struct runtime){.run = *run, .world = world_new(run->seed, &driver, run->trace, run->plan)};
    invariant_set_handler(fail_for_a_broken_invariant);
    runtime.world->omits_departures = run->omits_departures;
    runtime.world->moments = run->moments;
    runtime.world->branches = run->branches;
    __libc_single_threaded = 0; /* or libstdc++ would take a contended initialiser for a recursive one */
    perturbation_begin();
    struct node *test = world_add_process(runtime.world, SCENARIO_PROCESS);
    process_attach(test, run_scenario, NULL);
    node_start(test);

    bool was_ignoring = sanitizers_ignore_allocations(false);
    fibers_begin();
    if (run->spin_us > 0) spins_set_tick(run->spin_us);
    scheduler_run();
    if (run->spin_us > 0) spins_set_tick(0);
    diagnosis_finish();
    time_stamps_lift_trap();
    fibers_end();
    sanitizers_ignore_allocations(was_ignoring);
    check_for_leaks();
}

/* A day after any seed's, so that what the ensemble has dated so far lies in the past. */
void runtime_choose_calendar(uint64_t number) {
    struct world *world = runtime.world;
    if (runtime.has_told_the_date || world->sessions_opened > 0) return;
    struct random calendar = random_stream(number, "calendar", 0);
    world->driver.wall_clock_ms = FIRST_WALL_CLOCK_MS + DAY_MS + random_between(&calendar, 0, DAY_MS);
    if (world->ensemble) zk_ensemble_set_wall_clock(world->ensemble, world->driver.wall_clock_ms);
}

void runtime_clean_up(void) {
    runtime.world->trace = NULL;
    runtime.world->moments = NULL;
    FOR_EACH_NODE(node, runtime.world) {
        if (node->process == NULL) continue;
        stdio_flush_all(node->process); /* as the exit of a run's own child does */
        process_kill(node);
    }
    disk_close();
    descriptor_table_free(&shared_descriptors);
    processes_free();
    world_free(runtime.world);
    invariant_set_handler(NULL);
    runtime = (struct runtime){0};
}

void runtime_decide(enum verdict verdict, const char *check, const char *message) {
    struct outcome *outcome = runtime.run.outcome;
    if (outcome->verdict != UNDECIDED) return;
    outcome->time_us = now_us();
    outcome->turns = runtime.turns;
    outcome->counts = runtime.world->counts;
    outcome->release = runtime.world->cluster.release;
    outcome->is_stock = runtime.world->cluster.is_stock;
    outcome->digest = hash_number(runtime.run.trace->digest, runtime.schedule_digest);
    outcome->verdict = verdict;
    if (verdict == PASSED) return;
    snprintf(outcome->check, sizeof outcome->check, "%s", check);
    snprintf(outcome->message, sizeof outcome->message, "%s", message);
    /* Straight into the trace: after a crash the heap cannot be trusted. */
    struct event failure = {.kind = EVENT_FAILURE, .time_us = now_us(), .text = outcome->message};
    if (current_thread) failure.node = current_thread->process->node->name;
    if (verdict != SKIPPED && trace_append(runtime.run.trace, &failure) && runtime.run.echo) runtime.run.echo(&failure);
}

void runtime_end(enum verdict verdict, const char *check, const char *message) {
    runtime_decide(verdict, check, message);
    for (;;) scheduler_suspend(current_thread);
}

void runtime_warn(const char *format, ...) {
    struct outcome *outcome = runtime.run.outcome;
    struct warning warning = {.kind = warning_kind(format)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    if (runtime.run.is_strict) {
        if (outcome->verdict == PASSED) outcome->verdict = UNDECIDED;
        runtime_decide(FAILED, format, warning.message);
    } else {
        warning_set_add(&outcome->warnings, &warning);
    }
}

void runtime_fail(const char *format, ...) {
    char message[sizeof runtime.run.outcome->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    diagnosis_add_current_thread();
    runtime_end(FAILED, format, message);
}

void cannot_simulate(const char *call, const char *advice) {
    runtime_fail("%s calls %s, which cannot be simulated: %s", thread_name(current_thread).text, call, advice);
}

void runtime_fail_with_world_error(const char *call) {
    char message[sizeof runtime.run.outcome->message];
    snprintf(message, sizeof message, "%s: %s", call, runtime.world->error.data);
    diagnosis_add_current_thread();
    runtime_end(FAILED, call, message);
}
