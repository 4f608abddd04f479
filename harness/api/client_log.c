/* Takes over the ZooKeeper client's log, which goes into a live timeline or nowhere.
 *
 * Lowering the client's log level would be simpler. But some of its log statements take a lock to work out
 * their arguments, so a run with the log would be another run than the one without. */
#include "harness/api/api.h"
#include "sim/libc/interpose.h"

typedef void (*log_callback)(const char *message);

/* Weak, so that a program with a static client still links. */
INTERPOSER __attribute__((weak)) void log_message(log_callback callback, int level, int line, const char *function,
                                                  const char *format, ...) PRINTF_LIKE(5, 6);

void log_message(log_callback callback, int level, int line, const char *function, const char *format, ...) {
    static const char *const levels[] = {"INVALID", "ERROR", "WARN", "INFO", "DEBUG"};
    bool is_ours = current_thread && callback == NULL;
    if (is_ours && runtime.run.echo == NULL) return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (is_ours)
        world_tell(runtime.world, (struct event){.kind = EVENT_CLIENT_LOG, .node = current_thread->process->node->name},
                   "ZOO_%s %s: %.*s", levels[(size_t)level % COUNT(levels)], function, (int)strcspn(text.data, "\n"),
                   text.data);
    else
        REAL(log_message)(callback, level, line, function, "%s", text.data);
    buffer_free(&text);
}
