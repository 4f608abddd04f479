/* Locks on real files. To the kernel all simulated processes are one, so it is never asked. */
#ifndef SIM_RUNTIME_FILE_LOCKS_H
#define SIM_RUNTIME_FILE_LOCKS_H

#include <fcntl.h>

#include "sim/runtime/runtime.h"

/* The last two meet each other, and never the first. */
enum file_lock_kind { WHOLE_FILE_LOCK, RANGE_OF_A_PROCESS, RANGE_OF_A_DESCRIPTION };

struct file_lock_request {
    enum file_lock_kind kind;
    int type;            /* F_RDLCK, F_WRLCK or F_UNLCK */
    int64_t first, last; /* bytes; INT64_MAX is the end, however the file grows */
};

/* A failure is a negative errno. */
int file_lock_set(int number, struct file_lock_request request, bool waits);
/* Describes a lock that is in the way, as F_GETLK does. */
int file_lock_test(int number, struct file_lock_request request, struct flock *answer);

/* The current process is about to close it, and real_files.h has forgotten it. */
void file_locks_note_close(int number);
void file_locks_release_all(const struct process *process);

#endif
