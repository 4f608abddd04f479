/* Processes reach each other by name, over links that faults apply to. */
#include <ifaddrs.h>
#include <pthread.h>

#include "sim/tests/io/kit.h"

enum { PORT = 7000 };

static int heard;

static void *echo(void *connection) {
    int number = *(int *)connection;
    free(connection);
    for (char byte; read(number, &byte, 1) == 1 && write(number, &byte, 1) == 1;) heard++;
    close(number);
    return NULL;
}

static void serve(void *host) {
    for (int listener = listen_at(host, PORT, 1);;) {
        int number = accept(listener, NULL, NULL);
        pthread_t thread;
        pthread_create(&thread, NULL, echo, memcpy(malloc(sizeof number), &number, sizeof number));
    }
}

static bool is_answered(int number, int within_ms) {
    return events_of(number, POLLIN, within_ms) && read(number, &(char){0}, 1) == 1;
}

static bool echoes(int number, int within_ms) { return write(number, "x", 1) == 1 && is_answered(number, within_ms); }

static int call_a(void) {
    zksim_spawn("a", serve, NULL);
    zksim_sleep(20);
    int number = dial("a", PORT);
    assert_true(echoes(number, 50));
    return number;
}

static void a_cut_holds_data_until_it_heals(void) {
    int number = call_a();
    for (int fault = 0; fault < 5; fault++) {
        if (fault == 0) zksim_isolate("a");
        if (fault == 1) zksim_partition("a", "test");
        if (fault == 2) zksim_block("test", "a");
        if (fault == 3) zksim_block("a", "test");
        if (fault == 4) zksim_pause("a");
        zksim_sleep(20);
        int before = heard;
        assert_false(echoes(number, 5000));
        assert_int_equal(heard - before, fault == 3);
        fault == 4 ? zksim_resume("a") : zksim_heal();
        assert_true(is_answered(number, 50));
        zksim_sleep(20);
    }
}

static void a_slow_link_delays_each_way(void) {
    int number = call_a();
    zksim_slow("a", 300);
    assert_false(echoes(number, 590));
    assert_true(is_answered(number, 50));
}

static void loud_faults_reach_the_other_end(void) {
    int number = call_a();
    zksim_disconnect("a");
    assert_fails(read(number, &(char){0}, 1), ECONNRESET);
    number = dial("a", PORT);
    zksim_refuse("a");
    assert_fails(read(number, &(char){0}, 1), ECONNRESET);
    assert_fails(dial("a", PORT), ECONNREFUSED);
    zksim_heal();
    assert_true(echoes(number = dial("a", PORT), 50));
    zksim_kill("a");
    assert_int_equal(read(number, &(char){0}, 1), 0);
    assert_fails(dial("a", PORT), ECONNREFUSED);
    zksim_restart("a");
    zksim_sleep(20);
    assert_true(echoes(dial("A", PORT), 50));
}

static void a_paused_process_takes_calls_until_its_backlog_is_full(void) {
    call_a();
    zksim_pause("a");
    int first = dial("a", PORT), second = dial("a", PORT), third = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address;
    getpeername(first, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    assert_fails(connect(third, (struct sockaddr *)&address, sizeof address), EINPROGRESS);
    assert_int_equal(events_of(third, POLLOUT, 5000), 0);
    zksim_resume("a");
    assert_int_equal(events_of(third, POLLOUT, 2000), POLLOUT);
    assert_true(echoes(first, 50) && echoes(second, 50) && echoes(third, 50));
}

static void call_itself(void *number) { *(int *)number = dial("localhost", PORT); }

static void loopback_is_private_and_no_fault_touches_it(void) {
    zksim_spawn("a", serve, "localhost");
    zksim_sleep(20);
    assert_fails(dial("a", PORT), ECONNREFUSED);
    assert_fails(dial("localhost", PORT), ECONNREFUSED);
    int number;
    zksim_call("a", call_itself, &number);
    zksim_isolate("a");
    zksim_refuse("a");
    zksim_slow("a", 1000);
    assert_true(echoes(number, 50));
}

static void a_process_can_learn_its_own_address_and_name(void) {
    struct ifaddrs *interfaces;
    struct hostent entry, *found;
    char memory[128], name[16];
    int error;
    assert_int_equal(getifaddrs(&interfaces), 0);
    struct sockaddr_in own = *(struct sockaddr_in *)interfaces->ifa_next->ifa_addr;
    freeifaddrs(interfaces);
    assert_int_equal(gethostbyname_r("test", &entry, memory, 8, &found, &error), ERANGE);
    assert_int_equal(gethostbyname_r("test", &entry, memory, sizeof memory, &found, &error), 0);
    assert_memory_equal(found->h_addr, &own.sin_addr, 4);
    assert_int_equal(getnameinfo((struct sockaddr *)&own, sizeof own, name, sizeof name, NULL, 0, NI_NAMEREQD), 0);
    assert_string_equal(name, "test");
    assert_string_equal(gethostbyaddr(&own.sin_addr, 4, AF_INET)->h_name, "test");
    assert_true(gethostbyname("nobody") == NULL && h_errno == HOST_NOT_FOUND);
    own.sin_addr.s_addr++;
    assert_fails(bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&own, sizeof own), EADDRNOTAVAIL);
}

static int64_t answered_ms;

static void keep_asking(void *unused) {
    (void)unused;
    for (;; zksim_sleep(100)) {
        int number = dial("a", PORT);
        for (; number >= 0 && echoes(number, 500); zksim_sleep(100)) answered_ms = zksim_now();
        close(number);
    }
}

static void peers_under_chaos(void) {
    start_cluster(1);
    zksim_spawn("a", serve, NULL);
    zksim_spawn("b", keep_asking, NULL);
    zksim_chaos(20000, ZKSIM_ALL);
    int64_t healed_ms = zksim_now();
    zksim_eventually(answered_ms > healed_ms, 10000);
}

static void chaos_cuts_one_peer_from_another(void **state) {
    (void)state;
    assert_false(run_quietly(peers_under_chaos, (zksim_options){.seeds = 12}, "ZKSIM_TRACE=1;ZKSIM_JOBS=1").failed);
    assert_contains(printed, "connects to a:7000");
    assert_true(strstr(printed, "partition a b") || strstr(printed, "partition b a"));
}

static void trust_the_link(void *unused) {
    (void)unused;
    zksim_sleep(20);
    for (int number = dial("a", PORT);; zksim_sleep(100))
        zksim_check(zksim_now() < 5000 || echoes(number, 500), "no echo");
}

static void a_client_that_never_reconnects(void) {
    zksim_spawn("a", serve, NULL);
    zksim_spawn("b", trust_the_link, NULL);
    zksim_chaos(20000, ZKSIM_NETWORK);
}

static void a_failure_between_peers_shrinks_and_replays(void **state) {
    (void)state;
    zksim_result found = run_quietly(a_client_that_never_reconnects, (zksim_options){.seeds = 20}, NULL);
    assert_true(found.failed);
    assert_contains(printed, "faults to 1");
    char environment[300] = "";
    assert_int_equal(sscanf(strstr(printed, "ZKSIM_REPLAY="), "%299s", environment), 1);
    zksim_result replayed = run_quietly(a_client_that_never_reconnects, (zksim_options){0}, environment);
    assert_true(replayed.failed);
    assert_string_equal(replayed.message, found.message);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        simulated(a_cut_holds_data_until_it_heals, .seeds = 10),
        simulated(a_slow_link_delays_each_way, .seeds = 10),
        simulated(loud_faults_reach_the_other_end, .seeds = 24, .reuse_process = true),
        simulated(a_paused_process_takes_calls_until_its_backlog_is_full, .seeds = 10),
        simulated(loopback_is_private_and_no_fault_touches_it, .seeds = 10),
        simulated(a_process_can_learn_its_own_address_and_name, .seeds = 2),
        simulated(peers_under_chaos, .seeds = 12),
        cmocka_unit_test(chaos_cuts_one_peer_from_another),
        cmocka_unit_test(a_failure_between_peers_shrinks_and_replays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
