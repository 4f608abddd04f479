/* A TCP relay between one process and the real server. */
#include "real/relay.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include "kit/session.h"

enum { LOOK_EVERY_MS = 5 };

static struct sockaddr_in on_loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static bool pass_on(int from, int to) {
    char bytes[4096];
    ssize_t size = read(from, bytes, sizeof bytes);
    return size > 0 && send(to, bytes, (size_t)size, MSG_NOSIGNAL) == size;
}

static void serve(const struct relay *relay, int client, int server) {
    struct pollfd ends[] = {{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}};
    while (poll(ends, 2, LOOK_EVERY_MS) >= 0 && relay->state != REFUSING) {
        if (relay->state == SILENT)
            zksim_sleep(LOOK_EVERY_MS);
        else if ((ends[0].revents && !pass_on(client, server)) || (ends[1].revents && !pass_on(server, client)))
            return;
    }
}

static void *accept_for_ever(void *argument) {
    const struct relay *relay = argument;
    struct sockaddr_in address = on_loopback(relay->server_port);
    for (int client; (client = accept(relay->listener, NULL, NULL)) >= 0; close(client)) {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&address, sizeof address) == 0) serve(relay, client, server);
        close(server);
    }
    return NULL;
}

void start_relay(struct relay *relay, int server_port) {
    struct sockaddr_in address = on_loopback(0);
    relay->server_port = server_port;
    relay->listener = socket(AF_INET, SOCK_STREAM, 0);
    zksim_check(bind(relay->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                    listen(relay->listener, SOMAXCONN) == 0 &&
                    getsockname(relay->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0,
                "%s", "the relay cannot listen");
    relay->port = ntohs(address.sin_port);
    pthread_create(&(pthread_t){0}, NULL, accept_for_ever, relay);
}
