/* Reads the ZKSIM_ variables. Spaces around a value and its letter case do not matter, and empty is unset. */
#include "harness/sweep/settings.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include "harness/api/api.h"
#include "harness/report/summary_file.h"
#include "harness/report/text.h"
#include "harness/sweep/unclaimed.h"

enum { DEFAULT_SEEDS = 100, MOST_JOBS = 1024, DEFAULT_TRACE_MEGABYTES = 512, MOST_TRACE_MEGABYTES = 64 * 1024 };
#define DEFAULT_PROGRESS_US (60 * SECOND_US)
#define DEFAULT_TIME_LIMIT_US (3600 * SECOND_US)
#define DEFAULT_SHRINK_US (60 * SECOND_US)
#define DEFAULT_WATCHDOG_US (10 * SECOND_US)

/* For free(); NULL if it is unset. */
static char *text_setting(const char *variable) {
    const char *value = getenv(variable);
    while (value && isspace((unsigned char)*value)) value++;
    size_t length = value ? strlen(value) : 0;
    while (length > 0 && isspace((unsigned char)value[length - 1])) length--;
    return length > 0 ? copy_of(value, length) : NULL;
}

static bool read_number(const char *variable, uint64_t least, uint64_t most, uint64_t *number) {
    char *text = text_setting(variable), *end;
    if (text == NULL) return false;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (errno || *end || *text == '-' || *number < least || *number > most)
        exit_for_misuse("%s is \"%s\"; it takes a whole number from %" PRIu64 " to %" PRIu64, variable, text, least,
                        most);
    free(text);
    return true;
}

static bool read_flag(const char *variable, bool by_default) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    char *text = text_setting(variable);
    if (text == NULL) return by_default;
    size_t index = 0;
    while (index < COUNT(words) && strcasecmp(text, words[index]) != 0) index++;
    if (index == COUNT(words)) exit_for_misuse("%s is \"%s\"; it takes 1 or 0", variable, text);
    free(text);
    return index % 2 == 1;
}

static int64_t read_duration_us(const char *variable, int64_t least_us, int64_t default_us) {
    char *text = text_setting(variable);
    int64_t us = default_us;
    if (text && (!duration_parse(text, strcmp(text, "0") == 0, &us) || us < least_us))
        exit_for_misuse("%s is \"%s\"; it takes a duration of %s or more, with its unit, such as 90s", variable, text,
                        duration_text(least_us).text);
    free(text);
    return us;
}

static void read_shard(struct settings *settings) {
    char *text = text_setting("ZKSIM_SHARD");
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
    read_number("ZKSIM_FIRST_SEED", 0, UINT64_MAX, &first);
    settings->duration_us = read_duration_us("ZKSIM_DURATION", MILLISECOND_US, 0);
    if (settings->duration_us > 0) seeds = UINT64_MAX - first + (first > 0);
    read_number("ZKSIM_SEEDS", 1, UINT64_MAX, &seeds);
    settings->is_one_seed = read_number("ZKSIM_SEED", 0, UINT64_MAX, &first);
    if (settings->is_one_seed) seeds = 1;
    if (seeds - 1 > UINT64_MAX - first)
        exit_for_misuse("%" PRIu64 " seeds from ZKSIM_FIRST_SEED %" PRIu64 " go past the last, which is %" PRIu64,
                        seeds, first, UINT64_MAX);
    read_shard(settings);
    settings->first_seed = first;
    settings->seeds_of_all_shards = seeds;
    settings->seeds = seeds / settings->shards + (settings->shard <= seeds % settings->shards);
}

static void read_debugging(struct settings *settings) {
    bool is_one_run = settings->is_one_seed || settings->replay;
    bool breaks = read_number("ZKSIM_BREAK", 1, UINT64_MAX, &settings->break_step);
    if (breaks && !is_one_run) exit_for_misuse("ZKSIM_BREAK needs one run to stop in: set ZKSIM_SEED or ZKSIM_REPLAY");
    settings->uses_real_threads = read_flag("ZKSIM_THREADS", false) || breaks;
    settings->runs_in_place = settings->uses_real_threads && is_one_run;
}

#define READ_LIMIT(constant, what, variable, by_default) \
    settings->limits[constant] = by_default; \
    read_number(variable, 1, INT32_MAX, &settings->limits[constant]);

static void read_limits(struct settings *settings) {
    LIMITS(READ_LIMIT)
    uint64_t megabytes = DEFAULT_TRACE_MEGABYTES;
    read_number("ZKSIM_TRACE_LIMIT", 1, MOST_TRACE_MEGABYTES, &megabytes);
    settings->trace_size = megabytes << 20;
}

static size_t read_jobs(void) {
    cpu_set_t cores;
    uint64_t jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    read_number("ZKSIM_JOBS", 1, MOST_JOBS, &jobs);
    return jobs;
}

/* A misspelt variable would otherwise give a passing run that is not the one asked for. */
static void warn_of_unknown_variables(void) {
    static const char prefix[] = "ZKSIM_",
                      known[] = " SEED SEEDS FIRST_SEED JOBS FILTER TRACE SUMMARY OUT REPLAY SHRINK WATCHDOG "
                                "TRACE_LIMIT PROCESS_LIMIT THREAD_LIMIT ZNODE_LIMIT "
                                "THREADS BREAK LIST DURATION SHARD KEEP_GOING JUNIT PROGRESS HOSTS CONTROL ";
    static pid_t warned;
    for (char **variable = environ; warned != getpid() && *variable; variable++) {
        if (strncmp(*variable, prefix, strlen(prefix)) != 0) continue;
        char word[64];
        const char *name = *variable + strlen(prefix);
        snprintf(word, sizeof word, " %.*s ", (int)strcspn(name, "="), name);
        if (strstr(known, word)) continue;
        fprintf(stderr, "zksim: warning: %s", prefix);
        print_as_text(stderr, word + 1);
        fprintf(stderr, "is ignored; after %s comes one of%.*s\n", prefix, (int)strlen(known) - 1, known);
    }
    warned = getpid();
}

struct settings settings_read(const char *name, void (*scenario)(void), const zksim_options *options) {
    if (name == NULL || *name == '\0' || scenario == NULL) exit_for_misuse("zksim_run needs a name and a scenario");
    struct settings settings = {.scenario = scenario, .options = options ? *options : (zksim_options){0}};
    const char *variant = settings.options.variant;
    struct buffer full_name = {0};
    buffer_printf(&full_name, variant && *variant ? "%s/%s" : "%s", name, variant);
    settings.name = full_name.storage;

    warn_of_unknown_variables();
    settings.replay = text_setting("ZKSIM_REPLAY");
    char *filter = text_setting("ZKSIM_FILTER");
    settings.has_filter = filter != NULL;
    settings.is_selected = filter == NULL || strcmp(filter, settings.name) == 0 ||
                           fnmatch(filter, settings.name, 0) == 0 || fnmatch(filter, name, 0) == 0;
    if (filter) note_offer(settings.name, settings.is_selected, false, "warning: ZKSIM_FILTER is \"%s\"", filter);
    free(filter);

    int64_t limit_ms = settings.options.time_limit_ms;
    if (limit_ms < 0) exit_for_misuse("%s has a time_limit_ms of %" PRId64 "; it takes 0 or more", name, limit_ms);
    settings.time_limit_us = limit_ms ? microseconds(limit_ms) : DEFAULT_TIME_LIMIT_US;
    settings.watchdog_us = read_duration_us("ZKSIM_WATCHDOG", MILLISECOND_US, DEFAULT_WATCHDOG_US);
    settings.shrink_us = read_duration_us("ZKSIM_SHRINK", 0, DEFAULT_SHRINK_US);
    settings.out = text_setting("ZKSIM_OUT");
    if (settings.out == NULL) settings.out = copy_of_text("zksim-failures");
    read_limits(&settings);
    settings.traces = read_flag("ZKSIM_TRACE", false);
    settings.only_lists = read_flag("ZKSIM_LIST", false);
    settings.keeps_going = read_flag("ZKSIM_KEEP_GOING", settings.options.keep_going);
    settings.junit = text_setting("ZKSIM_JUNIT");
    settings.progress_us = read_duration_us("ZKSIM_PROGRESS", 0, settings.traces ? 0 : DEFAULT_PROGRESS_US);
    settings.jobs = read_jobs();
    read_seeds(&settings);
    read_debugging(&settings);
    settings.summarises = read_flag("ZKSIM_SUMMARY", settings.duration_us > 0);
    if (settings.traces) settings.jobs = 1; /* or the timelines would be shuffled together */
    if (settings.jobs > settings.seeds) settings.jobs = settings.seeds;
    return settings;
}

void settings_free(struct settings *settings) {
    free(settings->name);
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
