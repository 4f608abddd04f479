/* zksim_dir, and what a kill does to a process's files. */
#include <dirent.h>
#include <sys/stat.h>

#include "sim/tests/io/kit.h"

static const char *text_of(const char *name) {
    return access(in_folder(name).text, F_OK) == 0 ? read_file(in_folder(name).text) : "(absent)";
}

static const char *names_in(const char *path) {
    static char names[256];
    char *end = names;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        end += snprintf(end, sizeof names - (size_t)(end - names), "%.30s ", entry->d_name);
    closedir(folder);
    return names;
}

static void count_lives(void *unused) {
    (void)unused;
    FILE *file = fopen(in_folder("lives").text, "a");
    fputs("+", file);
    fclose(file);
}

static void it_starts_empty_and_outlasts_restarts(void) {
    assert_string_equal(names_in(zksim_dir()), ". .. ");
    zksim_spawn("a", count_lives, NULL);
    zksim_join("a");
    zksim_restart("a");
    zksim_join("a");
    assert_string_equal(text_of("lives"), "++");
}

/* What a znode holds reaches the digest. */
static void names_and_their_order_are_the_same_in_every_run(void) {
    start_cluster(1);
    for (const char *name = "qwertyuiop"; *name; name++) close(open_in_folder((char[]){*name, '\0'}));
    assert_string_equal(names_in(zksim_dir()), ". .. e i o p q r t u w y ");
    struct path file = in_folder("XXXXXX"), folder = in_folder("XXXXXX");
    assert_true(mkstemp(file.text) >= 0 && mkdtemp(folder.text));
    char *resolved = realpath(folder.text, NULL);
    zksim_create("/file", file.text, strlen(file.text));
    zksim_create("/folder", resolved, strlen(resolved));
    assert_int_equal(access(resolved, W_OK), 0);
    free(resolved);
}

static void make_a_mess(void) {
    assert_int_equal(mkdir(in_folder("inner").text, 0700), 0);
    open_in_folder("inner/file");
    assert_int_equal(symlink(scratch_path("kept"), in_folder("link").text) | chmod(in_folder("inner").text, 0), 0);
    if (zksim_arg()) abort();
}

static void it_is_removed_however_the_run_ends(void **state) {
    (void)state;
    assert_int_equal(mkdir(scratch_path("temporary"), 0700) | mkdir(scratch_path("kept"), 0700), 0);
    write_file("kept/file", "kept");
    const struct {
        zksim_options options;
        const char *environment;
    } cases[] = {{{.seeds = 3}, ""},
                 {{.seeds = 30, .reuse_process = true}, "ZKSIM_JOBS=1"},
                 {{.seeds = 1, .arg = "crashes"}, ""},
                 {{0}, "ZKSIM_SEED=1;ZKSIM_THREADS=1"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char environment[512];
        snprintf(environment, sizeof environment, "TMPDIR=%s;%s", scratch_path("temporary"), cases[i].environment);
        assert_int_equal(run_quietly(make_a_mess, cases[i].options, environment).failed, cases[i].options.arg != NULL);
        assert_int_equal(strlen(names_in(scratch_path("temporary"))), strlen(". .. "));
    }
    assert_string_equal(read_file(scratch_path("kept/file")), "kept");
    assert_contains(run_quietly(make_a_mess, (zksim_options){.seeds = 1}, "TMPDIR=/dev/null/none").message,
                    "zksim_dir cannot make a folder in /dev/null/none (TMPDIR)");
}

static FILE *shared_stream;
static int shared_number;

static void write_and_end(void *how) {
    shared_stream = fopen(in_folder("log").text, "w");
    shared_number = fileno(shared_stream);
    fputs("flushed", shared_stream);
    fflush(NULL);
    fputs(" buffered", shared_stream);
    if (strcmp(how, "exit") == 0) exit(0);
    if (strcmp(how, "_exit") == 0) _exit(0);
    if (strcmp(how, "kill") == 0) pause();
}

static void a_kill_loses_buffers_and_closes_files(void) {
    zksim_spawn("a", write_and_end, "kill");
    zksim_sleep(100);
    fflush(NULL);
    zksim_kill("a");
    assert_fails(fcntl(shared_number, F_GETFD), EBADF);
    assert_int_equal(open_in_folder("next"), shared_number);
    fputs("late", shared_stream);
    assert_int_equal(fflush(shared_stream), EOF);
    assert_string_equal(text_of("log"), "flushed");
    assert_string_equal(text_of("next"), "");
}

static void only_an_orderly_exit_flushes(void) {
    static char *const ways[] = {"return", "exit", "_exit"};
    for (int i = 0; i < 3; i++) {
        zksim_spawn(ways[i], write_and_end, ways[i]);
        zksim_join(ways[i]);
        assert_string_equal(text_of("log"), i < 2 ? "flushed buffered" : "flushed");
    }
}

static void save(const char *name) {
    int number = open(in_folder(name).text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(write(number, "who", 3) == 3 && write(number, "le", 2) == 2 && fsync(number) == 0);
    close(number);
}

static void save_by_renaming(void *unused) {
    (void)unused;
    save("new");
    rename(in_folder("new").text, in_folder("state").text);
}

static void a_script_can_kill_between_any_two_changes(void) {
    const char *const stages[] = {"", "who", "whole"};
    zksim_spawn("a", save_by_renaming, NULL);
    for (int i = 0; i < 3; i++) {
        zksim_eventually(strcmp(text_of("new"), stages[i]) == 0, 100);
        zksim_kill("a");
        zksim_sleep(100);
        assert_string_equal(text_of("new"), stages[i]);
        assert_string_equal(text_of("state"), "(absent)");
        unlink(in_folder("new").text);
        zksim_restart("a");
    }
    zksim_join("a");
    assert_string_equal(text_of("state"), "whole");
}

static void keep_saving(void *renames) {
    zksim_check(strcmp(text_of("state"), "whole") == 0, "the state is torn");
    for (;; zksim_sleep(5000)) renames ? save_by_renaming(NULL) : save("state");
}

static void saving_under_crashes(void) {
    save("state");
    zksim_spawn("a", keep_saving, zksim_arg());
    zksim_chaos(30000, ZKSIM_CRASHES);
    zksim_sleep(100);
}

/* The state is torn for 0.2 ms in every 5 s, which a kill at a random time would hardly hit. */
static void chaos_finds_a_torn_write_and_it_replays(void **state) {
    (void)state;
    assert_contains(run_quietly(saving_under_crashes, (zksim_options){.seeds = 20}, NULL).message, "the state is torn");
    char environment[300] = "";
    assert_int_equal(sscanf(strstr(printed, "ZKSIM_REPLAY="), "%299s", environment), 1);
    assert_contains(run_quietly(saving_under_crashes, (zksim_options){0}, environment).message, "the state is torn");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        simulated(it_starts_empty_and_outlasts_restarts, .seeds = 4),
        simulated(it_starts_empty_and_outlasts_restarts, .seeds = 30, .reuse_process = true),
        simulated(names_and_their_order_are_the_same_in_every_run, .seeds = 2),
        cmocka_unit_test(it_is_removed_however_the_run_ends),
        simulated(a_kill_loses_buffers_and_closes_files, .seeds = 4),
        simulated(only_an_orderly_exit_flushes, .seeds = 4),
        simulated(a_script_can_kill_between_any_two_changes, .seeds = 10),
        simulated(saving_under_crashes, .seeds = 20, .arg = "renames"),
        cmocka_unit_test(chaos_finds_a_torn_write_and_it_replays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
