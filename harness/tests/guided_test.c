/* The guided search: what it finds, what it counts as new, and that it is as repeatable as plain seeds. */
#include <inttypes.h>
#include <sysexits.h>

#include "harness/tests/election.h"
#include "harness/tests/support.h"

enum { STAIRS = 7, WRITERS = 6, RUNS = 400 };

/* Each stair is reached only by losing the request of the one below, and with no trouble in between. They take turns
 * between two operations, since plain chaos knows how to lose the same one again and again. */
static void climb(void *unused) {
    (void)unused;
    zhandle_t *zk = zookeeper_init(zksim_hosts(), NULL, SESSION_TIMEOUT_MS, NULL, NULL, 0);
    for (int stair = 0; stair < STAIRS; stair++) {
        for (int64_t began_ms = zksim_now(); zoo_state(zk) != ZOO_CONNECTED_STATE; zksim_sleep(5))
            if (zksim_now() - began_ms > SESSION_TIMEOUT_MS / 4) return;
        char path[] = {'/', (char)('p' + stair), '\0'};
        int64_t began_ms = zksim_now();
        int status = stair % 2 ? zoo_exists(zk, path, 0, NULL) : zoo_get_children(zk, path, 0, NULL);
        if (status != ZCONNECTIONLOSS || zksim_now() - began_ms > 5) return;
        zksim_sleep(10);
    }
    zksim_check(false, "the top of the stairs");
}

static void staircase(void) {
    start_cluster(3);
    zksim_spawn("a", climb, NULL);
    zksim_spawn("idle", NULL, NULL);
    zksim_chaos(10000, ZKSIM_NETWORK);
}

static void it_climbs_where_plain_seeds_do_not_and_its_replay_file_needs_no_search(void **state) {
    (void)state;
    assert_false(run_quietly(staircase, (zksim_options){.seeds = RUNS}, NULL).failed);
    zksim_result found = run_quietly(staircase, (zksim_options){.seeds = RUNS, .search = "guided"}, NULL);
    assert_contains(found.message, "the top of the stairs");
    char words[200];
    snprintf(words, sizeof words, "failed at seed %" PRIu64 ", on a branch in run %" PRIu64, found.seed, found.runs);
    assert_contains(printed, words);

    int faults = 0;
    for (const char *line = read_file(offered_replay()); (line = strstr(line, "\nat ")); line++) faults++;
    assert_int_equal(faults, STAIRS);
    snprintf(words, sizeof words, "ZKSIM_REPLAY=%s", offered_replay());
    assert_contains(run_quietly(staircase, (zksim_options){0}, words).message, "the top of the stairs");
}

static void without_a_replay_file_the_report_tells_how_to_search_again(void **state) {
    (void)state;
    zksim_options options = {.seeds = 10 * (uint64_t)RUNS, .search = "guided"};
    zksim_result found = run_quietly(staircase, options, "ZKSIM_OUT=/dev/null;ZKSIM_SHRINK=0;ZKSIM_FIRST_SEED=50");
    char settings[200];
    assert_int_equal(sscanf(strstr(printed, "  repeat "), " repeat %199[^\n]", settings), 1);
    *strstr(settings, " ZKSIM_FILTER") = '\0';
    for (char *blank; (blank = strchr(settings, ' '));) *blank = ';';
    strcat(settings, ";ZKSIM_OUT=/dev/null");
    assert_int_equal(run_quietly(staircase, (zksim_options){0}, settings).digest, found.digest);
}

/* No process sees what becomes of another, so no run comes closer to the failure in any way that shows. */
static int writes_lost;

static void write_once(void *unused) {
    (void)unused;
    zhandle_t *zk = zookeeper_init(zksim_hosts(), NULL, SESSION_TIMEOUT_MS, NULL, NULL, 0);
    char path[] = {'/', *zksim_self(), '\0'};
    zksim_sleep(200);
    if (zoo_state(zk) == ZOO_CONNECTED_STATE && zoo_delete(zk, path, -1) == ZCONNECTIONLOSS) writes_lost++;
    zksim_sleep(10000);
}

static void writers(unsigned classes) {
    static const char *const names[WRITERS] = {"p", "q", "r", "s", "t", "u"};
    start_cluster(3);
    for (int i = 0; i < WRITERS; i++) zksim_spawn(names[i], write_once, NULL);
    zksim_sleep(199);
    zksim_chaos(100, classes);
}

static void all_lose_their_writes(void) {
    writers(ZKSIM_NETWORK);
    zksim_check(writes_lost < WRITERS, "all at once");
}

static void a_cascade_makes_faults_coincide_that_show_nothing_on_the_way(void **state) {
    (void)state;
    assert_false(run_quietly(all_lose_their_writes, (zksim_options){.seeds = RUNS}, NULL).failed);
    zksim_options guided = {.seeds = RUNS, .search = "guided"};
    assert_contains(run_quietly(all_lose_their_writes, guided, "ZKSIM_SHRINK=0").message, "all at once");
}

static void none_loses_its_write(void) {
    writers(ZKSIM_CLOCKS);
    zksim_check(writes_lost == 0, "a fault of the network");
}

static void branches_keep_to_the_classes_of_the_scenario(void **state) {
    (void)state;
    assert_false(run_quietly(none_loses_its_write, (zksim_options){.seeds = 60, .search = "guided"}, NULL).failed);
}

static void chaotic_election(void) {
    start_election(SOUND, 4000);
    zksim_chaos(5000, ZKSIM_NETWORK | ZKSIM_CRASHES);
}

static uint64_t digest_of(zksim_options options, const char *environment) {
    options.seeds = 60;
    zksim_result result = run_quietly(chaotic_election, options, environment);
    assert_false(result.failed);
    return result.digest;
}

static void the_same_settings_give_the_same_runs_whatever_the_jobs(void **state) {
    (void)state;
    zksim_options guided = {.search = "guided"}, reused = {.search = "guided", .reuse_process = true};
    uint64_t digest = digest_of(guided, "ZKSIM_JOBS=1"), plain = digest_of((zksim_options){0}, NULL);
    assert_int_equal(digest_of(guided, "ZKSIM_JOBS=9"), digest);
    assert_int_equal(digest_of(reused, "ZKSIM_JOBS=2"), digest);
    assert_int_equal(digest_of((zksim_options){0}, "ZKSIM_SEARCH= Guided\r"), digest);
    assert_int_equal(digest_of((zksim_options){.search = " Guided "}, NULL), digest);
    assert_int_equal(digest_of((zksim_options){.search = ""}, NULL), plain);
    assert_int_not_equal(plain, digest);
    assert_int_equal(digest_of(guided, "ZKSIM_SEARCH=plain"), plain);
    assert_int_equal(digest_of(guided, "ZKSIM_SEED=3"), digest_of((zksim_options){0}, "ZKSIM_SEED=3"));
}

static void tell_a_draw(void) {
    printf("<%" PRIu64 ">", zksim_random(UINT64_MAX));
    staircase();
}

static void shards_share_no_seed(void **state) {
    (void)state;
    zksim_options options = {.seeds = 80, .search = "guided"};
    run_quietly(tell_a_draw, options, "ZKSIM_SHARD=1/2;ZKSIM_JOBS=1");
    char *first = strdup(printed), *rest;
    run_quietly(tell_a_draw, options, "ZKSIM_SHARD=2/2;ZKSIM_JOBS=1");
    int draws = 0;
    for (char *draw = strtok_r(first, "<>", &rest); draw; draw = strtok_r(NULL, "<>", &rest), draws++)
        assert_null(strstr(printed, draw));
    assert_int_equal(draws, 40);
    free(first);
}

static void create_nodes_with_ids(void) {
    start_cluster(1);
    struct client *client = connect_as("a");
    char path[80];
    for (int i = 0; i < 3; i++) {
        snprintf(path, sizeof path, "/_c_0%" PRIx64 "-%" PRIx64 "-lock-", zksim_random(1U << 30),
                 zksim_random(1U << 16));
        create(client, path, ZOO_EPHEMERAL_SEQUENTIAL);
    }
}

static void also_reach_a_label_now_and_then(void) {
    create_nodes_with_ids();
    if (zksim_random(15) == 0) zksim_reached("rare");
}

static void ids_are_nothing_new_but_a_label_is(void **state) {
    (void)state;
    zksim_options options = {.seeds = 60, .search = "guided"};
    run_quietly(create_nodes_with_ids, options, "ZKSIM_SUMMARY=1");
    assert_contains(printed, ", the last new one in run 1\n");
    long behaviours = strtol(strstr(printed, "behaviours: ") + strlen("behaviours: "), NULL, 10);
    run_quietly(also_reach_a_label_now_and_then, options, "ZKSIM_SUMMARY=1");
    assert_true(strtol(strstr(printed, "behaviours: ") + strlen("behaviours: "), NULL, 10) > behaviours);
    assert_null(strstr(printed, ", the last new one in run 1\n"));
}

static void sweep_the_staircase(void) { zksim_run("staircase", staircase, NULL); }

static void an_unknown_search_is_refused(void **state) {
    (void)state;
    assert_int_equal(run_program(sweep_the_staircase, "ZKSIM_SEARCH=smart"), EX_USAGE);
    assert_contains(printed, "ZKSIM_SEARCH is \"smart\"; it takes plain or guided");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_climbs_where_plain_seeds_do_not_and_its_replay_file_needs_no_search),
        cmocka_unit_test(without_a_replay_file_the_report_tells_how_to_search_again),
        cmocka_unit_test(a_cascade_makes_faults_coincide_that_show_nothing_on_the_way),
        cmocka_unit_test(branches_keep_to_the_classes_of_the_scenario),
        cmocka_unit_test(the_same_settings_give_the_same_runs_whatever_the_jobs),
        cmocka_unit_test(shards_share_no_seed),
        cmocka_unit_test(ids_are_nothing_new_but_a_label_is),
        cmocka_unit_test(an_unknown_search_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
