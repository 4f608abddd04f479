/* Hands batches of seeds to worker processes, and adds up what they did in the order of the seeds. */
#include "harness/sweep/sweep.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/api/api.h"
#include "harness/sweep/steadiness.h"

enum { LARGEST_BATCH = 256, BATCHES_PER_JOB = 4 };

struct batch {
    uint64_t first_seed, count;
    struct tally tally;
    bool is_done;
    struct finding *finding;
    struct batch *prev, *next;
};

struct worker {
    pid_t pid;
    int orders, reports; /* pipes */
    struct stage *stage;
    struct batch *batch;
};

struct sweep {
    const struct settings *settings;
    struct worker *workers;
    struct batch *batches; /* handed out and not yet added up, in order */
    uint64_t handed_out;
    bool has_finding;
};

struct finding *finding_take(const struct stage *stage) {
    struct finding *finding = NEW(struct finding);
    *finding = (struct finding){stage->seed, stage->outcome, trace_copy(stage->trace)};
    return finding;
}

void finding_free(struct finding *finding) {
    if (finding) free(finding->trace);
    free(finding);
}

/* ---- In a worker ---- */

static void run_batch(const struct settings *settings, struct stage *stage, struct stage *spare, uint64_t first_seed,
                      uint64_t count) {
    stage->tally = (struct tally){0};
    struct trial trial = {.settings = settings, .count = 1, .wants_backtraces = true};
    while (stage->tally.runs < count && !stage->is_called_off) {
        trial.seed = first_seed + stage->tally.runs;
        uint64_t left = count - stage->tally.runs, to_recheck = seeds_until_recheck(trial.seed) + 1;
        if (settings->options.reuse_process) trial.count = left < to_recheck ? left : to_recheck;
        if (trial_run(stage, &trial) != PASSED) return;
        trial.seed = stage->seed;
        if (seeds_until_recheck(trial.seed) == 0 && !is_steady(spare, trial, &stage->outcome, stage->trace)) return;
    }
}

static _Noreturn void be_a_worker(const struct settings *settings, struct stage *stage, int orders, int reports) {
    trials_prepare(settings);
    struct stage *spare = stage_new(settings);
    for (uint64_t order[2]; read(orders, order, sizeof order) == sizeof order;) {
        run_batch(settings, stage, spare, order[0], order[1]);
        if (write(reports, "", 1) != 1) break;
    }
    _exit(0);
}

/* ---- In the caller's process ---- */

static void hire(struct sweep *sweep, struct worker *worker) {
    int orders[2], reports[2];
    worker->stage = stage_new(sweep->settings);
    if (pipe(orders) != 0 || pipe(reports) != 0 || (worker->pid = fork_a_dependant()) < 0)
        exit_for_misuse("cannot start a worker: %s; ZKSIM_JOBS lowers their number", strerror(errno));
    worker->orders = orders[1];
    worker->reports = reports[0];
    if (worker->pid == 0) {
        for (const struct worker *each = sweep->workers; each <= worker; each++) {
            close(each->orders);
            close(each->reports);
        }
        be_a_worker(sweep->settings, worker->stage, orders[0], reports[1]);
    }
    close(orders[0]);
    close(reports[1]);
}

static void dismiss(struct worker *worker) {
    close(worker->orders);
    while (waitpid(worker->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    close(worker->reports);
    stage_free(worker->stage);
}

/* Batches start small, so that an early failure is found early, and end small, so that the workers end together. */
static void hand_out(struct sweep *sweep, struct worker *worker) {
    const struct settings *settings = sweep->settings;
    uint64_t left = settings->seeds - sweep->handed_out;
    if (left == 0 || sweep->has_finding) return;
    uint64_t count = (left < sweep->handed_out ? left : sweep->handed_out) / (BATCHES_PER_JOB * settings->jobs);
    struct batch *batch = worker->batch = NEW(struct batch);
    batch->first_seed = settings->first_seed + sweep->handed_out;
    batch->count = count < 1 ? 1 : count > LARGEST_BATCH ? LARGEST_BATCH : count;
    sweep->handed_out += batch->count;
    DL_APPEND(sweep->batches, batch);
    uint64_t order[] = {batch->first_seed, batch->count};
    if (write(worker->orders, order, sizeof order) != sizeof order) exit_for_misuse("a worker takes no orders");
}

static void take_report(struct sweep *sweep, struct worker *worker) {
    struct stage *stage = worker->stage;
    struct batch *batch = worker->batch;
    char done;
    if (read(worker->reports, &done, 1) != 1) {
        stage->outcome.verdict = HUNG;
        snprintf(stage->outcome.message, sizeof stage->outcome.message, "the worker that ran this seed has died");
    }
    batch->tally = stage->tally;
    batch->is_done = true;
    worker->batch = NULL;
    if (stage->outcome.verdict == PASSED || stage->is_called_off) return;
    batch->finding = finding_take(stage);
    sweep->has_finding = true;
    for (struct worker *other = sweep->workers; other < sweep->workers + sweep->settings->jobs; other++)
        if (other->batch && other->batch->first_seed > batch->first_seed) other->stage->is_called_off = true;
}

/* False once no worker has anything to do. */
static bool attend(struct sweep *sweep, struct pollfd *reports) {
    size_t jobs = sweep->settings->jobs, busy = 0;
    for (size_t i = 0; i < jobs; i++) {
        struct worker *worker = &sweep->workers[i];
        if (worker->batch == NULL) hand_out(sweep, worker);
        reports[i] = (struct pollfd){.fd = worker->batch ? worker->reports : -1, .events = POLLIN};
        busy += worker->batch != NULL;
    }
    if (busy > 0 && poll(reports, jobs, -1) > 0)
        for (size_t i = 0; i < jobs; i++)
            if (reports[i].revents && sweep->workers[i].batch) take_report(sweep, &sweep->workers[i]);
    return busy > 0;
}

static void add_up(struct sweep *sweep, struct tally *tally, struct finding **finding) {
    for (struct batch *batch; (batch = sweep->batches) && batch->is_done; free(batch)) {
        DL_DELETE(sweep->batches, batch);
        if (*finding) {
            finding_free(batch->finding);
        } else {
            tally_add(tally, &batch->tally);
            *finding = batch->finding;
        }
    }
}

static struct finding *run_in_place(const struct settings *settings, struct tally *tally) {
    struct stage *stage = stage_new(settings);
    struct trial trial = {.settings = settings, .seed = settings->first_seed, .count = 1, .wants_backtraces = true};
    struct finding *finding = trial_run(stage, &trial) == PASSED ? NULL : finding_take(stage);
    tally_add(tally, &stage->tally);
    stage_free(stage);
    return finding;
}

struct finding *sweep(const struct settings *settings, struct tally *tally) {
    if (settings->runs_in_place) return run_in_place(settings, tally);
    struct sweep sweep = {.settings = settings, .workers = allocate(settings->jobs * sizeof *sweep.workers)};
    for (size_t i = 0; i < settings->jobs; i++) hire(&sweep, &sweep.workers[i]);
    struct pollfd *reports = allocate(settings->jobs * sizeof *reports);
    struct finding *finding = NULL;
    while (attend(&sweep, reports)) add_up(&sweep, tally, &finding);
    for (size_t i = 0; i < settings->jobs; i++) dismiss(&sweep.workers[i]);
    free(reports);
    free(sweep.workers);
    return finding;
}
