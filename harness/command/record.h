/* The trace of a real-time run, and the files and messages that are made of it. */
#ifndef HARNESS_COMMAND_RECORD_H
#define HARNESS_COMMAND_RECORD_H

#include "sim/world/world.h"

struct record {
    struct trace *trace; /* NULL if nobody will read one */
    const char *path;    /* of --trace, or NULL */
    FILE *file;
    char **command; /* NULL for `serve` */
};

/* Ends the program if it cannot write at `path`. */
struct record record_open(const char *path, char **command);
/* Prints the violation in the world's `error`, and the first time what led to it. */
void record_violation(struct world *world);
/* Saves the trace, and after a command's `failure`, if that `is_wanted`, it and its page in ZKSIM_OUT too. False if
 * --trace could not be written. */
bool record_close(struct record *record, const char *failure, bool is_wanted);

#endif
