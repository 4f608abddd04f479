/* The rules that the manual gives for whole programs. */
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/tests/guest/kit.h"

#define await_line(process, pattern, count) zksim_eventually(zksim_printed(process, pattern) >= (count), 60000)

static void passes(void **state) { sweep(((struct doomed *)*state)->scenario, 3, NULL); }
#define passing(scenario) \
    { \
#scenario, passes, NULL, NULL, &(struct doomed) { scenario, NULL } \
    }

/* ---- Files and the environment ---- */

static void change_files(void) {
    run_shell("a", "cat kept; echo changed >> kept; echo new > new; mkdir -p /etc/made; rm -f doomed; chmod 400 kept");
    zksim_restart("a");
    zksim_join("a");
    assert_int_equal(zksim_printed("a", "^first$"), 2);
    assert_int_equal(zksim_printed("a", "^changed$"), 1);
    run_shell("b", "test $(cat kept) = first; test -e doomed; test ! -e new; test ! -e /etc/made");
}

static void what_a_node_writes_is_its_own_and_outlasts_a_restart(void **state) {
    (void)state;
    write_file("kept", "first\n");
    write_file("doomed", "");
    sweep(change_files, 2, NULL);
    run_natively(WORDS("sh", "-ec", "test $(cat kept) = first; test -e doomed; test ! -e new; test ! -e /etc/made"));
}

static void the_folder_is_shared_with_the_scenario_and_other_nodes(void) {
    char path[64];
    snprintf(path, sizeof path, "%s/file", zksim_dir());
    FILE *file = fopen(path, "w");
    fputs("test\n", file);
    fclose(file);
    run_shell("a", "echo a >> $ZKSIM_DIR/file");
    run_shell("b", "cd $ZKSIM_DIR; cp file copy; echo b >> copy; mv copy file");
    assert_string_equal(read_file(path), "test\na\nb\n");
}

/* Its working folder is moved away, and a link to one of the machine's takes that name. */
static void swap_folder_for_link(void) {
    spawn_shell("a", "mkdir $ZKSIM_DIR/in; cd $ZKSIM_DIR/in; echo ready; sleep 1; echo > escaped; ls ../moved");
    await_line("a", "ready", 1);
    run_shell("b", "mv $ZKSIM_DIR/in $ZKSIM_DIR/moved; ln -s $PWD $ZKSIM_DIR/in; echo > $ZKSIM_DIR/in/escaped");
    await_line("a", "^escaped$", 1);
}

static void no_link_leads_a_write_out_of_the_shared_folder(void **state) {
    (void)state;
    sweep(swap_folder_for_link, 1, NULL);
    assert_int_equal(access(scratch_path("escaped"), F_OK), -1);
}

static void a_made_up_file_can_be_added_to(void) {
    run_shell("a", "echo 10.9.9.9 extra >> /etc/hosts; grep -q localhost /etc/hosts; grep -q extra /etc/hosts");
}

static void the_environment_is_small_and_fixed(void) {
    start_cluster(1);
    zksim_spawn_program("a", &(zksim_program){.arguments = WORDS("env"), .environment = WORDS("TZ=CET", "OWN=a b")});
    zksim_join("a");
    const char *expected =
        "^(PATH=.*|HOME=/home/zksim|LANG=C.UTF-8|TZ=CET|ZKSIM_HOSTS=.*:2181|ZKSIM_NAME=a|ZKSIM_DIR=/.*|OWN=a b)$";
    assert_int_equal(zksim_printed("a", expected), 8);
    assert_int_equal(zksim_printed("a", "") - zksim_printed("a", "^LD_LIBRARY_PATH="), 8);
    run_shell("b", "test $(nproc) = 1; test $(uname -n) = b; test $(id -un) = zksim");
}

/* ---- Output ---- */

static void a_line_is_an_event_when_it_is_printed_without_a_flush(void) {
    spawn("a", WORDS(GUEST, "print_and_idle"));
    zksim_sleep(900);
    assert_int_equal(zksim_printed("a", "^(out|error)$"), 2);
    assert_int_equal(zksim_printed("a", "later"), 0);
    zksim_sleep(200);
    assert_int_equal(zksim_printed("a", "later"), 1);
}

static void lines_take_and_give_back_a_share(void) {
    zksim_holds("lock", 1, "^take", "^give");
    spawn_shell("a", "echo give; echo take; echo take; sleep 1; echo give; sleep 9");
    spawn_shell("b", "sleep 2; echo take; sleep 9");
    zksim_sleep(500);
    assert_string_equal(zksim_holder("lock"), "a");
    zksim_sleep(1000);
    assert_null(zksim_holder("lock"));
    zksim_eventually(zksim_holder("lock"), 1000);
    zksim_kill("b");
    assert_null(zksim_holder("lock"));
}

static void two_holders(void) {
    zksim_holds("lock", 1, "^take", NULL);
    spawn_shell("a", "echo take; sleep 9");
    spawn_shell("b", "sleep 1; echo take; sleep 9");
    zksim_sleep(2000);
}

/* ---- Families and their ends ---- */

static void a_pause_and_a_kill_hit_the_whole_family(void) {
    spawn("a", WORDS("sh", "-c", "setsid $0 tick & sleep 99", GUEST));
    await_line("a", "tick", 1);
    void (*const faults[])(const char *) = {zksim_pause, zksim_resume, zksim_kill};
    for (size_t i = 0; i < 3; i++) {
        faults[i]("a");
        int before = zksim_printed("a", "tick");
        zksim_sleep(1000);
        assert_int_equal(zksim_printed("a", "tick") > before, faults[i] == zksim_resume);
    }
    assert_int_equal(zksim_exit_status("a"), 128 + SIGKILL);
}

static void a_node_ends_with_its_first_process_and_has_its_status(void) {
    spawn("a", WORDS("sh", "-c", "$0 tick & sleep 1; exit 5", GUEST));
    spawn_shell("b", "kill -TERM $$");
    assert_int_equal(zksim_exit_status("a"), -1);
    zksim_sleep(5000);
    assert_in_range(zksim_printed("a", "tick"), 9, 11);
    assert_int_equal(zksim_exit_status("a"), 5);
    assert_int_equal(zksim_exit_status("b"), 128 + SIGTERM);
}

static void a_status_that_nobody_asks_for(void) {
    spawn_shell("a", "exit 5");
    zksim_sleep(1000);
}

static void a_missing_program(void) {
    spawn("a", WORDS("no-such-program"));
    zksim_sleep(1000);
}

static void an_unknown_call(void) {
    spawn("a", WORDS(GUEST, "call_unknown"));
    zksim_sleep(1000);
}

/* ---- The network, and faults ---- */

static void no_packet_leaves(void **state) {
    (void)state;
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct pollfd real[] = {{socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0}, {socket(AF_INET, SOCK_DGRAM, 0), POLLIN, 0}};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(bind(real[i].fd, (struct sockaddr *)&at, sizeof at), 0);
        assert_int_equal(getsockname(real[i].fd, (struct sockaddr *)&at, &(socklen_t){sizeof at}), 0);
    }
    assert_int_equal(listen(real[0].fd, 1), 0);
    char port[8];
    snprintf(port, sizeof port, "%d", ntohs(at.sin_port));
    assert_false(run_alone(WORDS(GUEST, "call_loopback", port), 1, NULL).failed);
    assert_int_equal(poll(real, 2, 0), 0);
    for (int i = 0; i < 2; i++) close(real[i].fd);
}

static void peers_find_each_other_by_name_until_they_are_parted(void) {
    spawn("server", WORDS(PEERS, "serve"));
    spawn("a", WORDS(PEERS, "call", "server"));
    await_line("a", "hello from server", 1);
    zksim_partition("a", "server");
    zksim_sleep(100);
    int before = zksim_printed("a", "hello");
    zksim_sleep(5000);
    assert_int_equal(zksim_printed("a", "hello"), before);
    zksim_heal();
    await_line("a", "hello", before + 1);
    zksim_kill("server");
    await_line("a", "refused", 1);
}

static void faults_and_triggers_reach_a_client(void) {
    start_cluster(1);
    int trigger = zksim_on(&(zksim_trigger){.process = "a", .op = "create", .nth = 2, .action = ZKSIM_LOSE_REPLY});
    spawn("a", WORDS(PEERS, "client"));
    await_line("a", "create: connection loss", 1);
    assert_true(zksim_fired(trigger));
    await_line("a", "^connected", 2);
    zksim_disconnect("a");
    await_line("a", "^connected", 3);
    zksim_isolate("a");
    await_line("a", "^disconnected", 3);
    zksim_heal();
    zksim_expire("a");
    zksim_eventually(zksim_exit_status("a") == 3, 60000);
    zksim_restart("a");
    await_line("a", "^connected", 4);
}

static void a_step_moves_one_nodes_wall_clock(void) {
    spawn_shell("a", "before=$(date +%s); sleep 2; echo $(($(date +%s) - before))");
    spawn_shell("b", "before=$(date +%s); sleep 2; echo $(($(date +%s) - before))");
    zksim_sleep(1000);
    zksim_step_clock("a", 100000);
    await_line("a", "^10[23]$", 1);
    await_line("b", "^[23]$", 1);
}

/* ---- Schedules and entropy ---- */

static void race_under_chaos(void) {
    start_cluster(1);
    spawn("a", WORDS(PEERS, "client"));
    zksim_chaos(3000, ZKSIM_NETWORK);
    spawn("b", WORDS(GUEST, "race"));
    zksim_join("b");
}

static void a_race_between_two_locks_is_caught_shrunk_and_replayed(void **state) {
    (void)state;
    zksim_result found = run_quietly(race_under_chaos, (zksim_options){.seeds = 200}, "ZKSIM_JOBS=1");
    assert_true(found.failed);
    assert_contains(printed, "total == 2");
    char replay[300];
    snprintf(replay, sizeof replay, "ZKSIM_REPLAY=%s", offered_replay());
    assert_contains(printed, "shrunk from");
    assert_contains(read_file(offered_replay()), " preempt b/");
    assert_string_equal(run_quietly(race_under_chaos, (zksim_options){0}, replay).message, found.message);
}

static void draw_ids(void) {
    for (const char *const *name = WORDS("a", "b"); *name; name++) {
        spawn(*name, WORDS("sh", "-c", "exec $0 draw_id $ZKSIM_DIR/ids", GUEST));
        for (int life = 1; zksim_join(*name), life < 3; life++) zksim_restart(*name);
    }
    run_shell("c", "test $(sort -u $ZKSIM_DIR/ids | wc -l) = 12");
    char path[64], first[17];
    snprintf(path, sizeof path, "%s/ids", zksim_dir());
    snprintf(first, sizeof first, "%.16s", read_file(path));
    printf("first %s\n", first);
}

static void no_two_lives_draw_the_same_and_boots_differ_between_seeds(void **state) {
    (void)state;
    sweep(draw_ids, 2, NULL);
    const char *one = strstr(printed, "first "), *other = strstr(one + 1, "first ");
    assert_memory_not_equal(one, other, strlen("first ") + 16);
}

static pid_t sweeper;

/* Until the notice has come, by either way. */
static void keep_a_guest_busy(void) {
    spawn_shell("a", "while :; do sleep 0.01; done");
    for (struct stat errors = {0}; errors.st_size == 0 && !zksim_printed("a", "slow"); fstat(STDERR_FILENO, &errors))
        zksim_sleep(10);
    really_signal(sweeper, SIGKILL);
}

static void be_slow(void) {
    sweeper = getpid();
    zksim_run("slow", keep_a_guest_busy, NULL);
}

static void the_notice_of_a_slow_run_is_no_output_of_the_guest(void **state) {
    (void)state;
    run_program(be_slow, "ZKSIM_SEED=1;ZKSIM_WATCHDOG=1s");
    assert_contains(printed, "seed 1 is slow");
}

static void do_nothing(void *unused) { (void)unused; }

static void a_function_in_a_program(void) {
    spawn_shell("a", "sleep 1");
    zksim_call("a", do_nothing, NULL);
}

/* While guests run, rdtsc traps in the run's own process too. */
static void linked_in_code_may_use_rdtsc_beside_a_program(void) {
    for (int i = 0; i < 2; i++) {
        run_shell(i ? "b" : "a", "true");
        assert_true(__builtin_ia32_rdtsc() > 0);
    }
}

static void an_address_that_faults_as_rdtsc_does(void) {
    run_shell("a", "true");
    __asm__ volatile("movb $0, (%0)" : : "r"(UINT64_C(1) << 63));
}

int main(void) {
    scratch();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_notice_of_a_slow_run_is_no_output_of_the_guest),
        cmocka_unit_test(what_a_node_writes_is_its_own_and_outlasts_a_restart),
        passing(the_folder_is_shared_with_the_scenario_and_other_nodes),
        cmocka_unit_test(no_link_leads_a_write_out_of_the_shared_folder),
        passing(a_made_up_file_can_be_added_to),
        passing(the_environment_is_small_and_fixed),
        passing(a_line_is_an_event_when_it_is_printed_without_a_flush),
        passing(lines_take_and_give_back_a_share),
        fails_with(two_holders, "lock"),
        passing(a_pause_and_a_kill_hit_the_whole_family),
        passing(a_node_ends_with_its_first_process_and_has_its_status),
        fails_with(a_status_that_nobody_asks_for, "a exited with status 5"),
        fails_with(a_missing_program, "a cannot run no-such-program: No such file"),
        fails_with(a_function_in_a_program, "which is a whole program"),
        fails_with(an_unknown_call, "calls kcmp, which is not simulated"),
        passing(linked_in_code_may_use_rdtsc_beside_a_program),
        fails_with(an_address_that_faults_as_rdtsc_does, "crashed with SIGSEGV"),
        cmocka_unit_test(no_packet_leaves),
        passing(peers_find_each_other_by_name_until_they_are_parted),
        passing(faults_and_triggers_reach_a_client),
        passing(a_step_moves_one_nodes_wall_clock),
        cmocka_unit_test(a_race_between_two_locks_is_caught_shrunk_and_replayed),
        cmocka_unit_test(no_two_lives_draw_the_same_and_boots_differ_between_seeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
