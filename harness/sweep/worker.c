/* Starts a worker's process, gives it orders through a pipe, and notices its death. */
#include "harness/sweep/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/api/api.h"
#include "harness/sweep/steadiness.h"

static struct worker *running;

static void close_pipes(const struct worker *worker) {
    close(worker->orders[0]);
    close(worker->orders[1]);
    close(worker->reports);
}

/* ---- In the worker ---- */

static void obey(const struct settings *settings, struct stage *stage, struct stage *spare, struct order order) {
    struct trial trial = {.settings = settings, .count = 1, .wants_backtraces = true, .omits_departures = true};
    while (stage->tally.runs < order.count && !stage->is_called_off) {
        uint64_t place = order.first + stage->tally.runs;
        uint64_t left = order.count - stage->tally.runs, to_recheck = runs_until_recheck(place) + 1;
        trial.seed = settings_seed(settings, place);
        if (settings->options.reuse_process) trial.count = left < to_recheck ? left : to_recheck;
        if (trial_run(stage, &trial) != PASSED) return;
        trial.seed = stage->seed;
        bool is_due = runs_until_recheck(order.first + stage->tally.runs - 1) == 0;
        if (is_due && !is_steady(spare, trial, &stage->outcome, stage->trace)) return;
    }
}

static _Noreturn void work(const struct worker *worker, int reports) {
    for (const struct worker *other = running; other; other = other->next) close_pipes(other);
    running = NULL;
    trials_prepare(worker->settings);
    struct stage *spare = stage_new(worker->settings);
    for (struct order order; read(worker->orders[0], &order, sizeof order) == sizeof order && order.count > 0;) {
        obey(worker->settings, worker->stage, spare, order);
        if (write(reports, "", 1) != 1) break;
    }
    _exit(0);
}

/* ---- In the caller's process ---- */

struct worker worker_new(const struct settings *settings) {
    return (struct worker){.settings = settings, .stage = stage_new(settings)};
}

static void start(struct worker *worker) {
    int reports[2];
    if (pipe2(worker->orders, O_CLOEXEC) != 0 || pipe2(reports, O_CLOEXEC) != 0 ||
        (worker->pid = fork_a_dependant()) < 0)
        exit_for_misuse("cannot start a worker: %s; ZKSIM_JOBS lowers their number", strerror(errno));
    if (worker->pid == 0) work(worker, reports[1]);
    close(reports[1]);
    worker->reports = reports[0];
    LL_PREPEND(running, worker);
}

/* We keep the reading end open too, so an order to a dead worker raises no SIGPIPE. */
static void send_order(const struct worker *worker, struct order order) {
    if (write(worker->orders[1], &order, sizeof order) != sizeof order) abort();
}

void worker_order(struct worker *worker, struct order order) {
    if (worker->pid == 0) start(worker);
    worker->stage->tally = (struct tally){0};
    worker->order = order;
    send_order(worker, order);
}

static int bury(struct worker *worker) {
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR) {
    }
    close_pipes(worker);
    LL_DELETE(running, worker);
    worker->pid = 0;
    return status;
}

void worker_await(struct worker *worker) {
    if (read(worker->reports, &(char){0}, 1) == 1) return;
    int status = bury(worker);
    struct stage *stage = worker->stage;
    if (stage->tally.runs < worker->order.count) stage->tally.runs++;
    stage->seed = settings_seed(worker->settings, worker->order.first + stage->tally.runs - 1);
    stage_blame(stage, HUNG, "the worker that had this seed", status);
}

void worker_free(struct worker *worker) {
    if (worker->pid > 0) {
        send_order(worker, (struct order){0});
        bury(worker);
    }
    stage_free(worker->stage);
}
