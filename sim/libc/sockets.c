/* Sockets. Inside a run there are only simulated TCP and socket pairs, so nothing reaches the real network. */
#include <netinet/in.h>
#include <sys/socket.h>

#include "sim/libc/interpose.h"
#include "sim/libc/vectors.h"
#include "sim/runtime/socket.h"

enum { TYPE_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

INTERPOSER int socket(int family, int type, int protocol) {
    OUTSIDE_A_RUN_CALL(socket, family, type, protocol);
    if (family != AF_INET && family != AF_INET6) return with_errno(-EAFNOSUPPORT);
    return (type & ~TYPE_FLAGS) == SOCK_STREAM ? socket_open(type & TYPE_FLAGS) : with_errno(-EPROTONOSUPPORT);
}

INTERPOSER int socketpair(int family, int type, int protocol, int numbers[2]) {
    OUTSIDE_A_RUN_CALL(socketpair, family, type, protocol, numbers);
    if (family != AF_UNIX || (type & ~TYPE_FLAGS) != SOCK_STREAM) return with_errno(-EOPNOTSUPP);
    pipe_open(numbers, type & TYPE_FLAGS, true);
    return 0;
}

INTERPOSER int connect(int number, __CONST_SOCKADDR_ARG address, socklen_t size) {
    OUTSIDE_A_RUN_CALL(connect, number, address, size);
    if (socket_of(number) == NULL) return with_errno(-ENETUNREACH); /* made before the run, and real */
    const struct sockaddr_in *to = address.__sockaddr_in__;
    if (size < sizeof *to || to->sin_family != AF_INET) return with_errno(-ENETUNREACH);
    return with_errno(socket_connect(number, (struct zk_endpoint){ntohl(to->sin_addr.s_addr), ntohs(to->sin_port)}));
}

INTERPOSER int bind(int number, __CONST_SOCKADDR_ARG address, socklen_t size) {
    OUTSIDE_A_RUN_CALL(bind, number, address, size);
    runtime_fail("%s calls bind, which cannot be simulated: only servers listen", thread_name(current_thread).text);
}

INTERPOSER ssize_t recv(int number, void *data, size_t size, int flags) {
    return descriptor_file(number) ? descriptor_read(number, data, size, flags) : REAL(recv)(number, data, size, flags);
}

INTERPOSER ssize_t __recv_chk(int number, void *data, size_t size, size_t room, int flags) {
    if (size > room) __chk_fail();
    return recv(number, data, size, flags);
}

INTERPOSER ssize_t recvfrom(int number, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *from_size) {
    if (descriptor_file(number) == NULL) return REAL(recvfrom)(number, data, size, flags, from, from_size);
    if (from_size) *from_size = 0;
    return descriptor_read(number, data, size, flags);
}

INTERPOSER ssize_t recvmsg(int number, struct msghdr *message, int flags) {
    if (descriptor_file(number) == NULL) return REAL(recvmsg)(number, message, flags);
    message->msg_namelen = 0;
    message->msg_controllen = 0;
    message->msg_flags = 0;
    return read_parts(number, message->msg_iov, message->msg_iovlen, flags);
}

INTERPOSER ssize_t send(int number, const void *data, size_t size, int flags) {
    return descriptor_file(number) ? descriptor_write(number, data, size, flags)
                                   : REAL(send)(number, data, size, flags);
}

INTERPOSER ssize_t sendto(int number, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
                          socklen_t to_size) {
    if (descriptor_file(number) == NULL) return REAL(sendto)(number, data, size, flags, to, to_size);
    return descriptor_write(number, data, size, flags);
}

INTERPOSER ssize_t sendmsg(int number, const struct msghdr *message, int flags) {
    if (descriptor_file(number) == NULL) return REAL(sendmsg)(number, message, flags);
    return write_parts(number, message->msg_iov, message->msg_iovlen, flags);
}

INTERPOSER int shutdown(int number, int how) {
    if (descriptor_file(number) == NULL) return REAL(shutdown)(number, how);
    struct socket *simulated = socket_of(number);
    return with_errno(simulated ? socket_shut_down(simulated, how != SHUT_WR, how != SHUT_RD) : -EOPNOTSUPP);
}

/* Options are accepted, and change nothing. */
INTERPOSER int setsockopt(int number, int level, int name, const void *value, socklen_t size) {
    return descriptor_file(number) ? 0 : REAL(setsockopt)(number, level, name, value, size);
}

static int copy_out(void *destination, socklen_t *room, const void *value, socklen_t size) {
    memcpy(destination, value, *room < size ? *room : size);
    *room = size;
    return 0;
}

INTERPOSER int getsockopt(int number, int level, int name, void *value, socklen_t *size) {
    if (descriptor_file(number) == NULL) return REAL(getsockopt)(number, level, name, value, size);
    int result = level == SOL_SOCKET && name == SO_TYPE ? SOCK_STREAM : 0;
    if (level == SOL_SOCKET && name == SO_ERROR && socket_of(number)) result = socket_take_error(socket_of(number));
    return copy_out(value, size, &result, sizeof result);
}

static int tell_endpoint(int number, bool of_peer, void *address, socklen_t *size) {
    struct zk_endpoint endpoint;
    int error = socket_of(number) ? socket_endpoint(socket_of(number), of_peer, &endpoint) : -ENOTSOCK;
    if (error) return with_errno(error);
    struct sockaddr_in result = {
        .sin_family = AF_INET, .sin_port = htons(endpoint.port), .sin_addr = {htonl(endpoint.address)}};
    return copy_out(address, size, &result, sizeof result);
}

INTERPOSER int getpeername(int number, __SOCKADDR_ARG address, socklen_t *size) {
    if (descriptor_file(number) == NULL) return REAL(getpeername)(number, address, size);
    return tell_endpoint(number, true, address.__sockaddr__, size);
}

INTERPOSER int getsockname(int number, __SOCKADDR_ARG address, socklen_t *size) {
    if (descriptor_file(number) == NULL) return REAL(getsockname)(number, address, size);
    return tell_endpoint(number, false, address.__sockaddr__, size);
}
