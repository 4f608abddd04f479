/* A process's /dev/urandom. It never gives a short count, which the client would mishandle. */
#include "sim/runtime/descriptors.h"

void entropy_fill(void *data, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = random_next(&current_thread->process->entropy);
        memcpy((char *)data + done, &word, size - done < sizeof word ? size - done : sizeof word);
    }
}

static ssize_t entropy_read(struct file *file, void *data, size_t size, bool peek) {
    (void)file, (void)peek;
    entropy_fill(data, size);
    return (ssize_t)size;
}

static ssize_t entropy_write(struct file *file, const void *data, size_t size) {
    (void)file, (void)data;
    return (ssize_t)size;
}

static short entropy_readiness(const struct file *file) {
    (void)file;
    return POLLIN | POLLOUT;
}

static void entropy_close(struct file *file) { free(file); }

int entropy_open(int flags) {
    static const struct file_kind kind = {.what = "/dev/urandom",
                                          .type_of_file = S_IFCHR,
                                          .read = entropy_read,
                                          .write = entropy_write,
                                          .readiness = entropy_readiness,
                                          .close = entropy_close};
    return descriptor_open(NEW(struct file), &kind, flags);
}
