/* What the tests of input and output share. */
#ifndef SIM_TESTS_IO_KIT_H
#define SIM_TESTS_IO_KIT_H

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/tests/support.h"

void for_real(void **state);
void on_both_kinds_of_thread(void **state);

/* A sweep that must pass, with the same digest on fibers and on real threads. */
#define simulated(test, ...) \
    { \
#test, on_both_kinds_of_thread, NULL, NULL, &(zksim_internal_test) { \
#test, test, { __VA_ARGS__ } \
        } \
    }
/* Once against Linux itself, and then simulated. */
#define both_ways(test) \
    {#test " (real)", for_real, NULL, NULL, &(zksim_internal_test){.scenario = test}}, simulated(test, .seeds = 8)

#define assert_fails(call, error) \
    do { \
        assert_int_equal((long)(call), -1); \
        assert_int_equal(errno, error); \
    } while (0)

extern bool is_for_real;

/* With a NULL host, on every address. Port 0 picks one. */
int listen_at(const char *host, int port, int backlog);
int port_of(int number);
/* A connected socket, or -1 and errno. */
int dial(const char *host, int port);
/* What poll says, within that time. */
int events_of(int number, int events, int timeout_ms);

struct path {
    char text[256];
};
/* In zksim_dir(), or for real in a scratch folder. */
struct path in_folder(const char *name);
int open_in_folder(const char *name);

#endif
