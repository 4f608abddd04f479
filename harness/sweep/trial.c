/* Runs seeds in a child process. */
#include "harness/sweep/trial.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/api/api.h"
#include "harness/report/timeline.h"
#include "sim/runtime/diagnosis.h"
#include "sim/runtime/disk.h"
#include "sim/runtime/exceptions.h"
#include "sim/runtime/sanitizers.h"

/* A reused child leaks the heap of every client that it abandons, so it ends when it has grown by this much. */
enum { MOST_GROWTH_KB = 8 * 1024 };

static bool is_prepared;

struct stage *stage_new(const struct settings *settings) {
    size_t size = sizeof(struct stage) + settings->trace_size;
    struct stage *stage = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stage == MAP_FAILED)
        exit_for_misuse("cannot map %zu MB for a trace: %s; ZKSIM_TRACE_LIMIT lowers that", size >> 20,
                        strerror(errno));
    stage->size = size;
    stage->trace = trace_init(stage + 1, settings->trace_size);
    return stage;
}

void stage_free(struct stage *stage) { munmap(stage, stage->size); }

void trials_check_linking(void) {
    static const char *const calls[] = {"poll", "socket", "pthread_create", "clock_gettime"};
    Dl_info ours, found;
    dladdr(&is_prepared, &ours);
    for (size_t i = 0; i < COUNT(calls); i++) {
        if (dladdr(dlsym(RTLD_DEFAULT, calls[i]), &found) && found.dli_fbase == ours.dli_fbase) continue;
        exit_for_misuse("the ZooKeeper client's calls to %s would miss the simulator. Link zksim into the executable "
                        "itself, not into a shared library, with the flags of `pkg-config --libs zksim` or the CMake "
                        "target zksim::zksim, and do not hide its symbols (--exclude-libs, a version script, -static)",
                        calls[i]);
    }
}

void trials_prepare(const struct settings *settings) {
    if (is_prepared) return;
    is_prepared = true;
    diagnosis_catch_signals();
    exceptions_catch_uncaught();
    fibers_prepare(settings->uses_real_threads);
}

static void clear(struct stage *stage, uint64_t seed) {
    struct outcome *outcome = &stage->outcome;
    if (outcome->verdict != PASSED) outcome->details[0] = '\0';
    outcome->verdict = UNDECIDED;
    outcome->caller = 0;
    outcome->labels.count = 0;
    stage->seed = seed;
    trace_init(stage->trace, stage->size - sizeof *stage);
}

static void echo(const struct event *event) {
    fflush(stdout);
    timeline_print_event(stderr, event);
}

static void silence(void) {
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

static void run_once(struct stage *stage, const struct trial *trial, void (*on_event)(const struct event *event)) {
    const struct settings *settings = trial->settings;
    if (settings->traces && on_event) fprintf(stderr, "%s, seed %" PRIu64 "\n", settings->name, stage->seed);
    api_begin(settings->options.arg);
    runtime_run(&(struct run){.seed = stage->seed,
                              .scenario = settings->scenario,
                              .time_limit_us = settings->time_limit_us,
                              .most_turns = trial->most_turns,
                              .limits = settings->limits,
                              .plan = trial->plan,
                              .trace = stage->trace,
                              .outcome = &stage->outcome,
                              .echo = on_event,
                              .wants_backtraces = trial->wants_backtraces,
                              .omits_departures = trial->omits_departures && on_event == NULL,
                              .shares_its_process = settings->options.reuse_process});
}

static void clean_up(void) {
    api_clean_up();
    runtime_clean_up();
}

/* The last is left for the parent to add to the tally, as it must if the child crashes. */
static void run_seeds(struct stage *stage, const struct trial *trial, uint64_t count) {
    diagnosis_start_watchdog(trial->settings->watchdog_us);
    for (;; clear(stage, stage->seed + trial->settings->shards)) {
        run_once(stage, trial, trial->settings->traces && !trial->is_silent ? echo : NULL);
        if (--count == 0 || stage->outcome.verdict != PASSED || stage->is_called_off) break;
        clean_up();
        tally_add_run(&stage->tally, stage->seed, &stage->outcome);
    }
    fflush(NULL);
}

static _Noreturn void be_a_fresh_child(struct stage *stage, const struct trial *trial) {
    trials_prepare(trial->settings);
    if (trial->is_silent) silence();
    run_seeds(stage, trial, trial->count);
    exit_with_coverage();
}

static long peak_kb(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static _Noreturn void be_a_reused_child(struct stage *stage, const struct trial *trial) {
    trials_prepare(trial->settings);
    long most_kb = peak_kb() + MOST_GROWTH_KB;
    for (struct order order; child_take_order(trial->reused, &order); child_report(trial->reused)) {
        run_seeds(stage, trial, order.count);
        if (stage->outcome.verdict != PASSED || peak_kb() > most_kb) break;
        clean_up();
    }
    exit_with_coverage();
}

void stage_blame(struct stage *stage, enum verdict verdict, const char *who, int status) {
    struct outcome *outcome = &stage->outcome;
    outcome->verdict = verdict;
    outcome->digest = stage->trace->digest;
    outcome->counts = (struct fault_counts){0};
    outcome->time_us = 0;
    outcome->turns = 0;
    if (WIFSIGNALED(status))
        snprintf(outcome->check, sizeof outcome->check, "%s was ended by SIG%s", who, sigabbrev_np(WTERMSIG(status)));
    else
        snprintf(outcome->check, sizeof outcome->check, "%s exited with status %d, without a verdict", who,
                 WEXITSTATUS(status));
    snprintf(outcome->message, sizeof outcome->message, "%s", outcome->check);
}

static void run_in_a_child(struct stage *stage, const struct trial *trial) {
    int status;
    if (trial->reused) {
        if (trial->reused->pid == 0 && child_start(trial->reused)) be_a_reused_child(stage, trial);
        child_order(trial->reused, (struct order){trial->seed, trial->count});
        if (child_await(trial->reused, &status)) return;
    } else {
        pid_t child = fork_a_dependant();
        if (child == 0) be_a_fresh_child(stage, trial);
        status = wait_for_the_end(child);
    }
    disk_remove(&stage->outcome);
    /* No handler had a chance: SIGKILL, or a sanitizer that ends the process after its report. */
    if (stage->outcome.verdict == UNDECIDED || (stage->outcome.verdict == PASSED && status != 0))
        stage_blame(stage, FAILED, "the run's process", status);
}

/* ---- Under a debugger ---- */

static struct {
    struct stage *stage;
    const struct trial *trial;
} in_place;

static void echo_or_break(const struct event *event) {
    const struct settings *settings = in_place.trial->settings;
    bool breaks = event_is_step(event) && event->step == settings->break_step;
    if (settings->traces || breaks) echo(event);
    if (!breaks) return;
    fputs("zksim: ZKSIM_BREAK raises SIGTRAP at this step, for a debugger to catch\n", stderr);
    raise(SIGTRAP);
}

static void run_in_place(void) {
    exceptions_catch_uncaught();
    fibers_prepare(true);
    run_once(in_place.stage, in_place.trial, echo_or_break);
    clean_up();
    uint64_t steps = in_place.stage->trace->steps, wanted = in_place.trial->settings->break_step;
    if (wanted > steps)
        fprintf(stderr, "zksim: warning: ZKSIM_BREAK is %" PRIu64 ", but the run has %" PRIu64 " steps\n", wanted,
                steps);
}

enum verdict trial_run(struct stage *stage, const struct trial *trial) {
    clear(stage, trial->seed);
    if (trial->settings->runs_in_place) {
        in_place.stage = stage;
        in_place.trial = trial;
        diagnosis_leave_signals_alone(run_in_place);
    } else {
        run_in_a_child(stage, trial);
    }
    tally_add_run(&stage->tally, stage->seed, &stage->outcome);
    return stage->outcome.verdict;
}
