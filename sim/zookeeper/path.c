/* The rules for znode paths. */
#include "sim/zookeeper/path.h"

#include "sim/zookeeper/java.h"

static bool is_valid_name(struct bytes name) {
    if (name.size == 0 || bytes_are(name, ".") || bytes_are(name, "..")) return false;
    while (name.size > 0) {
        uint32_t c = zk_java_take_character(&name);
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
