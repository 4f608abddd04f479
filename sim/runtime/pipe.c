/* Simulated pipes and socket pairs. A write to one whose other end is closed fails, and raises no SIGPIPE. */
#include <errno.h>

#include "sim/runtime/descriptors.h"

enum { PIPE_CAPACITY = 65536 };

struct pipe_end {
    struct file file;
    struct pipe_end *other; /* NULL once that is closed */
    bool reads, writes;
    struct buffer inbox;
};

static ssize_t pipe_read(struct file *file, void *data, size_t size, bool peek) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (!end->reads) return -EBADF;
    if (end->inbox.size == 0 && end->other && size > 0) return -EAGAIN;
    if (end->other && PIPE_CAPACITY - end->inbox.size < PIPE_BUF) file_changed(&end->other->file);
    return file_take(&end->inbox, data, size, peek);
}

static ssize_t pipe_write(struct file *file, const void *data, size_t size) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (!end->writes) return -EBADF;
    if (end->other == NULL) return -EPIPE;
    size_t room = PIPE_CAPACITY - end->other->inbox.size;
    if (size > room && (size <= PIPE_BUF || room == 0)) return -EAGAIN;
    if (size > room) size = room;
    buffer_append(&end->other->inbox, data, size);
    file_changed(&end->other->file);
    return (ssize_t)size;
}

static short pipe_readiness(const struct file *file) {
    const struct pipe_end *end = (const struct pipe_end *)file;
    int events = end->inbox.size > 0 ? POLLIN | POLLRDNORM : 0;
    if (end->writes && (!end->other || PIPE_CAPACITY - end->other->inbox.size >= PIPE_BUF))
        events |= POLLOUT | POLLWRNORM;
    if (end->other == NULL) events |= !end->reads ? POLLERR : end->writes ? POLLIN | POLLRDHUP | POLLHUP : POLLHUP;
    return (short)events;
}

static void pipe_close(struct file *file) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (end->other) {
        end->other->other = NULL;
        file_changed(&end->other->file);
    }
    buffer_free(&end->inbox);
    free(end);
}

void pipe_open(int numbers[2], int flags, bool duplex) {
    static const struct file_kind kind = {"a pipe", false, pipe_read, pipe_write, pipe_readiness, pipe_close};
    struct pipe_end *ends[] = {NEW(struct pipe_end), NEW(struct pipe_end)};
    for (int i = 0; i < 2; i++) {
        *ends[i] = (struct pipe_end){.other = ends[1 - i], .reads = duplex || i == 0, .writes = duplex || i == 1};
        numbers[i] = descriptor_open(&ends[i]->file, &kind, flags);
    }
}
