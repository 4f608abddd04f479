/* The rules for znode paths. */
#include "sim/zookeeper/path.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD };

/* Java replaces bad UTF-8, and needs surrogates past U+FFFF. Paths allow neither, so both read as U+FFFD. */
static uint32_t take_character(struct bytes *text) {
    const unsigned char *at = (const unsigned char *)text->data;
    size_t size = 1;
    uint32_t character = at[0] < 0x80 ? at[0] : REPLACEMENT_CHARACTER;
    if (at[0] >= 0xC2 && at[0] < 0xE0 && text->size >= 2 && (at[1] & 0xC0) == 0x80) {
        size = 2;
        character = (at[0] & 0x1FU) << 6 | (at[1] & 0x3FU);
    } else if ((at[0] & 0xF0) == 0xE0 && text->size >= 3 && (at[1] & 0xC0) == 0x80 && (at[2] & 0xC0) == 0x80) {
        size = 3;
        character = (at[0] & 0x0FU) << 12 | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU);
        if (character < 0x800) character = REPLACEMENT_CHARACTER;
    }
    *text = (struct bytes){text->data + size, text->size - size};
    return character;
}

static bool is_valid_name(struct bytes name) {
    if (name.size == 0 || bytes_are(name, ".") || bytes_are(name, "..")) return false;
    while (name.size > 0) {
        uint32_t c = take_character(&name);
        if (c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0xD800 && c <= 0xF8FF) || c >= 0xFFF0) return false;
    }
    return true;
}

bool zk_path_is_valid(struct bytes path) {
    if (path.size == 0 || path.data[0] != '/') return false;
    if (path.size == 1) return true;
    for (size_t start = 1, end = 1; end <= path.size; end++) {
        if (end < path.size && path.data[end] != '/') continue;
        if (!is_valid_name((struct bytes){path.data + start, end - start})) return false;
        start = end + 1;
    }
    return true;
}

struct bytes zk_path_parent(struct bytes path) {
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? (struct bytes){path.data, (size_t)(slash - path.data)} : (struct bytes){0};
}

bool zk_path_is_within(struct bytes path, struct bytes root) {
    if (!bytes_start_with(path, root)) return false;
    return path.size == root.size || root.size <= 1 || path.data[root.size] == '/';
}

uint32_t zk_path_java_hash(struct bytes name) {
    uint32_t hash = 0;
    while (name.size > 0) hash = hash * 31 + take_character(&name);
    return hash ^ hash >> 16;
}
