/* A client on a bare socket. */
#include "harness/server/tests/raw_client.h"

#include <arpa/inet.h>
#include <errno.h>

static char sent[2 * MAX_FRAME], received[2 * MAX_FRAME];

int raw_connect(int port) {
    int number = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(number, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(number, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(number, (struct sockaddr *)&address, sizeof address) == 0) return number;
    close(number);
    return -1;
}

static int received_int(size_t offset) {
    uint32_t value;
    memcpy(&value, received + offset, sizeof value);
    return (int)ntohl(value);
}

static void receive_frame(int socket_number) {
    assert_int_equal(recv(socket_number, received, 4, MSG_WAITALL), 4);
    size_t size = (size_t)received_int(0);
    assert_in_range(size, 16, sizeof received);
    assert_int_equal(recv(socket_number, received, size, MSG_WAITALL), size);
}

int raw_session(int port) {
    int number = raw_connect(port);
    assert_true(raw_send(number, raw_frame("iiiiiiz", 0, 0, 0, INT32_MAX, 0, 0, 16)));
    receive_frame(number);
    assert_true(received_int(4) > 0); /* the timeout */
    return number;
}

void raw_reset(int socket_number) {
    setsockopt(socket_number, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(socket_number);
}

int raw_drain(int socket_number) {
    ssize_t size;
    while ((size = recv(socket_number, received, sizeof received, 0)) > 0) continue;
    return size == 0 ? 0 : errno;
}

static char *put_int(char *at, int value) { return mempcpy(at, &(uint32_t){htonl((uint32_t)value)}, 4); }

struct frame raw_frame(const char *fields, ...) {
    va_list arguments;
    va_start(arguments, fields);
    char *at = sent + 4;
    for (; *fields; fields++) {
        const char *text = *fields == 's' ? va_arg(arguments, const char *) : NULL;
        int value = text ? (int)strlen(text) : va_arg(arguments, int);
        if (*fields == 'b')
            *at++ = (char)value;
        else
            at = put_int(at, value);
        if (text) at = mempcpy(at, text, (size_t)value);
        if (*fields == 'z') at = (char *)memset(at, 0, (size_t)value) + value;
    }
    va_end(arguments);
    put_int(sent, (int)(at - sent - 4));
    return (struct frame){sent, (size_t)(at - sent)};
}

bool raw_send(int socket_number, struct frame frame) {
    return send(socket_number, frame.data, frame.size, MSG_NOSIGNAL) == (ssize_t)frame.size;
}

int raw_reply(int socket_number, int *first_int) {
    receive_frame(socket_number);
    if (first_int) *first_int = received_int(16);
    return received_int(12);
}

int raw_call(int socket_number, struct frame frame) {
    assert_true(raw_send(socket_number, frame));
    return raw_reply(socket_number, NULL);
}

struct frame raw_create(const char *path, int data_size, int mode) {
    return raw_frame("iisziissi", 1, ZOO_CREATE_OP, path, data_size, 1, ZOO_PERM_ALL, "world", "anyone", mode);
}
