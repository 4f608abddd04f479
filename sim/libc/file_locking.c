/* flock, lockf and the locks of fcntl. */
#include "sim/libc/file_locking.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/libc/interpose.h"
#include "sim/runtime/file_locks.h"

INTERPOSER int flock(int number, int operation) {
    OUTSIDE_A_RUN_CALL(flock, number, operation);
    int verb = operation & ~LOCK_NB;
    if (verb != LOCK_SH && verb != LOCK_EX && verb != LOCK_UN) return with_errno(-EINVAL);
    int type = verb == LOCK_SH ? F_RDLCK : verb == LOCK_EX ? F_WRLCK : F_UNLCK;
    return with_errno(
        file_lock_set(number, (struct file_lock_request){WHOLE_FILE_LOCK, type, 0, INT64_MAX}, verb == operation));
}

static bool is_for_a_description(int command) {
    return command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

bool is_a_lock_command(int command) {
    return command == F_GETLK || command == F_SETLK || command == F_SETLKW || is_for_a_description(command);
}

static int measure(int number, const struct flock *range, struct file_lock_request *request) {
    struct stat status;
    if (fstat(number, &status) != 0) return -EBADF;
    if (range->l_whence != SEEK_SET && range->l_whence != SEEK_CUR && range->l_whence != SEEK_END) return -EINVAL;
    int64_t start = range->l_whence == SEEK_CUR   ? lseek(number, 0, SEEK_CUR)
                    : range->l_whence == SEEK_END ? status.st_size
                                                  : 0;
    if (__builtin_add_overflow(start, range->l_start, &start)) return -EOVERFLOW;
    if (start < 0 || (range->l_len < 0 && start + range->l_len < 0)) return -EINVAL;
    request->first = range->l_len < 0 ? start + range->l_len : start;
    request->last = range->l_len < 0 ? start - 1 : INT64_MAX;
    return range->l_len > 0 && __builtin_add_overflow(start, range->l_len - 1, &request->last) ? -EOVERFLOW : 0;
}

int lock_range(int number, int command, struct flock *range) {
    struct file_lock_request request = {
        .kind = is_for_a_description(command) ? RANGE_OF_A_DESCRIPTION : RANGE_OF_A_PROCESS, .type = range->l_type};
    int error = measure(number, range, &request);
    if (error) return with_errno(error);
    bool only_asks = command == F_GETLK || command == F_OFD_GETLK;
    if ((request.type != F_RDLCK && request.type != F_WRLCK && (request.type != F_UNLCK || only_asks)) ||
        (is_for_a_description(command) && range->l_pid != 0))
        return with_errno(-EINVAL);
    if (only_asks) return with_errno(file_lock_test(number, request, range));
    int mode = fcntl(number, F_GETFL) & O_ACCMODE;
    if ((request.type == F_RDLCK && mode == O_WRONLY) || (request.type == F_WRLCK && mode == O_RDONLY))
        return with_errno(-EBADF);
    return with_errno(file_lock_set(number, request, command == F_SETLKW || command == F_OFD_SETLKW));
}

INTERPOSER int lockf(int number, int command, off_t length) {
    OUTSIDE_A_RUN_CALL(lockf, number, command, length);
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = length};
    switch (command) {
    case F_LOCK: return lock_range(number, F_SETLKW, &range);
    case F_TLOCK: return lock_range(number, F_SETLK, &range);
    case F_ULOCK: range.l_type = F_UNLCK; return lock_range(number, F_SETLK, &range);
    case F_TEST:
        range.l_type = F_RDLCK;
        return lock_range(number, F_GETLK, &range) != 0 ? -1 : with_errno(range.l_type == F_UNLCK ? 0 : -EACCES);
    default: return with_errno(-EINVAL);
    }
}

INTERPOSER int lockf64(int number, int command, off64_t length) { return lockf(number, command, length); }
