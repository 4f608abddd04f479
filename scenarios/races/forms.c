/* Runs the forms of an exhibit, and judges them. */
#include "forms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "kinds/search.h"

enum { FLAWED_SCRIPT_SEEDS = 10, FIXED_SCRIPT_SEEDS = 50, MOST_STARTS = 16, BETWEEN_STARTS = 100000 };

static void search(void) {
    if (exhibit->search) exhibit->search();
    if (exhibit->lock) search_lock();
    if (exhibit->cache) search_cache();
    if (exhibit->pool) search_pool();
    if (exhibit->add_one) search_counter();
    if (exhibit->ensure_path) search_path();
    if (exhibit->has_role) search_role();
    if (exhibit->report_state) search_states();
}

static struct text variant_of(struct form form) {
    return format_text("%s-%s", form.is_fixed ? "fixed" : "flawed", form.way == BY_SCRIPT ? "script" : "search");
}

zksim_result run_form(struct form form, uint64_t first_seed, uint64_t seeds) {
    exhibit = form.exhibit;
    is_fixed = form.is_fixed;
    if (first_seed > 0) setenv("ZKSIM_FIRST_SEED", format_text("%" PRIu64, first_seed).of, 1);
    return zksim_run(exhibit->id, form.way == BY_SCRIPT ? exhibit->script : search,
                     &(zksim_options){.seeds = seeds,
                                      .variant = variant_of(form).of,
                                      .search = form.way == BY_GUIDE ? "guided" : NULL});
}

zksim_result run_quietly(struct form form, uint64_t first_seed, uint64_t seeds, bool shrinks) {
    int saved = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDERR_FILENO);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", getenv("ZKSIM_OUT"));
    if (!shrinks) {
        setenv("ZKSIM_SHRINK", "0", 1);
        setenv("ZKSIM_OUT", "/dev/null", 1); /* or its files would take the names of a shrunk run's */
    }
    zksim_result result = run_form(form, first_seed, seeds);
    unsetenv("ZKSIM_SHRINK");
    setenv("ZKSIM_OUT", folder, 1);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(nowhere);
    return result;
}

bool fails_as_it_should(struct form form, zksim_result result) {
    if (result.failed && is_its_own_violation(form.exhibit, result.message)) return true;
    fprintf(stderr, "%s/%s should fail with \"%s\", but ", form.exhibit->id, variant_of(form).of,
            violation_name(form.exhibit->violation));
    if (result.failed)
        fprintf(stderr, "seed %" PRIu64 " has another: %s\n", result.seed, result.message);
    else
        fprintf(stderr, "it passed\n");
    return false;
}

bool passes(struct form form, uint64_t seeds) {
    zksim_result result = run_form(form, 1, seeds);
    return !result.failed && result.runs >= seeds;
}

static int by_runs(const void *left, const void *right) {
    return (int)((const struct find *)left)->runs - (int)((const struct find *)right)->runs;
}

bool find_typically(struct form flawed, uint64_t first_seed, size_t starts, uint64_t most_runs, struct find *typical) {
    struct find finds[MOST_STARTS];
    bool is_right = true;
    for (size_t start = 0; start < starts; start++) {
        zksim_result result = run_quietly(flawed, first_seed + start * BETWEEN_STARTS, most_runs, false);
        bool is_found = result.failed && fails_as_it_should(flawed, result);
        is_right &= is_found == result.failed;
        finds[start] = (struct find){is_found ? result.runs : most_runs, result.seed, !is_found};
    }
    qsort(finds, starts, sizeof *finds, by_runs);
    *typical = finds[starts / 2];
    return is_right;
}

struct text runs_text(struct find find) {
    return format_text("%s%" PRIu64, find.is_missed ? "over " : "", find.runs);
}

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool check_scripts(const struct exhibit *of) {
    struct form flawed = {of, BY_SCRIPT, false};
    for (uint64_t seed = 1; seed <= FLAWED_SCRIPT_SEEDS; seed++)
        if (!fails_as_it_should(flawed, run_quietly(flawed, seed, 1, false))) return false;
    return passes((struct form){of, BY_SCRIPT, true}, FIXED_SCRIPT_SEEDS);
}
