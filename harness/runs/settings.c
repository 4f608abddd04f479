/* Lays the ZKSIM_ variables over a scenario's options. */
#include "harness/runs/settings.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include "harness/base/environment.h"
#include "harness/base/misuse.h"
#include "harness/base/occurrences.h"
#include "harness/base/warnings.h"
#include "harness/formats/cluster_options.h"
#include "harness/formats/summary.h"
#include "sim/base/duration.h"

enum { DEFAULT_SEEDS = 100, MOST_JOBS = 1024, DEFAULT_TRACE_MEGABYTES = 512, MOST_TRACE_MEGABYTES = 64 * 1024 };
#define DEFAULT_PROGRESS_US (60 * SECOND_US)
#define DEFAULT_TIME_LIMIT_US (3600 * SECOND_US)
#define DEFAULT_SHRINK_US (60 * SECOND_US)
#define DEFAULT_WATCHDOG_US (10 * SECOND_US)

static void read_shard(struct settings *settings) {
    char *text = text_from_environment("ZKSIM_SHARD");
    char shard[8], shards[8], rest;
    settings->shard = settings->shards = 1;
    settings->is_sharded = text && !settings->is_one_seed && !settings->replay;
    if (settings->is_sharded) {
        bool is_read = sscanf(text, "%7[0-9] / %7[0-9]%c", shard, shards, &rest) == 2;
        settings->shard = is_read ? strtoull(shard, NULL, 10) : 0;
        settings->shards = is_read ? strtoull(shards, NULL, 10) : 0;
    }
    if (settings->shard < 1 || settings->shard > settings->shards || settings->shards > MOST_SHARDS)
        exit_for_misuse("ZKSIM_SHARD is \"%s\"; it takes a share such as 2/8, counted from 1, of up to %d", text,
                        MOST_SHARDS);
    free(text);
}

static void read_seeds(struct settings *settings) {
    uint64_t first = 1, seeds = settings->options.seeds ? settings->options.seeds : DEFAULT_SEEDS;
    number_from_environment("ZKSIM_FIRST_SEED", 0, UINT64_MAX, &first);
    settings->duration_us = duration_us_from_environment("ZKSIM_DURATION", MILLISECOND_US, 0);
    if (settings->duration_us > 0) seeds = UINT64_MAX - first + (first > 0);
    number_from_environment("ZKSIM_SEEDS", 1, UINT64_MAX, &seeds);
    settings->is_one_seed = number_from_environment("ZKSIM_SEED", 0, UINT64_MAX, &first);
    if (settings->is_one_seed) seeds = 1;
    if (seeds - 1 > UINT64_MAX - first)
        exit_for_misuse("%" PRIu64 " seeds from ZKSIM_FIRST_SEED %" PRIu64 " go past the last, which is %" PRIu64,
                        seeds, first, UINT64_MAX);
    read_shard(settings);
    settings->first_seed = first;
    settings->seeds_of_all_shards = seeds;
    settings->seeds = seeds / settings->shards + (settings->shard <= seeds % settings->shards);
}

static void read_search(struct settings *settings) {
    char *variable = text_from_environment("ZKSIM_SEARCH");
    char *search = trimmed_copy(variable ? variable : settings->options.search ? settings->options.search : "");
    bool is_guided = strcasecmp(search, "guided") == 0;
    if (!is_guided && *search && strcasecmp(search, "plain") != 0)
        exit_for_misuse("%s is \"%s\"; it takes plain or guided", variable ? "ZKSIM_SEARCH" : "the option search",
                        search);
    settings->is_guided = is_guided && !settings->is_one_seed && !settings->replay;
    free(search);
    free(variable);
}

static void read_debugging(struct settings *settings) {
    bool is_one_run = settings->is_one_seed || settings->replay;
    bool breaks = number_from_environment("ZKSIM_BREAK", 1, UINT64_MAX, &settings->break_step);
    if (breaks && !is_one_run) exit_for_misuse("ZKSIM_BREAK needs one run to stop in: set ZKSIM_SEED or ZKSIM_REPLAY");
    settings->uses_real_threads = flag_from_environment("ZKSIM_THREADS", false) || breaks;
    settings->runs_in_place = settings->uses_real_threads && is_one_run;
}

#define READ_LIMIT(constant, what, variable, by_default) \
    settings->limits[constant] = by_default; \
    number_from_environment(variable, 1, INT32_MAX, &settings->limits[constant]);

static void read_limits(struct settings *settings) {
    LIMITS(READ_LIMIT)
    uint64_t megabytes = DEFAULT_TRACE_MEGABYTES;
    number_from_environment("ZKSIM_TRACE_LIMIT", 1, MOST_TRACE_MEGABYTES, &megabytes);
    settings->trace_size = megabytes << 20;
}

static size_t read_jobs(void) {
    cpu_set_t cores;
    uint64_t jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    number_from_environment("ZKSIM_JOBS", 1, MOST_JOBS, &jobs);
    return jobs;
}

/* A misspelt variable would otherwise give a passing run that is not the one asked for. */
static void warn_of_unknown_variables(void) {
    static const char prefix[] = "ZKSIM_",
                      known[] =
                          " SEED SEEDS FIRST_SEED JOBS FILTER TRACE SUMMARY OUT REPLAY SHRINK WATCHDOG SPIN "
                          "REPLAY_OPTIONAL FAKETIME SPEED NAME TRACE_LIMIT PROCESS_LIMIT THREAD_LIMIT ZNODE_LIMIT "
                          "MEMORY_LIMIT FILE_LIMIT THREADS IMAGES BREAK LIST DURATION SHARD KEEP_GOING JUNIT PROGRESS "
                          "STRICT HOSTS CONTROL DIR ZOOKEEPER SEARCH ";
    static pid_t warned;
    for (char **variable = environ; warned != getpid() && *variable; variable++) {
        if (strncmp(*variable, prefix, strlen(prefix)) != 0) continue;
        char word[64];
        const char *name = *variable + strlen(prefix);
        snprintf(word, sizeof word, " %.*s ", (int)strcspn(name, "="), name);
        if (!strstr(known, word))
            warn("%s%sis ignored; after %s comes one of%.*s", prefix, word + 1, prefix, (int)strlen(known) - 1, known);
    }
    warned = getpid();
}

struct settings settings_read(const char *name, struct scenario scenario, const zksim_options *options) {
    struct settings settings = {.scenario = scenario, .options = options ? *options : (zksim_options){0}};
    const char *variant = settings.options.variant;
    struct buffer full_name = {0};
    buffer_printf(&full_name, variant && *variant ? "%s/%s" : "%s", name, variant);
    settings.name = full_name.storage;
    static json_t *names;
    settings.ordinal = count_occurrence(&names, settings.name);

    warn_of_unknown_variables();
    settings.replay = text_from_environment("ZKSIM_REPLAY");
    const char *filter = settings.filter = text_from_environment("ZKSIM_FILTER");
    settings.is_selected = filter == NULL || strcmp(filter, settings.name) == 0 ||
                           fnmatch(filter, settings.name, 0) == 0 || fnmatch(filter, name, 0) == 0;

    int64_t limit_ms = settings.options.time_limit_ms;
    if (limit_ms < 0) exit_for_misuse("%s has a time_limit_ms of %" PRId64 "; it takes 0 or more", name, limit_ms);
    settings.time_limit_us = limit_ms ? microseconds(limit_ms) : DEFAULT_TIME_LIMIT_US;
    settings.watchdog_us = duration_us_from_environment("ZKSIM_WATCHDOG", MILLISECOND_US, DEFAULT_WATCHDOG_US);
    int64_t spin_ms = settings.options.spin_ms;
    if (spin_ms < 0) exit_for_misuse("%s has a spin_ms of %" PRId64 "; it takes 0 or more", name, spin_ms);
    settings.spin_us = duration_us_from_environment("ZKSIM_SPIN", 0, microseconds(spin_ms));
    settings.shrink_us = duration_us_from_environment("ZKSIM_SHRINK", 0, DEFAULT_SHRINK_US);
    settings.out = text_from_environment("ZKSIM_OUT");
    if (settings.out == NULL) settings.out = copy_of_text("zksim-failures");
    read_limits(&settings);
    settings.release = release_from_environment();
    settings.traces = flag_from_environment("ZKSIM_TRACE", false);
    settings.uses_images = flag_from_environment("ZKSIM_IMAGES", true);
    settings.only_lists = flag_from_environment("ZKSIM_LIST", false);
    settings.keeps_going = flag_from_environment("ZKSIM_KEEP_GOING", settings.options.keep_going);
    settings.is_strict = warnings_are_failures();
    settings.junit = text_from_environment("ZKSIM_JUNIT");
    settings.progress_us = duration_us_from_environment("ZKSIM_PROGRESS", 0, settings.traces ? 0 : DEFAULT_PROGRESS_US);
    settings.jobs = read_jobs();
    read_seeds(&settings);
    read_search(&settings);
    read_debugging(&settings);
    settings.summarises = flag_from_environment("ZKSIM_SUMMARY", settings.duration_us > 0);
    if (settings.traces) settings.jobs = 1; /* or the timelines would be shuffled together */
    if (settings.jobs > settings.seeds) settings.jobs = settings.seeds;
    return settings;
}

void settings_free(struct settings *settings) {
    free(settings->name);
    free(settings->filter);
    free(settings->replay);
    free(settings->out);
    free(settings->junit);
}

char *settings_next_item(const char **list) {
    if (*list == NULL || *(*list += strspn(*list, ", ")) == '\0') return NULL;
    const char *item = *list;
    size_t length = strcspn(item, ",");
    *list += length;
    while (item[length - 1] == ' ') length--;
    return copy_of(item, length);
}
