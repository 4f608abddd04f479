/* A list of strings that the library hands out. */
#ifndef ZKRECIPES_STRINGS_H
#define ZKRECIPES_STRINGS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct zkrec_strings {
    char **items;
    size_t count;
} zkrec_strings;

/* Frees the items and leaves the list empty. */
void zkrec_strings_free(zkrec_strings *strings);

#ifdef __cplusplus
}
#endif

#endif
