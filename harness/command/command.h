/* The subcommands of `zksim`. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef HARNESS_COMMAND_COMMAND_H
#define HARNESS_COMMAND_COMMAND_H

#include <getopt.h>

#include "sim/zookeeper/memory.h"

enum { STATUS_FAILED = 1, STATUS_MISUSE = 2 };

int serve_command(int count, char **arguments);
int report_command(int count, char **arguments);

/* getopt_long, with --help and --version answered and a bad option refused. `options` must list those two, as 'h' and
 * 'V'. */
int next_option(int count, char **arguments, const struct option *options, const char *usage);
_Noreturn void exit_with(int status, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
