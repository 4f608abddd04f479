/* Takes over the ZooKeeper client's log. */
#include "harness/sweep/client_log.h"

#include "sim/runtime/runtime.h"
#include "sim/runtime/sanitizers.h"

/* Weak, since a program may bring its own client, or none. */
IF_LINKED void zoo_set_log_stream(FILE *stream);
IF_LINKED void zoo_set_debug_level(int level);

static bool is_shown;

/* The client flushes each line, which starts with its time and thread: "...:ZOO_INFO@function@line: text". */
static ssize_t write_line(void *unused, const char *data, size_t size) {
    (void)unused;
    if (!is_shown || current_thread == NULL) return (ssize_t)size;
    const char *level = memmem(data, size, "ZOO_", strlen("ZOO_")), *start = level ? level : data;
    int length = (int)(data + size - start) - (size > 0 && data[size - 1] == '\n');
    world_tell(runtime.world, (struct event){.kind = EVENT_CLIENT_LOG, .node = current_thread->process->node->name},
               "%.*s", length, start);
    return (ssize_t)size;
}

void client_log_capture(void) {
    if (zoo_set_log_stream) zoo_set_log_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_line}));
}

/* Formatting lines that nobody reads would take longer than the rest of a short run. */
void client_log_show(bool shown) {
    is_shown = shown;
    if (!shown && zoo_set_debug_level) zoo_set_debug_level(0);
}
