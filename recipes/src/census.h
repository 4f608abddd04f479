/* The number of children of a path, asked for when it is wanted and kept true by a watch. */
#ifndef ZKREC_CENSUS_H
#define ZKREC_CENSUS_H

#include <pthread.h>
#include <zkrecipes.h>

struct census;

struct tally {
    bool is_known; /* if so, it is as new as any answer that the client has had */
    size_t count;
    zkrec_status failure; /* unless ZKREC_OK, it will never be known */
};

/* `path` is the user's. `changed` is broadcast whenever the tally may be another. */
zkrec_status zkrec__census_new(zkrec_client *client, const char *path, pthread_cond_t *changed, struct census **census);
/* If the count is not known, this has it found out. */
struct tally zkrec__census_tally(struct census *census);
/* It frees itself as soon as it can. Accepts NULL. */
void zkrec__census_abandon(struct census *census);

#endif
