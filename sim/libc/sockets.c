/* Sockets. Inside a run there are only simulated TCP and socket pairs, so nothing reaches the real network. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sim/libc/descriptor_calls.h"
#include "sim/libc/vectors.h"
#include "sim/runtime/socket.h"
#include "sim/world/addresses.h"

enum { TYPE_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

/* The error for a descriptor that is no simulated socket. A real one, made before the run, fails the run. */
static int not_a_socket(int number, const char *call) {
    struct stat status;
    if (descriptor_file(number)) return with_errno(descriptor_is_a_socket(number) ? -EOPNOTSUPP : -ENOTSOCK);
    if (fstat(number, &status) != 0) return -1;
    if (S_ISSOCK(status.st_mode)) cannot_simulate(call, "that socket is real; " OPEN_IT_INSIDE);
    return with_errno(-ENOTSOCK);
}

#define ON_ANY_SOCKET(name, number, ...) \
    OUTSIDE_A_RUN_CALL(name, number, __VA_ARGS__); \
    if (!descriptor_is_a_socket(number)) return not_a_socket(number, #name)

#define ON_A_TCP_SOCKET(name, number, ...) \
    OUTSIDE_A_RUN_CALL(name, number, __VA_ARGS__); \
    if (socket_of(number) == NULL) return not_a_socket(number, #name)

INTERPOSER int socket(int family, int type, int protocol) {
    OUTSIDE_A_RUN_CALL(socket, family, type, protocol);
    if (family != AF_INET && family != AF_INET6) return with_errno(-EAFNOSUPPORT);
    if ((type & ~TYPE_FLAGS) != SOCK_STREAM) return with_errno(-EPROTONOSUPPORT);
    int number = socket_open(type & TYPE_FLAGS);
    socket_options(socket_of(number))->is_ipv6 = family == AF_INET6;
    return number;
}

INTERPOSER int socketpair(int family, int type, int protocol, int numbers[2]) {
    OUTSIDE_A_RUN_CALL(socketpair, family, type, protocol, numbers);
    if (family != AF_UNIX || (type & ~TYPE_FLAGS) != SOCK_STREAM) return with_errno(-EOPNOTSUPP);
    pipe_open(numbers, type & TYPE_FLAGS, true);
    return 0;
}

/* ---- Addresses. Of IPv6 there are only "::" and the forms of IPv4 addresses. ---- */

static bool read_endpoint(int number, __CONST_SOCKADDR_ARG address, socklen_t size, struct zk_endpoint *endpoint) {
    const struct sockaddr_in *four = address.__sockaddr_in__;
    const struct sockaddr_in6 *six = address.__sockaddr_in6__;
    if (size >= sizeof *four && four->sin_family == AF_INET) {
        *endpoint = (struct zk_endpoint){ntohl(four->sin_addr.s_addr), ntohs(four->sin_port)};
        return true;
    }
    if (size < sizeof *six || six->sin6_family != AF_INET6) return false;
    *endpoint = (struct zk_endpoint){ntohl(six->sin6_addr.s6_addr32[3]), ntohs(six->sin6_port)};
    if (socket_options(socket_of(number))->is_ipv6_only) endpoint->address = NO_IPV4_ADDRESS;
    return IN6_IS_ADDR_UNSPECIFIED(&six->sin6_addr) || IN6_IS_ADDR_V4MAPPED(&six->sin6_addr);
}

static int write_endpoint(int number, struct zk_endpoint endpoint, void *address, socklen_t *size) {
    struct sockaddr_in four = {
        .sin_family = AF_INET, .sin_port = htons(endpoint.port), .sin_addr = {htonl(endpoint.address)}};
    if (!socket_options(socket_of(number))->is_ipv6) return copy_out(address, size, &four, sizeof four);
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = four.sin_port};
    if (endpoint.address != ANY_ADDRESS && endpoint.address != NO_IPV4_ADDRESS) {
        six.sin6_addr.s6_addr16[5] = UINT16_MAX;
        six.sin6_addr.s6_addr32[3] = four.sin_addr.s_addr;
    }
    return copy_out(address, size, &six, sizeof six);
}

static int tell_endpoint(int number, bool of_peer, void *address, socklen_t *size) {
    if (!descriptor_is_a_socket(number)) return with_errno(-ENOTSOCK);
    if (socket_of(number) == NULL) return copy_out(address, size, &(sa_family_t){AF_UNIX}, sizeof(sa_family_t));
    struct zk_endpoint endpoint;
    int error = socket_endpoint(socket_of(number), of_peer, &endpoint);
    return error ? with_errno(error) : write_endpoint(number, endpoint, address, size);
}

INTERPOSER int getpeername(int number, __SOCKADDR_ARG address, socklen_t *size) {
    ON_A_REAL_DESCRIPTOR_CALL(getpeername, number, address, size);
    return tell_endpoint(number, true, address.__sockaddr__, size);
}

INTERPOSER int getsockname(int number, __SOCKADDR_ARG address, socklen_t *size) {
    ON_A_REAL_DESCRIPTOR_CALL(getsockname, number, address, size);
    return tell_endpoint(number, false, address.__sockaddr__, size);
}

/* ---- Connections ---- */

INTERPOSER int connect(int number, __CONST_SOCKADDR_ARG address, socklen_t size) {
    ON_A_TCP_SOCKET(connect, number, address, size);
    struct zk_endpoint to;
    return with_errno(read_endpoint(number, address, size, &to) ? socket_connect(number, to) : -ENETUNREACH);
}

INTERPOSER int bind(int number, __CONST_SOCKADDR_ARG address, socklen_t size) {
    ON_A_TCP_SOCKET(bind, number, address, size);
    struct zk_endpoint at;
    return with_errno(read_endpoint(number, address, size, &at) ? socket_bind(socket_of(number), at) : -EADDRNOTAVAIL);
}

INTERPOSER int listen(int number, int backlog) {
    ON_A_TCP_SOCKET(listen, number, backlog);
    return with_errno(socket_listen(socket_of(number), backlog < 0 || backlog > SOMAXCONN ? SOMAXCONN : backlog));
}

INTERPOSER int accept4(int number, __SOCKADDR_ARG address, socklen_t *size, int flags) {
    ON_A_TCP_SOCKET(accept4, number, address, size, flags);
    struct zk_endpoint caller;
    int accepted = flags & ~TYPE_FLAGS ? -EINVAL : socket_accept(number, flags, &caller);
    if (accepted >= 0 && address.__sockaddr__) write_endpoint(accepted, caller, address.__sockaddr__, size);
    return with_errno(accepted);
}

INTERPOSER int accept(int number, __SOCKADDR_ARG address, socklen_t *size) {
    ON_A_TCP_SOCKET(accept, number, address, size);
    return accept4(number, address, size, 0);
}

INTERPOSER int shutdown(int number, int how) {
    ON_ANY_SOCKET(shutdown, number, how);
    if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR) return with_errno(-EINVAL);
    struct file *file = descriptor_file(number);
    return with_errno(file->kind->shut_down(file, how != SHUT_WR, how != SHUT_RD));
}

/* ---- Data ---- */

static int checked(int flags, const char *call) {
    if (flags & (MSG_OOB | MSG_FASTOPEN | MSG_ZEROCOPY))
        cannot_simulate(call, "there is no MSG_OOB, MSG_FASTOPEN or MSG_ZEROCOPY");
    return flags;
}

INTERPOSER ssize_t recv(int number, void *data, size_t size, int flags) {
    ON_ANY_SOCKET(recv, number, data, size, flags);
    return descriptor_read(number, data, size, checked(flags, __func__));
}

INTERPOSER ssize_t __recv_chk(int number, void *data, size_t size, size_t room, int flags) {
    if (size > room) __chk_fail();
    return recv(number, data, size, flags);
}

INTERPOSER ssize_t recvfrom(int number, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *from_size) {
    ON_ANY_SOCKET(recvfrom, number, data, size, flags, from, from_size);
    if (from_size) *from_size = 0;
    return descriptor_read(number, data, size, checked(flags, __func__));
}

INTERPOSER ssize_t __recvfrom_chk(int number, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from,
                                  socklen_t *from_size) {
    if (size > room) __chk_fail();
    return recvfrom(number, data, size, flags, from, from_size);
}

INTERPOSER ssize_t recvmsg(int number, struct msghdr *message, int flags) {
    ON_ANY_SOCKET(recvmsg, number, message, flags);
    message->msg_namelen = 0;
    message->msg_controllen = 0;
    message->msg_flags = 0;
    return read_parts(number, message->msg_iov, message->msg_iovlen, checked(flags, __func__));
}

INTERPOSER ssize_t send(int number, const void *data, size_t size, int flags) {
    ON_ANY_SOCKET(send, number, data, size, flags);
    return descriptor_write(number, data, size, checked(flags, __func__));
}

INTERPOSER ssize_t sendto(int number, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
                          socklen_t to_size) {
    ON_ANY_SOCKET(sendto, number, data, size, flags, to, to_size);
    return descriptor_write(number, data, size, checked(flags, __func__));
}

INTERPOSER ssize_t sendmsg(int number, const struct msghdr *message, int flags) {
    ON_ANY_SOCKET(sendmsg, number, message, flags);
    if (message->msg_controllen > 0) cannot_simulate("sendmsg with control data", "sockets carry only bytes");
    return write_parts(number, message->msg_iov, message->msg_iovlen, checked(flags, __func__));
}
