/* Simulated TCP sockets. What poll says of each state is what Linux says. */
#include "sim/runtime/socket.h"

#include <errno.h>

#include "sim/world/stream.h"

enum { FIRST_PORT = 32768, PORT_COUNT = 28000 };

struct socket {
    struct file file;
    struct stream_end *end;
    bool told_error, read_shut, write_shut;
};

int socket_take_error(struct socket *socket) {
    int error = socket->end && !socket->told_error ? socket->end->error : 0;
    socket->told_error |= error != 0;
    return error;
}

static ssize_t socket_read(struct file *file, void *data, size_t size, bool peek) {
    struct socket *socket = (struct socket *)file;
    struct stream_end *end = socket->end;
    if (end == NULL) return -ENOTCONN;
    if (end->inbox.size > 0) {
        ssize_t count = file_take(&end->inbox, data, size, peek);
        stream_was_read(end, (size_t)count);
        return count;
    }
    if (end->finished || socket->read_shut) return 0;
    return end->error ? -socket_take_error(socket) : -EAGAIN;
}

static ssize_t socket_write(struct file *file, const void *data, size_t size) {
    struct socket *socket = (struct socket *)file;
    struct stream_end *end = socket->end;
    int error = socket_take_error(socket);
    if (error) return end->finished ? -EPIPE : -error;
    if (end == NULL || end->error || socket->write_shut) return -EPIPE;
    if (!end->connected) return -EAGAIN;
    stream_send(end, (struct bytes){data, size});
    return (ssize_t)size;
}

static short socket_readiness(const struct file *file) {
    const struct socket *socket = (const struct socket *)file;
    const struct stream_end *end = socket->end;
    if (end == NULL) return POLLOUT | POLLWRNORM | POLLHUP;
    bool at_the_end = end->finished || end->error || socket->read_shut;
    int events = at_the_end ? POLLRDHUP : 0;
    if (at_the_end || end->inbox.size > 0) events |= POLLIN | POLLRDNORM;
    if (end->connected || end->error) events |= POLLOUT | POLLWRNORM;
    if (end->error || (at_the_end && socket->write_shut)) events |= POLLHUP;
    if (end->error && !socket->told_error) events |= POLLERR;
    return (short)events;
}

static void socket_close(struct file *file) {
    struct socket *socket = (struct socket *)file;
    if (socket->end) stream_close(socket->end);
    free(socket);
}

static const struct file_kind SOCKET = {"the network", true, socket_read, socket_write, socket_readiness, socket_close};

int socket_open(int flags) { return descriptor_open(&NEW(struct socket)->file, &SOCKET, flags); }

struct socket *socket_of(int number) {
    struct file *file = descriptor_file(number);
    return file && file->kind == &SOCKET ? (struct socket *)file : NULL;
}

static void on_change(void *owner) { file_changed(owner); }

int socket_connect(int number, struct zk_endpoint to) {
    struct socket *socket = socket_of(number);
    if (socket->end) return socket->end->connected ? -EISCONN : socket->end->error ? -socket->end->error : -EALREADY;
    struct world *world = runtime.world;
    struct node *from = socket->file.owner->node, *target = world->nodes;
    while (target && target->address != to.address) target = target->hh.next;
    if (target == NULL) {
        world_tell(world, (struct event){.kind = EVENT_CONNECTION, .node = from->name},
                   "connection to " ADDRESS_FORMAT ":%u failed: no simulated node has that address",
                   ADDRESS_OCTETS(to.address), to.port);
        return -EHOSTUNREACH;
    }
    struct zk_endpoint source = {from->address, (uint16_t)(FIRST_PORT + world->last_port++ % PORT_COUNT)};
    socket->end = stream_connect(from, source, target, to.port);
    socket->end->changed = on_change;
    socket->end->owner = socket;
    if (socket->file.nonblocking) return -EINPROGRESS;
    descriptors_poll(&(struct pollfd){.fd = number, .events = POLLOUT}, 1, NEVER, NULL);
    return socket_of(number) == socket ? -socket_take_error(socket) : -EBADF;
}

int socket_shut_down(struct socket *socket, bool reading, bool writing) {
    if (socket->end == NULL || socket->end->error) return -ENOTCONN;
    if (writing && !socket->write_shut) stream_finish(socket->end);
    socket->read_shut |= reading;
    socket->write_shut |= writing;
    file_changed(&socket->file);
    return 0;
}

int socket_endpoint(const struct socket *socket, bool of_peer, struct zk_endpoint *endpoint) {
    const struct stream_end *end = socket->end;
    if (of_peer && (end == NULL || !end->connected || end->error)) return -ENOTCONN;
    *endpoint = end == NULL ? (struct zk_endpoint){0} : of_peer ? end->peer->at : end->at;
    return 0;
}
