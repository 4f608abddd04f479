/* The list of servers in a connect string. */
#include "hosts.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PORT = 65535, EXTRA_HOST_SIZE = INET6_ADDRSTRLEN + sizeof ",:65535" };

static bool is_host_and_port(const char *entry, size_t length) {
    size_t port_at = length;
    while (port_at > 0 && entry[port_at - 1] != ':') port_at--;
    /* libzookeeper takes brackets for part of the name, and a leading zero for octal. */
    if (port_at < strspn(entry, " ") + 2 || memchr(entry, '[', length)) return false;
    const char *port = entry + port_at;
    if (*port < '1' || *port > '9') return false;
    char *end;
    return strtol(port, &end, 10) <= MAX_PORT && end == entry + length;
}

bool zkrec__hosts_are_valid(const char *hosts) {
    for (;;) {
        size_t length = strcspn(hosts, ",");
        if (!is_host_and_port(hosts, length)) return false;
        if (hosts[length] == '\0') return true;
        hosts += length + 1;
    }
}

static void describe(const struct addrinfo *address, const char *port, char extra[EXTRA_HOST_SIZE]) {
    const void *number = &((const struct sockaddr_in *)address->ai_addr)->sin_addr;
    if (address->ai_family == AF_INET6) number = &((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr;
    char text[INET6_ADDRSTRLEN];
    if (inet_ntop(address->ai_family, number, text, sizeof text))
        snprintf(extra, EXTRA_HOST_SIZE, ",%s:%s", text, port);
}

/* Resolves `entry`, which it cuts up, as libzookeeper will, and describes one of its addresses in `extra`. */
static size_t count_addresses(char *entry, char extra[EXTRA_HOST_SIZE]) {
    char *port = strrchr(entry, ':');
    *port++ = '\0';
    struct addrinfo hints = {.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP};
    struct addrinfo *addresses;
    if (getaddrinfo(entry + strspn(entry, " "), port, &hints, &addresses) != 0) return 0;
    describe(addresses, port, extra);
    size_t count = 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) count++;
    freeaddrinfo(addresses);
    return count;
}

char *zkrec__hosts_made_odd(const char *hosts) {
    size_t size = strlen(hosts) + EXTRA_HOST_SIZE;
    char *list = malloc(size);
    if (!list) return NULL;
    snprintf(list, size, "%s", hosts);

    char extra[EXTRA_HOST_SIZE] = "", *rest;
    size_t count = 0;
    for (char *entry = strtok_r(list, ",", &rest); entry; entry = strtok_r(NULL, ",", &rest))
        count += count_addresses(entry, extra);
    snprintf(list, size, "%s%s", hosts, count % 2 == 0 ? extra : "");
    return list;
}
