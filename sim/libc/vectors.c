/* Scattered reads and gathered writes on simulated descriptors. */
#include "sim/libc/vectors.h"

#include "sim/runtime/descriptors.h"

ssize_t read_parts(int number, const struct iovec *parts, size_t count, int flags) {
    struct buffer whole = {0};
    for (size_t i = 0; i < count; i++) buffer_extend(&whole, parts[i].iov_len);
    ssize_t size = descriptor_read(number, whole.data, whole.size, flags);
    buffer_truncate(&whole, size > 0 ? (size_t)size : 0);
    for (size_t i = 0; i < count; i++) file_take(&whole, parts[i].iov_base, parts[i].iov_len, false);
    buffer_free(&whole);
    return size;
}

ssize_t write_parts(int number, const struct iovec *parts, size_t count, int flags) {
    struct buffer whole = {0};
    for (size_t i = 0; i < count; i++) buffer_append(&whole, parts[i].iov_base, parts[i].iov_len);
    ssize_t size = descriptor_write(number, buffer_text(&whole), whole.size, flags);
    buffer_free(&whole);
    return size;
}
