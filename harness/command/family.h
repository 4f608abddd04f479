/* Finds and signals related processes, by what /proc says of them. */
#ifndef HARNESS_COMMAND_FAMILY_H
#define HARNESS_COMMAND_FAMILY_H

#include <stddef.h>
#include <sys/types.h>

struct family {
    struct relative {
        pid_t pid, parent, session;
        char state;
    } * members; /* for free() */
    size_t count;
};

struct family family_children(void);
/* Kills and reaps every child but the `spared`, and so on with the orphans that this process adopts. */
void family_end(struct family spared);
/* Sends SIGKILL, SIGSTOP or SIGCONT to each process of a session. Returns how many have yet to die or to stop. */
int family_signal_session(pid_t session, int signal_number);

#endif
