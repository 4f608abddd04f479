/* Copies of bytes and strings, for what crosses the edge of the library. */
#include "copy.h"

#include <stdlib.h>
#include <string.h>

char *zkrec__copy(const void *bytes, size_t size) {
    char *copy = malloc(size + 1);
    if (!copy) return NULL;
    if (size > 0) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

zkrec_status zkrec__strings_reserve(zkrec_strings *strings, size_t capacity) {
    *strings = (zkrec_strings){.items = calloc(capacity + 1, sizeof(char *))};
    return strings->items ? ZKREC_OK : ZKREC_NO_MEMORY;
}

zkrec_status zkrec__strings_take(zkrec_strings *strings, char *item) {
    if (!item) {
        zkrec_strings_free(strings);
        return ZKREC_NO_MEMORY;
    }
    strings->items[strings->count++] = item;
    return ZKREC_OK;
}

void zkrec_strings_free(zkrec_strings *strings) {
    if (!strings) return;
    for (size_t i = 0; i < strings->count; i++) free(strings->items[i]);
    free(strings->items);
    *strings = (zkrec_strings){0};
}
