/* The writing of a value to a node that may be missing, so that no retry undoes a later write. */
#ifndef ZKREC_CACHE_PUBLICATION_H
#define ZKREC_CACHE_PUBLICATION_H

#include <zkrecipes.h>

/* Waits, and takes the lock itself. `path` is the user's. */
zkrec_status zkrec__publish(zkrec_client *client, const char *path, const void *data, size_t size);

#endif
