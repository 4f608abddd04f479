/* The ZooKeeper client's log, which goes into the timeline or nowhere. */
#ifndef HARNESS_SWEEP_CLIENT_LOG_H
#define HARNESS_SWEEP_CLIENT_LOG_H

#include <stdbool.h>

void client_log_capture(void);
void client_log_show(bool shown);

#endif
