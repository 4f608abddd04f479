/* `zksim serve` does what its help says. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "harness/server/tests/raw_client.h"

struct command {
    pid_t pid;
    FILE *output;
    char text[4096]; /* what was last read from it */
};

/* `arguments` are for a shell, so they may redirect. */
static struct command launch(const char *arguments) {
    char line[256];
    snprintf(line, sizeof line, "exec \"$0\" serve %s", arguments);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that fails leaves no server behind */
        alarm(PATIENCE_SECONDS);
        dup2(ends[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", line, COMMAND, NULL);
        _exit(127);
    }
    close(ends[1]);
    return (struct command){.pid = pid, .output = fdopen(ends[0], "r")};
}

/* Returns once `text` is its first line, without the newline. */
static struct command serve(const char *arguments) {
    struct command command = launch(arguments);
    assert_non_null(fgets(command.text, sizeof command.text, command.output));
    command.text[strcspn(command.text, "\n")] = '\0';
    return command;
}

/* Sends the signal unless it is 0, reads the rest of the output, and returns the exit status. */
static int finish(struct command *command, int signal_number) {
    kill(command->pid, signal_number);
    command->text[fread(command->text, 1, sizeof command->text - 1, command->output)] = '\0';
    fclose(command->output);
    int status;
    waitpid(command->pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void assert_ends(const char *arguments, int status, const char *words) {
    struct command command = launch(arguments);
    assert_int_equal(finish(&command, 0), status);
    assert_contains(command.text, words);
}

static int last_port(const struct command *command) { return (int)strtol(strrchr(command->text, ':') + 1, NULL, 10); }

static const char *ask(int port, const char *word) {
    static char answer[4096];
    int client = raw_connect(port);
    assert_true(raw_send(client, (struct frame){word, 4}));
    shutdown(client, SHUT_WR); /* as `echo ruok | nc` does */
    ssize_t size = recv(client, answer, sizeof answer - 1, MSG_WAITALL);
    answer[size < 0 ? 0 : size] = '\0';
    close(client);
    return answer;
}

TEST(it_prints_the_connect_string_of_a_standalone_server_and_nothing_else) {
    struct command command = serve("2>&1");
    char hosts[32];
    snprintf(hosts, sizeof hosts, "127.0.0.1:%d", last_port(&command));
    assert_string_equal(command.text, hosts);
    assert_contains(ask(last_port(&command), "srvr"), "Mode: standalone");
    assert_contains(ask(last_port(&command), "conf"), "tickTime=2000\n");
    assert_int_equal(create(connect_to_hosts(hosts, 0), "/a", 0), ZOK);
    close_everything(NULL);
    finish(&command, SIGTERM);
    assert_string_equal(command.text, "");
}

TEST(flags_shape_the_cluster) {
    struct command command = serve("--servers 3 --observers 1 --tick 500 --connections 7");
    int commas = 0;
    for (const char *at = command.text; *at; at++) commas += *at == ',';
    assert_int_equal(commas, 3);
    assert_contains(ask(last_port(&command), "srvr"), "Mode: observer");
    assert_contains(ask(last_port(&command), "conf"), "tickTime=500\n");
    assert_contains(ask(last_port(&command), "conf"), "maxClientCnxns=7\n");
    finish(&command, SIGTERM);
}

TEST(the_reaper_sweeps_at_the_interval_given) {
    struct command command = serve("--reap-interval 10");
    struct client *client = connect_to_hosts(command.text, 0);
    assert_int_equal(create(client, "/box", ZOO_CONTAINER), ZOK);
    assert_int_equal(create(client, "/box/a", 0), ZOK);
    assert_int_equal(zoo_delete(client->zk, "/box/a", -1), ZOK);
    eventually(exists(client, "/box") == ZNONODE);
    close_everything(NULL);
    finish(&command, SIGTERM);
}

TEST(a_port_is_refused_while_in_use_and_taken_once_free) {
    struct command first = serve("");
    int port = last_port(&first);
    char arguments[64];
    snprintf(arguments, sizeof arguments, "--port %d 2>&1 >/dev/null", port);
    assert_ends(arguments, 1, "the port is in use");
    finish(&first, SIGTERM);
    snprintf(arguments, sizeof arguments, "--port %d", port);
    struct command second = serve(arguments);
    assert_int_equal(last_port(&second), port);
    finish(&second, SIGTERM);
}

TEST(help_says_that_data_is_not_kept) { assert_ends("--help", 0, "Data lives in memory only"); }

TEST(version_is_the_projects) { assert_ends("--version", 0, "zksim " VERSION "\n"); }

TEST(misuse_is_named_on_stderr_with_status_two) {
    static const char *const cases[][2] = {
        {"--servers 0", "from 1 to 7"},      {"--servers 8", "from 1 to 7"},
        {"--servers 3x", "--servers is"},    {"--servers ''", "--servers is"},
        {"--port 65536", "--port is"},       {"--port -1", "--port is"},
        {"--tick 0", "--tick is"},           {"--tick soon", "--tick is"},
        {"--observers 6", "--observers is"}, {"--connections -1", "--connections is"},
        {"--tick", "--tick needs a value"},  {"--reap-interval 0", "--reap-interval is"},
        {"--fast", "unknown option --fast"}, {"now", "only options"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "%s 2>&1 >/dev/null", cases[i][0]);
        assert_ends(arguments, 2, cases[i][1]);
    }
}

TEST(sigint_and_sigterm_end_it_cleanly) {
    for (int i = 0; i < 2; i++) {
        struct command command = serve("--servers 3");
        int client = raw_session(last_port(&command));
        assert_int_equal(finish(&command, i ? SIGTERM : SIGINT), 0);
        assert_int_equal(raw_drain(client), 0);
        close(client);
    }
}

TEST(it_ends_cleanly_without_stdin_and_stderr) {
    struct command command = serve("<&- 2>&-");
    assert_int_equal(finish(&command, SIGTERM), 0);
}

TEST(it_fails_if_it_cannot_print_the_connect_string) { assert_ends("2>&1 >/dev/full", 1, "cannot print"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        tidy_test(it_prints_the_connect_string_of_a_standalone_server_and_nothing_else),
        tidy_test(flags_shape_the_cluster),
        tidy_test(the_reaper_sweeps_at_the_interval_given),
        tidy_test(a_port_is_refused_while_in_use_and_taken_once_free),
        tidy_test(help_says_that_data_is_not_kept),
        tidy_test(version_is_the_projects),
        tidy_test(misuse_is_named_on_stderr_with_status_two),
        tidy_test(sigint_and_sigterm_end_it_cleanly),
        tidy_test(it_ends_cleanly_without_stdin_and_stderr),
        tidy_test(it_fails_if_it_cannot_print_the_connect_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
