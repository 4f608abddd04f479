/* Paths as text. */
#include "path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "copy.h"

static bool continues_character(unsigned char byte) { return (byte & 0xC0) == 0x80; }

/* The length of the character at `text`, or 0 if PathUtils.validatePath forbids it. */
static size_t allowed_character_size(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return bytes[0] >= 0x20 && bytes[0] != 0x7F;
    if (!continues_character(bytes[1])) return 0;
    unsigned code = (bytes[0] & 0x1FU) << 6 | (bytes[1] & 0x3FU);
    if ((bytes[0] & 0xE0) == 0xC0) return code >= 0xA0 ? 2 : 0;
    if ((bytes[0] & 0xF0) != 0xE0 || !continues_character(bytes[2])) return 0;
    code = code << 6 | (bytes[2] & 0x3FU);
    return (code >= 0x800 && code < 0xD800) || (code > 0xF8FF && code < 0xFFF0) ? 3 : 0;
}

static bool is_valid(const char *path, bool sequential) {
    if (!path || path[0] != '/') return false;
    if (path[1] == '\0') return true;
    while (*path == '/') {
        const char *part = ++path;
        for (size_t size; *path != '/' && *path != '\0'; path += size) {
            size = allowed_character_size(path);
            if (size == 0) return false;
        }
        size_t length = (size_t)(path - part);
        bool is_name = length > 2 || strspn(part, ".") < length;
        if (!is_name && !(sequential && *path == '\0')) return false;
    }
    return true;
}

zkrec_status zkrec_path_validate(const char *path) { return is_valid(path, false) ? ZKREC_OK : ZKREC_BAD_PATH; }

/* Appends a slash and `part`, less one slash at each of its ends, unless nothing is left of it. */
static char *append_part(char *end, const char *part) {
    if (*part == '/') part++;
    size_t length = strlen(part);
    if (length == 0) return end;
    if (part[length - 1] == '/') length--;
    *end++ = '/';
    return stpncpy(end, part, length);
}

zkrec_status zkrec_path_join(const char *parent, const char *child, char **path) {
    if (!path) return ZKREC_BAD_ARGUMENT;
    if (!parent) parent = "";
    if (!child) child = "";
    *path = calloc(strlen(parent) + strlen(child) + sizeof "//", 1);
    if (!*path) return ZKREC_NO_MEMORY;
    **path = '/';
    append_part(append_part(*path, parent), child);
    return ZKREC_OK;
}

zkrec_status zkrec_path_in_namespace(const char *name_space, const char *path, char **full_path) {
    if (!full_path) return ZKREC_BAD_ARGUMENT;
    *full_path = NULL;
    if (!is_valid(path, false)) return ZKREC_BAD_PATH;
    zkrec_status status = zkrec_path_join(name_space, path, full_path);
    if (status != ZKREC_OK || is_valid(*full_path, false)) return status;
    free(*full_path);
    *full_path = NULL;
    return ZKREC_BAD_PATH;
}

const char *zkrec_path_node(const char *path) { return is_valid(path, false) ? strrchr(path, '/') + 1 : NULL; }

char *zkrec__path_directory(const char *path) {
    size_t length = (size_t)(strrchr(path, '/') - path);
    return zkrec__copy(path, length > 0 ? length : 1);
}

zkrec_status zkrec_path_parent(const char *path, char **parent) {
    if (!parent) return ZKREC_BAD_ARGUMENT;
    *parent = NULL;
    if (!is_valid(path, false)) return ZKREC_BAD_PATH;
    *parent = zkrec__path_directory(path);
    return *parent ? ZKREC_OK : ZKREC_NO_MEMORY;
}

zkrec_status zkrec_path_split(const char *path, zkrec_strings *parts) {
    if (!parts) return ZKREC_BAD_ARGUMENT;
    *parts = (zkrec_strings){0};
    if (!is_valid(path, false)) return ZKREC_BAD_PATH;
    zkrec_status status = zkrec__strings_reserve(parts, strlen(path) / 2);
    while (status == ZKREC_OK && path[0] == '/' && path[1] != '\0') {
        size_t length = strcspn(++path, "/");
        status = zkrec__strings_take(parts, zkrec__copy(path, length));
        path += length;
    }
    return status;
}

zkrec_status zkrec__path_resolve(const char *root, const char *path, bool sequential, char **full_path) {
    if (!is_valid(path, sequential)) return ZKREC_BAD_PATH;
    if (*root && !sequential && strcmp(path, "/") == 0) path = "";
    size_t size = strlen(root) + strlen(path) + 1;
    *full_path = malloc(size);
    if (!*full_path) return ZKREC_NO_MEMORY;
    snprintf(*full_path, size, "%s%s", root, path);
    return ZKREC_OK;
}

void zkrec__path_strip(const char *root, char *full_path) {
    const char *path = full_path + strlen(root);
    if (*path == '\0') path = "/";
    memmove(full_path, path, strlen(path) + 1);
}
