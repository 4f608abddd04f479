/* Simulated epoll instances. A failure is a negative errno. */
#ifndef SIM_RUNTIME_EPOLL_H
#define SIM_RUNTIME_EPOLL_H

#include <sys/epoll.h>

#include "sim/runtime/descriptors.h"

struct epoll;

int epoll_open(int flags);
/* NULL if the descriptor is anything else. */
struct epoll *epoll_of(int number);
/* epoll_ctl, for a descriptor that is simulated. */
int epoll_change(struct epoll *epoll, int operation, int number, const struct epoll_event *event);
/* Takes up to `most` of the events that are pending, without waiting. */
int epoll_collect(struct epoll *epoll, struct epoll_event *events, int most);

/* For descriptors.c, about a file that some instance watches. */
void epoll_note_change(const struct file *file, int events);
void epoll_note_close(struct file *file);

#endif
