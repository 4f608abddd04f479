/* Scattered reads and gathered writes on simulated descriptors, each as one transfer. */
#ifndef SIM_LIBC_VECTORS_H
#define SIM_LIBC_VECTORS_H

#include <sys/uio.h>

ssize_t read_parts(int number, const struct iovec *parts, size_t count, int flags);
ssize_t write_parts(int number, const struct iovec *parts, size_t count, int flags);

#endif
