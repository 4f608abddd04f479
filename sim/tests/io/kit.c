/* What the tests of input and output share. */
#include "sim/tests/io/kit.h"

bool is_for_real;

void for_real(void **state) {
    is_for_real = true;
    ((const zksim_internal_test *)*state)->scenario();
}

/* With one job, a couple of dozen seeds are enough for reuse_process to put several into one child. */
void on_both_kinds_of_thread(void **state) {
    const zksim_internal_test *test = *state;
    is_for_real = false;
    zksim_result on_fibers = run_quietly(test->scenario, test->options, "ZKSIM_JOBS=1;ZKSIM_THREADS=0");
    if (on_fibers.failed) fail_msg("%s", printed);
    zksim_result on_threads = run_quietly(test->scenario, test->options, "ZKSIM_JOBS=1;ZKSIM_THREADS=1");
    if (on_threads.failed) fail_msg("on real threads: %s", printed);
    assert_int_equal(on_fibers.digest, on_threads.digest);
}

static struct sockaddr_in look_up(const char *host, int port) {
    struct addrinfo *found, hints = {.ai_flags = AI_PASSIVE, .ai_family = AF_INET};
    assert_int_equal(getaddrinfo(host, "0", &hints, &found), 0);
    struct sockaddr_in address = *(struct sockaddr_in *)found->ai_addr;
    freeaddrinfo(found);
    address.sin_port = htons((uint16_t)port);
    return address;
}

int listen_at(const char *host, int port, int backlog) {
    struct sockaddr_in address = look_up(host, port);
    int number = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(number, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(number, backlog), 0);
    return number;
}

int port_of(int number) {
    struct sockaddr_in address = {0};
    assert_int_equal(getsockname(number, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    return ntohs(address.sin_port);
}

int dial(const char *host, int port) {
    struct sockaddr_in address = look_up(host, port);
    int number = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(number, (struct sockaddr *)&address, sizeof address) == 0) return number;
    int error = errno;
    close(number);
    errno = error;
    return -1;
}

int events_of(int number, int events, int timeout_ms) {
    struct pollfd entry = {.fd = number, .events = (short)events};
    poll(&entry, 1, timeout_ms);
    return entry.revents;
}

struct path in_folder(const char *name) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", is_for_real ? scratch() : zksim_dir(), name);
    return path;
}

int open_in_folder(const char *name) {
    int number = open(in_folder(name).text, O_RDWR | O_CREAT, 0600);
    assert_true(number >= 0);
    return number;
}
