/* libevent's loop runs in virtual time, on each of its back ends. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>

#include "sim/tests/io/kit.h"

enum { PORT = 7000, LOAD_SIZE = 600 * 1000 };

static struct event_base *new_base(void) {
    const char *method = zksim_arg();
    struct event_config *config = event_config_new();
    for (const char **each = event_get_supported_methods(); *each; each++)
        if (strcmp(*each, method) != 0) event_config_avoid_method(config, *each);
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER); /* which with epoll is a timerfd */
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    assert_string_equal(event_base_get_method(base), method);
    return base;
}

static void echo(struct bufferevent *connection, void *unused) {
    (void)unused;
    bufferevent_write_buffer(connection, bufferevent_get_input(connection));
}

static void on_call(struct evconnlistener *listener, int number, struct sockaddr *from, int size, void *base) {
    (void)listener, (void)from, (void)size;
    struct bufferevent *connection = bufferevent_socket_new(base, number, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(connection, echo, NULL, NULL, NULL);
    bufferevent_enable(connection, EV_READ);
}

static void serve(void *unused) {
    (void)unused;
    struct event_base *base = new_base();
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    assert_non_null(
        evconnlistener_new_bind(base, on_call, base, LEV_OPT_REUSEABLE, -1, (struct sockaddr *)&any, sizeof any));
    event_base_dispatch(base);
}

static void on_event(struct bufferevent *connection, short events, void *seen) {
    (void)connection;
    *(int *)seen |= events;
}

static void a_load_is_echoed_and_then_a_minute_passes(void) {
    static char load[LOAD_SIZE];
    for (size_t i = 0; i < LOAD_SIZE; i++) load[i] = (char)(i % 251);
    zksim_spawn("a", serve, NULL);
    zksim_sleep(20);
    int seen = 0;
    struct event_base *base = new_base();
    struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(connection, NULL, NULL, on_event, &seen);
    bufferevent_set_timeouts(connection, &(struct timeval){60, 0}, NULL);
    bufferevent_enable(connection, EV_READ);
    assert_int_equal(bufferevent_socket_connect_hostname(connection, NULL, AF_UNSPEC, "a", PORT), 0);
    bufferevent_write(connection, load, LOAD_SIZE);
    event_base_dispatch(base);
    assert_int_equal(seen, BEV_EVENT_CONNECTED | BEV_EVENT_READING | BEV_EVENT_TIMEOUT);
    assert_in_range(zksim_now(), 60000, 61000);
    assert_int_equal(evbuffer_get_length(bufferevent_get_input(connection)), LOAD_SIZE);
    assert_memory_equal(evbuffer_pullup(bufferevent_get_input(connection), -1), load, LOAD_SIZE);
    bufferevent_free(connection);
    event_base_free(base);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        simulated(a_load_is_echoed_and_then_a_minute_passes, .seeds = 6, .arg = "epoll"),
        simulated(a_load_is_echoed_and_then_a_minute_passes, .seeds = 3, .arg = "poll"),
        simulated(a_load_is_echoed_and_then_a_minute_passes, .seeds = 3, .arg = "select"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
