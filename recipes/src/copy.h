/* Copies of bytes and strings, for what crosses the edge of the library. */
#ifndef ZKREC_COPY_H
#define ZKREC_COPY_H

#include <zkrecipes.h>

/* `size` bytes and a NUL after them, or NULL if there is no memory. */
char *zkrec__copy(const void *bytes, size_t size);

/* Makes `strings` an empty list with room for `capacity` items. */
zkrec_status zkrec__strings_reserve(zkrec_strings *strings, size_t capacity);
/* Appends `item` and owns it. NULL is an allocation that failed: the whole list is then freed. */
zkrec_status zkrec__strings_take(zkrec_strings *strings, char *item);

#endif
