/* Paths as text, and whole trees of znodes (Curator's ZKPaths and EnsurePath). */
#ifndef ZKRECIPES_PATH_H
#define ZKRECIPES_PATH_H

#include <zkrecipes/client.h>
#include <zkrecipes/strings.h>

#ifdef __cplusplus
extern "C" {
#endif

/* By the server's rules: absolute; no empty, "." or ".." part; no slash at the end; UTF-8 without
 * control characters, private-use characters or anything from U+FFF0 up, which includes emoji. */
zkrec_status zkrec_path_validate(const char *path);

/* "p" or "/p/" with "c" or "/c/" is "/p/c". NULL is empty. It does not validate. */
zkrec_status zkrec_path_join(const char *parent, const char *child, char **path);
/* "app" with "/a" is "/app/a", and with "/" is "/app". `name_space` may be NULL. */
zkrec_status zkrec_path_in_namespace(const char *name_space, const char *path, char **full_path);
/* The last part, which points into `path`: "c" for "/a/b/c", "" for "/", NULL if the path is not valid. */
const char *zkrec_path_node(const char *path);
/* "/a/b" for "/a/b/c", and "/" for both "/a" and "/". */
zkrec_status zkrec_path_parent(const char *path, char **parent);
/* a, b and c for "/a/b/c"; nothing for "/". */
zkrec_status zkrec_path_split(const char *path, zkrec_strings *parts);

/* The rest wait, with retries, and are safe while others do the same. */

/* Makes whatever is missing of `path`, as empty persistent nodes. */
zkrec_status zkrec_path_mkdirs(zkrec_client *client, const char *path);
/* The same, until it has succeeded once for this client and path; from then on it asks nothing. */
zkrec_status zkrec_path_ensure(zkrec_client *client, const char *path);
/* By strcmp of whole names, which is not the order of a recipe's queue. */
zkrec_status zkrec_path_sorted_children(zkrec_client *client, const char *path, zkrec_strings *names);
/* Deletes `path` and all beneath it, also what appears meanwhile. A missing path is success. */
zkrec_status zkrec_path_delete_tree(zkrec_client *client, const char *path);

#ifdef __cplusplus
}
#endif

#endif
