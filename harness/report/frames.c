/* Gives files and lines to addresses, through libbacktrace. */
#include "harness/report/frames.h"

#include <backtrace.h>
#include <dlfcn.h>

#include "harness/report/text.h"
#include "sim/runtime/outcome.h"

enum { MOST_FRAMES_SHOWN = 8 };

struct frame {
    const char *file, *function;
    int line;
};

static void ignore_error(void *context, const char *message, int number) { (void)context, (void)message, (void)number; }

static int take_innermost(void *context, uintptr_t address, const char *file, int line, const char *function) {
    (void)address;
    *(struct frame *)context = (struct frame){file, function, line};
    return 1;
}

static struct frame frame_at(uintptr_t address) {
    static struct backtrace_state *state;
    if (state == NULL) state = backtrace_create_state(NULL, 0, ignore_error, NULL);
    struct frame frame = {0};
    if (state) backtrace_pcinfo(state, address, take_innermost, ignore_error, &frame);
    return frame;
}

void frames_append_place(struct buffer *out, uintptr_t address) {
    struct frame frame = frame_at(address - 1);
    if (frame.file) buffer_printf(out, "%s:%d: ", basename(frame.file), frame.line);
}

static bool is_ours(const char *file) {
    static const char *const folders[] = {"/sim/runtime/", "/sim/libc/", "/harness/api/", "/libsanitizer/"};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (strstr(file, folders[i])) return true;
    return false;
}

/* Returns whether it printed. Of a library without symbols only the name is told, once. */
static bool print_frame(FILE *out, uintptr_t address, const void **last_module) {
    Dl_info module = {0};
    dladdr((void *)address, &module); // NOLINT(performance-no-int-to-ptr)
    const char *module_name = module.dli_fname ? basename(module.dli_fname) : "?";
    struct frame frame = frame_at(address);
    if (address == UINTPTR_MAX || strncmp(module_name, "libc.so", strlen("libc.so")) == 0 ||
        (frame.file && is_ours(frame.file)))
        return false;
    bool is_same_module = *last_module == module.dli_fbase;
    *last_module = module.dli_fbase;
    if (frame.file)
        fprintf(out, "      %s at %s:%d\n", frame.function ? frame.function : "?", basename(frame.file), frame.line);
    else if (module.dli_sname)
        fprintf(out, "      %s in %s\n", module.dli_sname, module_name);
    else if (!is_same_module)
        fprintf(out, "      in %s\n", module_name);
    return frame.file || module.dli_sname || !is_same_module;
}

void frames_print_details(FILE *out, const char *details) {
    char *copy = copy_of_text(details), *rest = copy;
    const void *last_module = NULL;
    int shown = 0;
    for (const char *line; (line = strtok_r(NULL, "\n", &rest));) {
        if (*line != *FRAME_MARK) {
            fputs("  ", out);
            print_as_text(out, line);
            fputs("\n", out);
            last_module = NULL;
            shown = 0;
        } else if (shown < MOST_FRAMES_SHOWN) {
            shown += print_frame(out, strtoull(line + 1, NULL, 16) - 1, &last_module);
        }
    }
    free(copy);
}
