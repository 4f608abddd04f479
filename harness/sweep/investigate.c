/* Takes a failure from a sweep or a replay file to its report. */
#include "harness/sweep/investigate.h"

#include <inttypes.h>

#include "harness/base/misuse.h"
#include "harness/base/real_time.h"
#include "harness/base/warnings.h"
#include "harness/formats/replay_file.h"
#include "harness/report/report.h"
#include "harness/runs/determinism.h"
#include "harness/shrink/shrink.h"

static bool may_run_again(const struct settings *settings, const struct finding *finding) {
    return finding->outcome.verdict == FAILED && !settings->runs_in_place && !interruption_is_overdue();
}

/* A second run that an interruption has killed says nothing about the first. */
static bool repeats(struct run_slot *slot, struct trial trial, struct finding *finding) {
    struct outcome *outcome = NEW(struct outcome);
    *outcome = finding->outcome;
    bool is_the_same = is_deterministic(slot, trial, outcome, finding->trace);
    if (!interruption_is_overdue()) finding->outcome = *outcome;
    free(outcome);
    return is_the_same;
}

static bool fails_alike(struct run_slot *slot, const struct trial *trial, const struct finding *finding) {
    return trial_run(slot, trial) == FAILED && strcmp(slot->outcome.check, finding->outcome.check) == 0;
}

/* What is offered is the file as it reads back, and it must give the very run that is reported. */
static bool file_repeats(const char *path, struct run_slot *slot, struct trial trial, const struct finding *finding) {
    struct replay replay;
    struct buffer error = {0};
    trial.plan = &replay.plan;
    bool is_the_same = replay_read(path, &replay, &error) && fails_alike(slot, &trial, finding) &&
                       slot->outcome.digest == finding->outcome.digest;
    replay_free(&replay);
    buffer_free(&error);
    return is_the_same;
}

/* The slot has the finding's second run, which unlike the first has written down its departures. */
static void shrink_and_save(const struct settings *settings, struct run_slot *slot, struct finding *finding,
                            struct buffer *origin, struct failure_files *files) {
    free(finding->trace);
    finding->trace = trace_copy(slot->trace);
    struct plan plan = plan_of_trace(finding->trace);
    size_t faults = plan_fault_count(&plan);
    shrink(settings, slot, finding, &plan);
    struct trial trial = {.settings = settings,
                          .seed = finding->seed,
                          .count = 1,
                          .plan = &plan,
                          .is_silent = true,
                          .wants_backtraces = true};
    if (fails_alike(slot, &trial, finding)) {
        finding_replace(finding, slot);
        if (plan_fault_count(&plan) < faults)
            buffer_printf(origin, ", shrunk from %zu faults to %zu", faults, plan_fault_count(&plan));
        if (interruption()) buffer_append_text(origin, ", with its shrinking cut short");
        failure_files_write_replay(files, settings, finding, &plan);
    } else if (!interruption_is_overdue()) {
        buffer_append_text(&files->error, "there is no replay file: its departures alone did not repeat the failure");
    }
    if (files->replay.size > 0 && !file_repeats(files->replay.data, slot, trial, finding)) {
        if (!interruption_is_overdue())
            buffer_printf(&files->error, "%s did not repeat the failure", files->replay.data);
        buffer_truncate(&files->replay, 0);
    }
    plan_free(&plan);
}

static void save_and_report(const struct settings *settings, struct finding *finding, struct buffer *origin,
                            struct failure_files *files) {
    if (!interruption_is_overdue()) failure_files_write_timeline(files, settings, finding);
    report_failure(settings, finding, buffer_text(origin), files);
    failure_files_free(files);
    buffer_free(origin);
}

void investigate(const struct settings *settings, struct finding *finding) {
    struct run_slot *slot = run_slot_new(settings);
    struct failure_files files = {0};
    struct buffer origin = {0};
    struct trial trial = {.settings = settings, .seed = finding->seed, .branches = &finding->branches};
    if (finding_is_a_branch(finding))
        buffer_printf(&origin, ", on a branch in run %" PRIu64 " of the search", finding->place + 1);
    if (may_run_again(settings, finding) && repeats(slot, trial, finding))
        shrink_and_save(settings, slot, finding, &origin, &files);
    save_and_report(settings, finding, &origin, &files);
    run_slot_free(slot);
}

/* ---- Replay files ---- */

static void warn_of_idle_lines(const char *path, const struct plan *plan, const struct trace *trace) {
    bool *applied = plan_applied_lines(plan, trace);
    for (size_t i = 0; i < plan->count; i++) {
        if (applied[i]) continue;
        struct buffer line = {0};
        command_format(plan->faults[i], REPLAY_LINE, &line);
        warn("%s:%d: this line had nothing to apply to: %s", path, plan->faults[i]->line, line.data);
        buffer_free(&line);
    }
    free(applied);
}

static void follow(const struct settings *settings, const char *path, const struct replay *replay,
                   struct results *results) {
    struct run_slot *slot = run_slot_new(settings);
    struct trial trial = {
        .settings = settings, .seed = replay->seed, .count = 1, .plan = &replay->plan, .wants_backtraces = true};
    enum verdict verdict = trial_run(slot, &trial);
    if (interruption_is_overdue()) { /* it was killed */
        results->was_interrupted = true;
        run_slot_free(slot);
        return;
    }
    struct finding *finding = is_a_failure(verdict) ? finding_take(slot) : NULL;
    tally_add(&results->tally, &slot->tally);
    if (verdict != SKIPPED) warn_of_idle_lines(path, &replay->plan, slot->trace);
    if (finding && may_run_again(settings, finding)) repeats(slot, trial, finding);
    if (finding && results_add(results, finding)) {
        finding->is_a_replay = true;
        struct failure_files files = {0};
        struct buffer origin = {0};
        buffer_append_text(&files.replay, path);
        buffer_printf(&origin, ", replaying %s", path);
        save_and_report(settings, finding, &origin, &files);
    }
    run_slot_free(slot);
}

/* The file's conditions go before the scenario's options and the variables. The copy borrows from `settings`. */
static struct settings under_conditions(const struct settings *settings, struct replay_conditions conditions) {
    struct settings changed = *settings;
    if (conditions.release) changed.release = conditions.release;
    if (conditions.spin_us) changed.spin_us = conditions.spin_us;
    changed.is_stock = conditions.is_stock;
    return changed;
}

void run_replay_file(const struct settings *settings, const char *path, struct results *results) {
    struct replay replay;
    struct buffer error = {0};
    if (!replay_read(path, &replay, &error)) exit_for_misuse("%s", error.data);
    if (!replay_is_for(&replay, settings->name))
        exit_for_misuse("%s:%d: it is for the scenario \"%s\", but \"%s\" names it among its replays", path,
                        replay.scenario_line, replay.scenario, settings->name);
    struct settings own = under_conditions(settings, replay.conditions);
    follow(&own, path, &replay, results);
    replay_free(&replay);
}
