/* Name lookup. The only names are "localhost" and those of the simulation's nodes. */
#include <arpa/inet.h>
#include <netdb.h>

#include "sim/libc/interpose.h"

static bool resolve(const char *name, struct in_addr *address) {
    if (inet_pton(AF_INET, name, address) == 1) return true;
    const struct node *node = world_find(runtime.world, name);
    address->s_addr = htonl(node ? node->address : INADDR_LOOPBACK);
    return node || strcmp(name, "localhost") == 0;
}

/* One block, as glibc makes it, so that the real freeaddrinfo frees it. */
INTERPOSER int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                           struct addrinfo **result) {
    OUTSIDE_A_RUN_CALL(getaddrinfo, name, service, hints, result);
    if (hints && hints->ai_family != AF_UNSPEC && hints->ai_family != AF_INET) return EAI_ADDRFAMILY;
    struct in_addr address;
    if (!resolve(name ? name : "localhost", &address)) return EAI_NONAME;
    char *end = NULL;
    unsigned long port = service ? strtoul(service, &end, 10) : 0;
    if (port > UINT16_MAX || (end && *end)) return EAI_SERVICE;

    struct answer {
        struct addrinfo info;
        struct sockaddr_in address;
    } *answer = allocated(malloc(sizeof *answer));
    answer->address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = address};
    answer->info = (struct addrinfo){.ai_family = AF_INET,
                                     .ai_socktype = SOCK_STREAM,
                                     .ai_protocol = IPPROTO_TCP,
                                     .ai_addrlen = sizeof answer->address,
                                     .ai_addr = (struct sockaddr *)&answer->address};
    if (hints && hints->ai_flags & AI_CANONNAME) answer->info.ai_canonname = copy_of_text(name);
    *result = &answer->info;
    return 0;
}

INTERPOSER struct hostent *gethostbyname(const char *name) {
    OUTSIDE_A_RUN_CALL(gethostbyname, name);
    static struct in_addr address;
    static char own_name[MAX_NAME_LENGTH + 1], *addresses[] = {(char *)&address, NULL};
    static struct hostent entry = {own_name, addresses + 1, AF_INET, sizeof address, addresses};
    snprintf(own_name, sizeof own_name, "%s", name);
    if (resolve(name, &address)) return &entry;
    h_errno = HOST_NOT_FOUND;
    return NULL;
}

INTERPOSER int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
                           char *service, socklen_t service_size, int flags) {
    if (current_thread) flags |= NI_NUMERICHOST | NI_NUMERICSERV;
    return REAL(getnameinfo)(address, size, host, host_size, service, service_size, flags);
}
