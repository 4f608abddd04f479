/* A process that listens and connects to itself sees what it would on Linux's loopback. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "sim/tests/io/kit.h"

#define LOOPBACK "127.0.0.1"
enum { PATIENCE_MS = 10000 };

struct link {
    int listener, client, server;
};

static struct link open_link(void) {
    struct link link = {.listener = listen_at(LOOPBACK, 0, 4)};
    link.client = dial(LOOPBACK, port_of(link.listener));
    assert_int_equal(events_of(link.listener, POLLIN | POLLOUT, PATIENCE_MS), POLLIN);
    struct sockaddr_in caller = {0};
    link.server = accept(link.listener, (struct sockaddr *)&caller, &(socklen_t){sizeof caller});
    assert_int_equal(ntohs(caller.sin_port), port_of(link.client));
    assert_int_equal(ntohl(caller.sin_addr.s_addr), INADDR_LOOPBACK);
    return link;
}

static void send_one_way_and_answer_after_the_end(int client, int server) {
    char bytes[8] = "";
    int unread;
    assert_int_equal(write(client, "ping", 4), 4);
    assert_int_equal(shutdown(client, SHUT_WR), 0);
    assert_int_equal(events_of(server, POLLRDHUP, PATIENCE_MS), POLLRDHUP);
    assert_true(ioctl(server, FIONREAD, &unread) == 0 && unread == 4);
    assert_int_equal(recv(server, bytes, sizeof bytes, MSG_WAITALL), 4);
    assert_fails(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);
    assert_int_equal(write(server, "pong", 4), 4);
    close(server);
    assert_int_equal(recv(client, bytes, sizeof bytes, MSG_WAITALL), 4);
    assert_string_equal(bytes, "pong");
    assert_int_equal(events_of(client, POLLIN, 0), POLLIN | POLLHUP);
}

static void each_way_ends_by_itself(void) {
    struct link link = open_link();
    send_one_way_and_answer_after_the_end(link.client, link.server);
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    send_one_way_and_answer_after_the_end(pair[0], pair[1]);
}

static void a_port_has_one_owner_and_refuses_once_closed(void) {
    int listener = listen_at(LOOPBACK, 0, 4), port = port_of(listener), other = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    assert_fails(bind(other, (struct sockaddr *)&address, sizeof address), EADDRINUSE);
    assert_fails(accept(other, NULL, NULL), EINVAL);
    fcntl(listener, F_SETFL, O_NONBLOCK);
    assert_fails(accept(listener, NULL, NULL), EAGAIN);
    close(listener);
    assert_fails(connect(other, (struct sockaddr *)&address, sizeof address), ECONNREFUSED);
    listen_at(LOOPBACK, port, 4);
    assert_int_equal(connect(other, (struct sockaddr *)&address, sizeof address), 0);
}

static void an_abrupt_close_resets(void) {
    struct link unread = open_link(), lingering = open_link();
    assert_int_equal(write(unread.client, "x", 1), 1);
    events_of(unread.server, POLLIN, PATIENCE_MS);
    close(unread.server);
    assert_fails(read(unread.client, &(char){0}, 1), ECONNRESET);
    setsockopt(lingering.server, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(lingering.server);
    assert_fails(read(lingering.client, &(char){0}, 1), ECONNRESET);
    int never_accepted = dial(LOOPBACK, port_of(unread.listener));
    events_of(unread.listener, POLLIN, PATIENCE_MS);
    close(unread.listener);
    assert_fails(read(never_accepted, &(char){0}, 1), ECONNRESET);
}

static void a_writer_waits_for_its_reader_and_gets_an_edge(void) {
    static char bytes[1 << 16];
    struct link link = open_link();
    ssize_t total = 0;
    for (ssize_t size; (size = send(link.client, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;)
        assert_true((total += size) < 1 << 28);
    assert_int_equal(errno, EAGAIN);
    int instance = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLOUT | EPOLLET};
    epoll_ctl(instance, EPOLL_CTL_ADD, link.client, &event);
    for (ssize_t size; total > 0; total -= size) assert_true((size = read(link.server, bytes, sizeof bytes)) > 0);
    assert_int_equal(epoll_wait(instance, &event, 1, PATIENCE_MS), 1);
    assert_int_equal(write(link.server, "x", 1), 1);
    events_of(link.client, POLLIN, PATIENCE_MS);
    assert_int_equal(epoll_wait(instance, &event, 1, 0), 0);
}

static void timeouts_end_waits_and_options_read_back(void) {
    struct link link = open_link();
    struct timeval timeout = {0, 20000}, told;
    int value = 1;
    setsockopt(link.client, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(link.listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(link.client, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    assert_fails(read(link.client, &(char){0}, 1), EAGAIN);
    assert_fails(accept(link.listener, NULL, NULL), EAGAIN);
    static char bytes[1 << 20];
    for (int i = 0; write(link.client, bytes, sizeof bytes) > 0; i++) assert_true(i < 256);
    assert_int_equal(errno, EAGAIN);
    assert_true(getsockopt(link.client, SOL_SOCKET, SO_RCVTIMEO, &told, &(socklen_t){sizeof told}) == 0 &&
                told.tv_usec == 20000);
    setsockopt(link.client, IPPROTO_TCP, TCP_NODELAY, &value, sizeof value);
    value = 0;
    assert_true(getsockopt(link.client, IPPROTO_TCP, TCP_NODELAY, &value, &(socklen_t){sizeof value}) == 0 &&
                value == 1);
}

static void *stop_listening(void *listener) {
    usleep(2000);
    shutdown(*(int *)listener, SHUT_RDWR);
    return NULL;
}

static void shutdown_wakes_a_thread_that_accepts(void) {
    int listener = listen_at(LOOPBACK, 0, 4);
    pthread_t thread;
    pthread_create(&thread, NULL, stop_listening, &listener);
    assert_fails(accept(listener, NULL, NULL), EINVAL);
    pthread_join(thread, NULL);
}

static int bind_ipv6(int port, int only) {
    int number = socket(AF_INET6, SOCK_STREAM, 0);
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    setsockopt(number, IPPROTO_IPV6, IPV6_V6ONLY, &only, sizeof only);
    assert_int_equal(bind(number, (struct sockaddr *)&any, sizeof any) | listen(number, 4), 0);
    return number;
}

static void a_dual_stack_socket_takes_ipv4(void) {
    int both = bind_ipv6(80, 0);
    struct sockaddr_in6 caller;
    char text[INET6_ADDRSTRLEN];
    assert_true(dial(LOOPBACK, 80) >= 0 && accept(both, (struct sockaddr *)&caller, &(socklen_t){sizeof caller}) >= 0);
    assert_string_equal(inet_ntop(AF_INET6, &caller.sin6_addr, text, sizeof text), "::ffff:127.0.0.1");
    bind_ipv6(81, 1);
    assert_fails(dial(LOOPBACK, 81), ECONNREFUSED);
    listen_at(NULL, 81, 4);
}

static int real_pair[2];
static void a_send_on_a_real_socket(void) { send(real_pair[0], "x", 1, 0); }
static int real_socket;
static void a_write_to_a_real_socket(void) { assert_int_equal(write(real_socket, "x", 1), -1); }
static void urgent_data(void) { send(open_link().client, "x", 1, MSG_OOB); }
static void a_lookup_in_the_background(void) { getaddrinfo_a(GAI_WAIT, (struct gaicb *[]){NULL}, 0, NULL); }

int main(void) {
    real_socket = socket(AF_INET, SOCK_STREAM, 0);
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, real_pair) != 0) return 1;
    const struct CMUnitTest tests[] = {
        both_ways(each_way_ends_by_itself),
        both_ways(a_port_has_one_owner_and_refuses_once_closed),
        both_ways(an_abrupt_close_resets),
        both_ways(a_writer_waits_for_its_reader_and_gets_an_edge),
        both_ways(timeouts_end_waits_and_options_read_back),
        both_ways(shutdown_wakes_a_thread_that_accepts),
        simulated(a_dual_stack_socket_takes_ipv4, .seeds = 2),
        fails_with(a_send_on_a_real_socket, "calls send, which cannot be simulated: that socket is real"),
        fails_with(a_write_to_a_real_socket, "calls write, which cannot be simulated: that socket is real"),
        fails_with(urgent_data, "there is no MSG_OOB"),
        fails_with(a_lookup_in_the_background, "calls getaddrinfo_a, which cannot be simulated"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
