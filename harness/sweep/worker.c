/* What a worker does with its orders, and what becomes of one when it dies. */
#include "harness/sweep/worker.h"

#include <sched.h>
#include <unistd.h>

#include "harness/sweep/steadiness.h"

/* ---- In the worker ---- */

static void obey(const struct worker *worker, struct stage *spare, struct child *reused, struct order order) {
    const struct settings *settings = worker->settings;
    struct stage *stage = worker->stage;
    struct trial trial = {
        .settings = settings, .count = 1, .reused = reused, .wants_backtraces = true, .omits_departures = true};
    while (stage->tally.runs < order.count && !stage->is_called_off) {
        uint64_t place = order.first + stage->tally.runs;
        uint64_t left = order.count - stage->tally.runs, to_recheck = runs_until_recheck(place) + 1;
        trial.seed = settings_seed(settings, place);
        if (reused) trial.count = left < to_recheck ? left : to_recheck;
        if (trial_run(stage, &trial) != PASSED) return;
        trial.seed = stage->seed;
        bool is_due = runs_until_recheck(order.first + stage->tally.runs - 1) == 0;
        if (is_due && !is_steady(spare, trial, &stage->outcome, stage->trace)) return;
    }
}

/* The kernel would start each fork on another core, which is cold and busy. With fewer workers than cores, other
 * sweeps may be sharing the machine, and only the kernel knows which cores are free. */
static void keep_to_one_core(const struct worker *worker) {
    cpu_set_t cores, own = {0};
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || worker->settings->jobs != (size_t)CPU_COUNT(&cores)) return;
    for (size_t core = 0, seen = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && seen++ == worker->number) CPU_SET(core, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static _Noreturn void work(const struct worker *worker) {
    keep_to_one_core(worker);
    trials_prepare(worker->settings);
    struct stage *spare = stage_new(worker->settings);
    struct child reused = {0};
    for (struct order order; child_take_order(&worker->process, &order); child_report(&worker->process))
        obey(worker, spare, worker->settings->options.reuse_process ? &reused : NULL, order);
    child_dismiss(&reused);
    _exit(0);
}

/* ---- In the caller's process ---- */

struct worker worker_new(const struct settings *settings, size_t number) {
    return (struct worker){.settings = settings, .stage = stage_new(settings), .number = number};
}

void worker_order(struct worker *worker, struct order order) {
    if (worker->process.pid == 0 && child_start(&worker->process)) work(worker);
    worker->stage->tally = (struct tally){0};
    worker->order = order;
    child_order(&worker->process, order);
}

void worker_await(struct worker *worker) {
    int status;
    if (child_await(&worker->process, &status)) return;
    struct stage *stage = worker->stage;
    if (stage->tally.runs < worker->order.count) stage->tally.runs++;
    stage->seed = settings_seed(worker->settings, worker->order.first + stage->tally.runs - 1);
    stage_blame(stage, HUNG, "the worker that had this seed", status);
}

void worker_free(struct worker *worker) {
    child_dismiss(&worker->process);
    stage_free(worker->stage);
}
