/* What the tests of the TCP server share: sessions of the C client, and counts of what this process holds. */
#ifndef HARNESS_SERVER_TESTS_SUPPORT_H
#define HARNESS_SERVER_TESTS_SUPPORT_H

#include "harness/tests/assertions.h"

#include <unistd.h>

#include <zksim/server.h>
#include <zookeeper/zookeeper.h>

/* Only a test that fails waits this long. */
enum { PATIENCE_SECONDS = 30 };

#define eventually(condition) \
    for (int waited_ms = 0; !(condition); waited_ms++) { \
        if (waited_ms == PATIENCE_SECONDS * 1000) fail_msg("never true: %s", #condition); \
        usleep(1000); \
    }

#define assert_refused(call, words) \
    do { \
        assert_false(call); \
        assert_contains(zksim_server_error(), words); \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))
/* Afterwards, closes what the next two functions have opened. */
#define tidy_test(name) cmocka_unit_test_teardown(name, close_everything)

struct client {
    zhandle_t *zk;
    _Atomic int state;
};

zksim_server *start(zksim_server_options options);
/* Returns once it is connected. `flags` are those of zookeeper_init. */
struct client *connect_to_hosts(const char *hosts, int flags);
int close_everything(void **state);

/* To that server and no other. */
struct client *connect_to(zksim_server *cluster, const char *server, int flags);
int create(const struct client *client, const char *path, int mode);
/* Syncs first, so that a follower has caught up. */
int exists(const struct client *client, const char *path);

/* Entries in a folder such as /proc/self/fd. */
int count_entries(const char *folder);
size_t heap_size(void);

#endif
