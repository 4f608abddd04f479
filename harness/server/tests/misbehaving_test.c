/* A client that misbehaves cannot crash the server, fill its memory or keep it from others. */
#include <errno.h>
#include <sys/socket.h>

#include "harness/server/tests/raw_client.h"

enum { MEGABYTE = 1000 * 1000, DEPTH = 10000, COUNT_DESCENDANTS_OP = 104, RECURSIVE = 1 };

static int start_one(int64_t tick_ms) {
    return zksim_server_port(start((zksim_server_options){.tick_ms = tick_ms, .connections_per_address = -1}), "zk1");
}

static struct frame get_data(const char *path) { return raw_frame("iisb", 1, ZOO_GETDATA_OP, path, 0); }

static void assert_serves(int port) {
    int client = raw_session(port);
    assert_int_equal(raw_call(client, raw_create("/proof", 0, ZOO_SEQUENCE)), ZOK);
    close(client);
}

static void assert_hung_up(int client) {
    ssize_t size = recv(client, &(char){0}, 1, 0);
    assert_true(size == 0 || (size < 0 && errno == ECONNRESET));
    close(client);
}

/* A session that has asked for `count` megabytes, and has read none. */
static int ask_for_megabytes(int port, int count) {
    int client = raw_session(port);
    assert_int_equal(raw_call(client, raw_create("/big", MEGABYTE, 0)), ZOK);
    for (int i = 0; i < count; i++) assert_true(raw_send(client, get_data("/big")));
    return client;
}

TEST(a_frame_of_jute_maxbuffer_is_taken_and_a_longer_one_ends_the_connection) {
    int port = start_one(0), client = raw_session(port);
    int most = MAX_FRAME + 4 - (int)raw_create("/a", 0, 0).size;
    assert_int_equal(raw_call(client, raw_create("/a", most, 0)), ZOK);
    raw_send(client, raw_create("/b", most + 1, 0));
    assert_hung_up(client);
    client = raw_session(port);
    assert_int_equal(raw_call(client, get_data("/b")), ZNONODE);
    close(client);
}

TEST(a_bad_length_ends_the_connection_without_waiting_for_the_frame) {
    int port = start_one(0);
    const char *lengths[] = {"\x00\x10\x00\x00", "\x7f\xff\xff\xff", "\x80\x00\x00\x00", "\xff\xff\xff\xff"};
    for (int i = 0; i < 8; i++) {
        int client = i < 4 ? raw_session(port) : raw_connect(port);
        assert_true(raw_send(client, (struct frame){lengths[i % 4], 4}));
        assert_hung_up(client);
    }
    assert_serves(port);
}

TEST(replies_that_nobody_reads_take_bounded_memory_and_none_is_lost) {
    int port = start_one(0);
    size_t heap = heap_size();
    int client = ask_for_megabytes(port, 300);
    assert_serves(port);
    assert_in_range(heap_size(), 0, heap + (size_t)32 * MEGABYTE);
    for (int i = 0, size; i < 300; i++) {
        assert_int_equal(raw_reply(client, &size), ZOK);
        assert_int_equal(size, MEGABYTE);
    }
    close(client);
}

TEST(requests_behind_unread_replies_are_served_though_the_client_has_finished_sending) {
    int client = ask_for_megabytes(start_one(0), 20);
    assert_true(raw_send(client, raw_create("/last", 0, 0)));
    assert_int_equal(shutdown(client, SHUT_WR), 0);
    for (int i = 0; i < 21; i++) assert_int_equal(raw_reply(client, NULL), ZOK);
    assert_hung_up(client);
}

TEST(requests_behind_unread_replies_take_bounded_memory) {
    int port = start_one(0);
    size_t heap = heap_size();
    int client = ask_for_megabytes(port, 100), other = raw_session(port);
    size_t offset = 0;
    for (int i = 0; i < 500; i++) {
        struct frame frame = raw_create("/big", MEGABYTE, 0);
        ssize_t size = send(client, frame.data + offset, frame.size - offset, MSG_DONTWAIT | MSG_NOSIGNAL);
        assert_true(size > 0 || errno == EAGAIN);
        if (size > 0) offset = (offset + (size_t)size) % frame.size;
        assert_int_equal(raw_call(other, get_data("/")), ZOK);
    }
    assert_in_range(heap_size(), 0, heap + (size_t)40 * MEGABYTE);
    close(client);
    close(other);
}

TEST(a_watcher_that_never_reads_is_dropped_and_its_memory_freed) {
    static char path[MEGABYTE / 2];
    memset(path, 'a', sizeof path - 1);
    path[0] = '/';
    int port = start_one(0), watcher = raw_session(port), writer = raw_session(port);
    size_t heap = heap_size();
    assert_int_equal(raw_call(writer, raw_create(path, 0, 0)), ZOK);
    assert_int_equal(raw_call(watcher, raw_frame("iisi", 1, ADD_WATCH_OP, "/", RECURSIVE)), ZOK);
    for (int i = 0; i < 600; i++) {
        assert_int_equal(raw_call(writer, raw_frame("iiszi", 1, ZOO_SETDATA_OP, path, 0, -1)), ZOK);
        assert_in_range(heap_size(), 0, heap + (size_t)220 * MEGABYTE); /* 96 frames, in a buffer that doubles */
    }
    assert_in_range(heap_size(), 0, heap + (size_t)16 * MEGABYTE);
    assert_int_equal(raw_drain(watcher), ECONNRESET);
    close(watcher);
    close(writer);
}

TEST(a_client_that_never_reads_loses_its_socket_after_its_session) {
    int port = start_one(50);
    int descriptors = count_entries("/proc/self/fd"), client = ask_for_megabytes(port, 100);
    eventually(count_entries("/proc/self/fd") == descriptors + 1);
    close(client);
}

static const char *path_of_depth(size_t depth) {
    static char path[2 * DEPTH + 1];
    for (size_t i = 0; i < 2 * depth; i++) path[i] = "/a"[i % 2];
    path[2 * depth] = '\0';
    return path;
}

static void assert_descendants(int port, int expected) {
    int client = raw_session(port), count;
    assert_true(raw_send(client, raw_frame("iis", 1, COUNT_DESCENDANTS_OP, "/a")));
    assert_int_equal(raw_reply(client, &count), ZOK);
    assert_int_equal(count, expected);
    close(client);
}

static void go_deep(int servers, const char *last_server) {
    zksim_server *cluster = start((zksim_server_options){.servers = servers});
    int port = zksim_server_port(cluster, "zk1"), client = raw_session(port);
    for (size_t depth = 1; depth <= DEPTH; depth++)
        assert_int_equal(raw_call(client, raw_create(path_of_depth(depth), 0, 0)), ZOK);
    close(client);
    assert_descendants(port, DEPTH - 1);
    assert_true(zksim_server_restart(cluster, NULL));
    assert_descendants(zksim_server_port(cluster, last_server), DEPTH - 1);
    client = raw_session(port);
    for (size_t depth = DEPTH; depth > 0; depth--)
        assert_int_equal(raw_call(client, raw_frame("iisi", 1, ZOO_DELETE_OP, path_of_depth(depth), -1)), ZOK);
    assert_int_equal(raw_call(client, get_data("/a")), ZNONODE);
    close(client);
}

TEST(a_path_ten_thousand_deep_is_created_counted_and_deleted) { go_deep(1, "zk1"); }

TEST(a_path_ten_thousand_deep_is_replicated) { go_deep(3, "zk3"); }

TEST(resets_at_any_stage_leave_no_socket_and_stop_nobody) {
    int port = start_one(0), descriptors = count_entries("/proc/self/fd");
    raw_reset(ask_for_megabytes(port, 20));
    for (int i = 0; i < 200; i++) {
        int stage = i % 5, client = stage < 2 ? raw_connect(port) : raw_session(port);
        if (stage == 1 || stage == 2) assert_true(raw_send(client, (struct frame){"\0\0\1\0half", 8}));
        for (int k = 0; k < 10 && stage > 2; k++)
            assert_true(raw_send(client, stage == 3 ? get_data("/big") : raw_create("/a", 0, ZOO_SEQUENCE)));
        raw_reset(client);
    }
    assert_serves(port);
    eventually(count_entries("/proc/self/fd") == descriptors);
}

TEST(a_connection_past_the_limit_is_closed_and_the_others_go_on) {
    int port = zksim_server_port(start((zksim_server_options){.connections_per_address = 1}), "zk1");
    int client = raw_session(port), extra = raw_connect(port);
    raw_send(extra, (struct frame){"ruok", 4});
    assert_hung_up(extra);
    assert_int_equal(raw_call(client, get_data("/")), ZOK);
    close(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        tidy_test(a_frame_of_jute_maxbuffer_is_taken_and_a_longer_one_ends_the_connection),
        tidy_test(a_bad_length_ends_the_connection_without_waiting_for_the_frame),
        tidy_test(replies_that_nobody_reads_take_bounded_memory_and_none_is_lost),
        tidy_test(requests_behind_unread_replies_are_served_though_the_client_has_finished_sending),
        tidy_test(requests_behind_unread_replies_take_bounded_memory),
        tidy_test(a_watcher_that_never_reads_is_dropped_and_its_memory_freed),
        tidy_test(a_client_that_never_reads_loses_its_socket_after_its_session),
        tidy_test(a_path_ten_thousand_deep_is_created_counted_and_deleted),
        tidy_test(a_path_ten_thousand_deep_is_replicated),
        tidy_test(resets_at_any_stage_leave_no_socket_and_stop_nobody),
        tidy_test(a_connection_past_the_limit_is_closed_and_the_others_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
