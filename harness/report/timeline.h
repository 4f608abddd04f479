/* A trace as lines in a terminal. */
#ifndef HARNESS_REPORT_TIMELINE_H
#define HARNESS_REPORT_TIMELINE_H

#include "sim/world/trace.h"

/* Control characters and bad UTF-8 become escapes, so that a znode's name cannot steer the terminal. */
void append_as_text(struct buffer *out, const char *text);
void print_as_text(FILE *out, const char *text);

/* With its step, however quiet it is. */
void timeline_print_event(FILE *out, const struct event *event);
/* One screen of what led up to the end. */
void timeline_print_story(FILE *out, const struct trace *trace);

#endif
