/* `zksim run`: checks scenario files, and then plays each. */
#include "harness/command/command.h"
#include "harness/command/file_check.h"
#include "harness/command/live_run.h"
#include "harness/command/simulated_play.h"

static const char USAGE[] =
    "usage: zksim run FILE...\n"
    "       zksim run --real-time [--speed N] [--trace FILE] FILE\n"
    "\n"
    "Runs the programs that each scenario file names in the simulator, once for each seed. A "
    "seed that fails is shrunk,\n"
    "and saved as a replay file and a timeline. zksim-scenario(5) describes the files.\n"
    "\n"
    "  ZKSIM_SEEDS=N      how many (default: the file's own count, or 100)\n"
    "  ZKSIM_SEED=N       only this one\n"
    "  ZKSIM_SEARCH=KIND  plain (the default), or guided to vary the runs that did something new\n"
    "  ZKSIM_REPLAY=FILE  repeat a saved failure\n"
    "  ZKSIM_TRACE=1      print all that happens\n"
    "\n"
    "  --real-time        play one file once, on real processes, sockets and clocks\n"
    "  --speed N          then the ensemble and the processes run 1 to 1000 times as fast\n"
    "  --trace FILE       then save the trace for `zksim report`, even if it passes\n"
    "  --help, --version\n";

/* Tells of the first mistake in each. */
static bool read_all(char **paths, size_t count, bool is_in_real_time, struct scenario_file *files) {
    bool are_good = true;
    for (size_t i = 0; i < count; i++) {
        struct buffer error = {0};
        if (scenario_file_read(paths[i], &files[i], &error) && file_check(&files[i], is_in_real_time, &error))
            for (size_t k = 0; k < i && error.size == 0; k++)
                if (files[k].name && strcmp(files[k].name, files[i].name) == 0)
                    buffer_printf(&error, "%s: it has the name of %s, so their replay files could not be told apart",
                                  paths[i], paths[k]);
        if (error.size > 0) complain("%s", error.data);
        are_good &= error.size == 0;
        buffer_free(&error);
    }
    return are_good;
}

static bool read_run_options(int count, char **arguments, struct options *options) {
    static const struct option known[] = {
        {"real-time", no_argument, NULL, 'r'},   {"speed", required_argument, NULL, 'x'},
        {"trace", required_argument, NULL, 'T'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},     {0}};
    bool is_in_real_time = false, needs_real_time = false;
    for (int option; (option = next_option(count, arguments, known, USAGE)) != -1;) {
        *(option == 'r' ? &is_in_real_time : &needs_real_time) = true;
        if (option == 'x') options->tcp.speed = read_speed();
        if (option == 'T') options->trace = read_path("--trace");
    }
    if (needs_real_time && !is_in_real_time) exit_with(STATUS_MISUSE, "--speed and --trace need --real-time");
    return is_in_real_time;
}

static int play_in_real_time(const struct scenario_file *file, struct options options) {
    options.file = file;
    options.tcp.cluster = file->cluster;
    /* It has had its defaults once, after which 0 is any number. */
    if (file->cluster.connections_per_address == 0) options.tcp.cluster.connections_per_address = -1;
    file_warn_of_a_hasty_end(file);
    return live_run(options);
}

int run_command(int count, char **arguments) {
    struct options options = {.tcp.speed = 1};
    bool is_in_real_time = read_run_options(count, arguments, &options);
    size_t file_count = (size_t)(count - optind);
    if (file_count == 0) exit_with(STATUS_MISUSE, "a scenario file is missing\n%s", USAGE);
    if (file_count > 1 && is_in_real_time) exit_with(STATUS_MISUSE, "--real-time plays one file, not %zu", file_count);
    struct scenario_file *files = allocate(file_count * sizeof *files);
    int status = read_all(arguments + optind, file_count, is_in_real_time, files) ? 0 : STATUS_MISUSE;
    if (status == 0 && is_in_real_time) status = play_in_real_time(files, options);
    for (size_t i = 0; !is_in_real_time && i < file_count && status != STATUS_MISUSE; i++)
        if (!simulated_play(&files[i])) status = STATUS_FAILED;
    for (size_t i = 0; i < file_count; i++) scenario_file_free(&files[i]);
    free(files);
    return status;
}
