/* Simulated descriptors. Their numbers start above those of the real files that a test has open. */
#ifndef SIM_RUNTIME_DESCRIPTORS_H
#define SIM_RUNTIME_DESCRIPTORS_H

#include <poll.h>
#include <sys/types.h>

#include "sim/runtime/runtime.h"

enum { FIRST_SIMULATED_DESCRIPTOR = 512 };

/* What a descriptor refers to; each kind embeds this first. */
struct file {
    const struct file_kind *kind;
    struct process *owner;
    int references;
    bool nonblocking;
    struct subscription *subscribers;
};

/* None of these waits. A failure is a negative errno. */
struct file_kind {
    const char *what; /* a thread that waits for one waits for this */
    bool is_network;
    ssize_t (*read)(struct file *file, void *data, size_t size, bool peek);
    ssize_t (*write)(struct file *file, const void *data, size_t size);
    short (*readiness)(const struct file *file);
    void (*close)(struct file *file); /* frees it */
};

struct subscription {
    struct thread *thread;
    struct file *file;
    struct subscription *next;
};

/* For the current thread's process. `flags` may have O_NONBLOCK and O_CLOEXEC. */
int descriptor_open(struct file *file, const struct file_kind *kind, int flags);
int descriptor_duplicate(int number, int least, bool close_on_exec);
/* NULL for a real descriptor, one that is closed, or outside a run. */
struct file *descriptor_file(int number);
bool *descriptor_close_on_exec(int number);
void descriptor_close(int number);
void descriptors_close_all(const struct process *process);
void descriptors_free(void);

/* Wakes those who wait for it. */
void file_changed(struct file *file);
/* For a kind's `read`: as many of `bytes` as fit. */
ssize_t file_take(struct buffer *bytes, void *data, size_t size, bool peek);

/* These wait if the file blocks, pass a scheduling point, and fail as libc does. `flags` are those of recv. */
ssize_t descriptor_read(int number, void *data, size_t size, int flags);
ssize_t descriptor_write(int number, const void *data, size_t size, int flags);
/* `poll_real` looks at a real descriptor, without waiting. */
int descriptors_poll(struct pollfd *entries, size_t count, int64_t deadline_us,
                     short (*poll_real)(struct pollfd entry));

/* pipe.c: one way from the second to the first, or with `duplex` a socket pair. */
void pipe_open(int numbers[2], int flags, bool duplex);
/* entropy.c */
int entropy_open(int flags);
void entropy_fill(void *data, size_t size);

#endif
