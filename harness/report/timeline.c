/* Prints a trace as lines in a terminal. */
#include "harness/report/timeline.h"

#include <inttypes.h>

#include "sim/world/duration.h"

enum { SCREEN_LINES = 36, NAME_WIDTH = 4 };

/* The size of the character at `text`, or 0 for a control character or bad UTF-8. */
static size_t printable_size(const unsigned char *text) {
    if (text[0] < 0x80) return text[0] >= ' ' && text[0] != 0x7F;
    size_t size = text[0] < 0xC2 || text[0] > 0xF4 ? 0 : text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < size; i++)
        if ((text[i] & 0xC0) != 0x80) return 0;
    bool is_control = text[0] == 0xC2 && text[1] < 0xA0;
    bool is_no_character = (text[0] == 0xE0 && text[1] < 0xA0) || (text[0] == 0xED && text[1] >= 0xA0) ||
                           (text[0] == 0xF0 && text[1] < 0x90) || (text[0] == 0xF4 && text[1] >= 0x90);
    return is_control || is_no_character ? 0 : size;
}

void append_as_text(struct buffer *out, const char *text) {
    for (size_t size; *text; text += size ? size : 1) {
        size = printable_size((const unsigned char *)text);
        if (size > 0)
            buffer_append(out, text, size);
        else
            buffer_printf(out, "\\x%02x", (unsigned char)*text);
    }
}

void print_as_text(FILE *out, const char *text) {
    struct buffer safe = {0};
    append_as_text(&safe, text);
    fputs(buffer_text(&safe), out);
    buffer_free(&safe);
}

static void print_line(FILE *out, const struct event *event, int name_width) {
    fprintf(out, "%9s  %-*s ", moment_text(event->time_us).text, name_width,
            event->node && *event->node ? event->node : "--");
    if (event->kind == EVENT_FAILURE) fputs("FAILED: ", out);
    print_as_text(out, event->text);
    fputs("\n", out);
}

void timeline_print_event(FILE *out, const struct event *event) {
    if (event->kind == EVENT_CONDITION || event->kind == EVENT_DEPARTURE) return;
    if (event_is_step(event))
        fprintf(out, "%6" PRIu64, event->step);
    else
        fputs("      ", out);
    print_line(out, event, NAME_WIDTH);
}

static bool belongs_in_story(const struct event *event) { return !event->quiet && event->kind < EVENT_FAILURE; }

void timeline_print_story(FILE *out, const struct trace *trace) {
    struct event event;
    size_t count = 0, name_width = NAME_WIDTH;
    for (size_t offset = 0; trace_next(trace, &offset, &event);) {
        count += belongs_in_story(&event);
        if (strlen(event.node) > name_width) name_width = strlen(event.node);
    }
    if (count > 0) fputs("\n", out);
    if (count > SCREEN_LINES) fprintf(out, "%9s  %zu earlier events\n", "...", count - SCREEN_LINES);
    for (size_t offset = 0; trace_next(trace, &offset, &event);)
        if (belongs_in_story(&event) && count-- <= SCREEN_LINES) print_line(out, &event, (int)name_width);
}
