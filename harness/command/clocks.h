/* Sets the clocks of the processes that a run starts, through libfaketime and the library in clock/. */
#ifndef HARNESS_COMMAND_CLOCKS_H
#define HARNESS_COMMAND_CLOCKS_H

#include "harness/command/clock/shared.h"
#include "sim/tcp/bridge.h"

/* Finds the libraries, and ends the program if `speed` needs one that is missing. */
void clocks_prepare(int speed);
/* From now on the clocks are those of this world. It needs the run's folder. */
void clocks_follow(const struct bridges *bridges);
/* Why no process's clock can be set, or NULL. */
const char *clocks_obstacle(void);

struct clock_file {
    const struct node *node;
    char *path;
    struct shared_clock *shared;
    int64_t offset_us, skew_ppm; /* of the node, when it was last written */
};

/* False, with the cause in the world's `error`. */
bool clock_file_open(struct clock_file *file, const struct node *node);
/* Passes on any step or skew of the node's clock. */
void clock_file_update(struct clock_file *file);
/* Sets this process's environment so that the next program that it runs has that clock. */
void clock_file_export(const struct clock_file *file);
void clock_file_close(struct clock_file *file);

#endif
