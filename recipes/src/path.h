/* The part of the path helpers that is not public. */
#ifndef ZKREC_PATH_H
#define ZKREC_PATH_H

#include <zkrecipes.h>

/* The path as the server knows it. `root` is empty or a valid path other than "/". A `sequential` path
 * is judged with its number, so it may end in a slash. */
zkrec_status zkrec__path_resolve(const char *root, const char *path, bool sequential, char **full_path);
/* Undoes that, in place. */
void zkrec__path_strip(const char *root, char *full_path);
/* The parent of a path that may still lack its sequence number, or NULL if there is no memory. */
char *zkrec__path_directory(const char *path);

#endif
