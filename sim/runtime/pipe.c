/* Simulated pipes and socket pairs. A write to one whose other end is closed fails, and raises no SIGPIPE. */
#include <errno.h>

#include "sim/runtime/descriptors.h"

enum { PIPE_CAPACITY = 65536 };

struct pipe_end {
    struct file file;
    struct pipe_end *other; /* NULL once that is closed */
    bool reads, writes;
    bool is_finished; /* nothing more will reach its inbox, though the other end may be open */
    struct buffer inbox;
};

static ssize_t pipe_read(struct file *file, void *data, size_t size, bool peek) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (!end->reads) return -EBADF;
    if (end->inbox.size == 0 && !end->is_finished && size > 0) return -EAGAIN;
    if (end->other && PIPE_CAPACITY - end->inbox.size < PIPE_BUF) file_changed(&end->other->file, WRITABLE);
    return file_take(&end->inbox, data, size, peek);
}

static ssize_t pipe_write(struct file *file, const void *data, size_t size) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (!end->writes) return -EBADF;
    if (end->other == NULL || end->other->is_finished) return -EPIPE;
    size_t room = PIPE_CAPACITY - end->other->inbox.size;
    if (size > room && (size <= PIPE_BUF || room == 0)) return -EAGAIN;
    if (size > room) size = room;
    buffer_append(&end->other->inbox, data, size);
    file_changed(&end->other->file, READABLE);
    return (ssize_t)size;
}

static short pipe_readiness(const struct file *file) {
    const struct pipe_end *end = (const struct pipe_end *)file;
    int events = end->inbox.size > 0 ? POLLIN | POLLRDNORM : 0;
    if (end->writes && (!end->other || PIPE_CAPACITY - end->other->inbox.size >= PIPE_BUF))
        events |= POLLOUT | POLLWRNORM;
    if (end->reads && end->writes && end->is_finished) events |= READABLE | POLLRDHUP;
    if (end->is_finished && (end->other == NULL || end->other->is_finished)) events |= end->reads ? POLLHUP : POLLERR;
    return (short)events;
}

static void pipe_close(struct file *file) {
    struct pipe_end *end = (struct pipe_end *)file;
    if (end->other) {
        end->other->other = NULL;
        end->other->is_finished = true;
        file_changed(&end->other->file, ALL_EVENTS);
    }
    buffer_free(&end->inbox);
    free(end);
}

static size_t pipe_unread(const struct file *file) { return ((const struct pipe_end *)file)->inbox.size; }

static int pair_shut_down(struct file *file, bool reading, bool writing) {
    struct pipe_end *end = (struct pipe_end *)file;
    end->is_finished |= reading;
    file_changed(file, ALL_EVENTS);
    if (end->other == NULL) return 0;
    end->other->is_finished |= writing;
    file_changed(&end->other->file, ALL_EVENTS);
    return 0;
}

static const struct file_kind PIPE = {.what = "a pipe",
                                      .type_of_file = S_IFIFO,
                                      .read = pipe_read,
                                      .write = pipe_write,
                                      .readiness = pipe_readiness,
                                      .close = pipe_close,
                                      .unread = pipe_unread};
static const struct file_kind PAIR = {.what = "a socket pair",
                                      .type_of_file = S_IFSOCK,
                                      .read = pipe_read,
                                      .write = pipe_write,
                                      .readiness = pipe_readiness,
                                      .close = pipe_close,
                                      .unread = pipe_unread,
                                      .shut_down = pair_shut_down};

void pipe_open(int numbers[2], int flags, bool duplex) {
    struct pipe_end *ends[] = {NEW(struct pipe_end), NEW(struct pipe_end)};
    for (int i = 0; i < 2; i++) {
        *ends[i] = (struct pipe_end){.other = ends[1 - i], .reads = duplex || i == 0, .writes = duplex || i == 1};
        numbers[i] = descriptor_open(&ends[i]->file, duplex ? &PAIR : &PIPE, flags);
    }
}
