/* Calls on any descriptor. Files are real, except for the devices of randomness. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/libc/descriptor_calls.h"
#include "sim/libc/vectors.h"

static bool is_entropy(const char *path) {
    return current_thread && (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0);
}

static int checked(int real_number) {
    if (current_thread && real_number >= FIRST_SIMULATED_DESCRIPTOR)
        runtime_fail("more than %d real files are open; higher numbers are the simulation's",
                     FIRST_SIMULATED_DESCRIPTOR);
    return real_number;
}

INTERPOSER int open(const char *path, int flags, ...) {
    return is_entropy(path) ? entropy_open(flags) : checked(REAL(open)(path, flags, OPTIONAL_ARGUMENT(flags, mode_t)));
}

INTERPOSER int open64(const char *path, int flags, ...) {
    return open(path, flags | O_LARGEFILE, OPTIONAL_ARGUMENT(flags, mode_t));
}

INTERPOSER int __open_2(const char *path, int flags) { return open(path, flags, 0); }

INTERPOSER int __open64_2(const char *path, int flags) { return open64(path, flags, 0); }

static ssize_t read_entropy(void *unused, char *data, size_t size) {
    (void)unused;
    if (current_thread) entropy_fill(data, size);
    return current_thread ? (ssize_t)size : 0;
}

INTERPOSER FILE *fopen(const char *path, const char *mode) {
    if (!is_entropy(path)) return REAL(fopen)(path, mode);
    return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_entropy});
}

INTERPOSER FILE *fopen64(const char *path, const char *mode) {
    return is_entropy(path) ? fopen(path, mode) : REAL(fopen64)(path, mode);
}

INTERPOSER int close(int number) {
    ON_A_REAL_DESCRIPTOR_CALL(close, number);
    descriptor_close(number);
    return 0;
}

INTERPOSER ssize_t read(int number, void *data, size_t size) {
    ON_A_REAL_DESCRIPTOR_CALL(read, number, data, size);
    return descriptor_read(number, data, size, 0);
}

INTERPOSER ssize_t __read_chk(int number, void *data, size_t size, size_t room) {
    if (size > room) __chk_fail();
    return read(number, data, size);
}

INTERPOSER ssize_t write(int number, const void *data, size_t size) {
    ON_A_REAL_DESCRIPTOR_CALL(write, number, data, size);
    return descriptor_write(number, data, size, 0);
}

INTERPOSER ssize_t readv(int number, const struct iovec *parts, int count) {
    ON_A_REAL_DESCRIPTOR_CALL(readv, number, parts, count);
    return read_parts(number, parts, (size_t)count, 0);
}

INTERPOSER ssize_t writev(int number, const struct iovec *parts, int count) {
    ON_A_REAL_DESCRIPTOR_CALL(writev, number, parts, count);
    return write_parts(number, parts, (size_t)count, 0);
}

INTERPOSER int pipe2(int numbers[2], int flags) {
    OUTSIDE_A_RUN_CALL(pipe2, numbers, flags);
    pipe_open(numbers, flags, false);
    return 0;
}

INTERPOSER int pipe(int numbers[2]) {
    OUTSIDE_A_RUN_CALL(pipe, numbers);
    if (sanitizers_are_calling(__builtin_return_address(0))) return REAL(pipe)(numbers);
    return pipe2(numbers, 0);
}

INTERPOSER int dup(int number) {
    ON_A_REAL_DESCRIPTOR_CALL(dup, number);
    return descriptor_duplicate(number, 0, false);
}

INTERPOSER int fcntl(int number, int command, ...) {
    intptr_t value = OPTIONAL_ARGUMENT(command, intptr_t);
    ON_A_REAL_DESCRIPTOR_CALL(fcntl, number, command, value);
    struct file *file = descriptor_file(number);
    switch (command) {
    case F_GETFL: return O_RDWR | (file->nonblocking ? O_NONBLOCK : 0);
    case F_SETFL: file->nonblocking = value & O_NONBLOCK; return 0;
    case F_GETFD: return *descriptor_close_on_exec(number) ? FD_CLOEXEC : 0;
    case F_SETFD: *descriptor_close_on_exec(number) = value & FD_CLOEXEC; return 0;
    case F_DUPFD:
    case F_DUPFD_CLOEXEC: return descriptor_duplicate(number, (int)value, command == F_DUPFD_CLOEXEC);
    default: return with_errno(-EINVAL);
    }
}

INTERPOSER int fcntl64(int number, int command, ...) {
    return fcntl(number, command, OPTIONAL_ARGUMENT(command, intptr_t));
}

INTERPOSER int ioctl(int number, unsigned long request, ...) {
    int *value = OPTIONAL_ARGUMENT(request, int *);
    ON_A_REAL_DESCRIPTOR_CALL(ioctl, number, request, value);
    struct file *file = descriptor_file(number);
    switch (request) {
    case FIONBIO: file->nonblocking = *value != 0; return 0;
    case FIOCLEX:
    case FIONCLEX: *descriptor_close_on_exec(number) = request == FIOCLEX; return 0;
    case FIONREAD:
        if (file->kind->unread) *value = (int)file->kind->unread(file);
        return file->kind->unread ? 0 : with_errno(-ENOTTY);
    default: return with_errno(-ENOTTY);
    }
}
