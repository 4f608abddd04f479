/* libuv's loop runs in virtual time. */
#include <uv.h>

#include "sim/tests/io/kit.h"

enum { PORT = 7000 };

static void count_minutes(uv_timer_t *timer) {
    if (++*(int *)timer->data == 3) uv_close((uv_handle_t *)timer, NULL);
}

static void work(uv_work_t *request) {
    (void)request;
    sleep(200);
}

static void note_end(uv_work_t *request, int status) { *(int64_t *)request->data = status ? -1 : zksim_now(); }

static void timers_and_the_thread_pool_take_virtual_time(void) {
    int minutes = 0;
    int64_t ended_ms = 0;
    uv_loop_t loop;
    uv_timer_t timer = {.data = &minutes};
    uv_work_t request = {.data = &ended_ms};
    assert_int_equal(uv_loop_init(&loop), 0);
    uv_timer_init(&loop, &timer);
    uv_timer_start(&timer, count_minutes, 60000, 60000);
    uv_queue_work(&loop, &request, work, note_end);
    assert_int_equal(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(minutes, 3);
    assert_in_range(ended_ms, 200000, 200100);
    assert_int_equal(uv_loop_close(&loop), 0);
}

struct greeter {
    uv_tcp_t listener, connection;
    uv_write_t request;
};

static void hang_up(uv_write_t *request, int status) {
    assert_int_equal(status, 0);
    uv_close((uv_handle_t *)request->handle, NULL);
}

static void greet(uv_stream_t *listener, int status) {
    struct greeter *greeter = listener->data;
    uv_stream_t *connection = (uv_stream_t *)&greeter->connection;
    uv_tcp_init(listener->loop, &greeter->connection);
    assert_int_equal(status | uv_accept(listener, connection), 0);
    uv_write(&greeter->request, connection, &(uv_buf_t){"hello", 5}, 1, hang_up);
}

static void serve(void *unused) {
    (void)unused;
    uv_loop_t loop;
    struct greeter greeter = {.listener.data = &greeter};
    struct sockaddr_in any;
    uv_loop_init(&loop);
    uv_tcp_init(&loop, &greeter.listener);
    uv_ip4_addr("0.0.0.0", PORT, &any);
    assert_int_equal(uv_tcp_bind(&greeter.listener, (struct sockaddr *)&any, 0), 0);
    assert_int_equal(uv_listen((uv_stream_t *)&greeter.listener, 8, greet), 0);
    uv_run(&loop, UV_RUN_DEFAULT);
}

struct caller {
    uv_tcp_t connection;
    char text[16];
    ssize_t end;
};

static void make_room(uv_handle_t *connection, size_t wanted, uv_buf_t *room) {
    (void)wanted;
    char *text = ((struct caller *)connection)->text;
    *room = (uv_buf_t){text + strlen(text), 8};
}

static void on_read(uv_stream_t *connection, ssize_t size, const uv_buf_t *room) {
    (void)room;
    ((struct caller *)connection)->end = size;
    if (size < 0) uv_close((uv_handle_t *)connection, NULL);
}

static void on_connect(uv_connect_t *request, int status) {
    if (status == 0)
        uv_read_start(request->handle, make_room, on_read);
    else
        on_read(request->handle, status, NULL);
}

static struct caller call(const char *host) {
    uv_loop_t loop;
    uv_getaddrinfo_t lookup;
    uv_connect_t request;
    struct caller caller = {0};
    uv_loop_init(&loop);
    assert_int_equal(uv_getaddrinfo(&loop, &lookup, NULL, host, "7000", NULL), 0);
    uv_tcp_init(&loop, &caller.connection);
    assert_int_equal(uv_tcp_connect(&request, &caller.connection, lookup.addrinfo->ai_addr, on_connect), 0);
    uv_freeaddrinfo(lookup.addrinfo);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    return caller;
}

static void one_loop_serves_another_across_a_restart(void) {
    zksim_spawn("a", serve, NULL);
    for (int life = 0; life < 2; life++) {
        zksim_sleep(50);
        struct caller caller = call("a");
        assert_string_equal(caller.text, "hello");
        assert_int_equal(caller.end, UV_EOF);
        zksim_kill("a");
        assert_int_equal(call("a").end, UV_ECONNREFUSED);
        zksim_restart("a");
    }
}

static void ignore_signal(uv_signal_t *handle, int number) { (void)handle, (void)number; }

static void work_and_await_a_signal(void *ended_ms) {
    uv_loop_t loop;
    uv_signal_t handle;
    uv_work_t request = {.data = ended_ms};
    uv_loop_init(&loop);
    uv_signal_init(&loop, &handle);
    assert_int_equal(uv_signal_start(&handle, ignore_signal, SIGUSR1), 0);
    uv_queue_work(&loop, &request, work, note_end);
    uv_run(&loop, UV_RUN_DEFAULT);
}

static void what_the_scenario_has_started_outlasts_a_kill(void) {
    timers_and_the_thread_pool_take_virtual_time();
    int64_t ended_ms = 0;
    zksim_spawn("a", work_and_await_a_signal, &ended_ms);
    zksim_sleep(1000);
    zksim_restart("a");
    zksim_eventually(ended_ms > 400000, 201000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        simulated(timers_and_the_thread_pool_take_virtual_time, .seeds = 10),
        simulated(one_loop_serves_another_across_a_restart, .seeds = 10),
        simulated(what_the_scenario_has_started_outlasts_a_kill, .seeds = 4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
