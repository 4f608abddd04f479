/* Packs events into a trace, and takes them out again. */
#include "sim/world/trace.h"

#include "sim/world/random.h"

/* Node, peer, subject and text follow, each with its NUL, and then the data. */
struct record {
    int64_t time_us;
    uint32_t size, step;
    uint16_t data_size;
    uint8_t kind, quiet;
    char strings[];
};

struct trace *trace_init(void *memory, size_t size) {
    struct trace *trace = memory;
    *trace = (struct trace){.capacity = size - sizeof *trace};
    return trace;
}

bool trace_append(struct trace *trace, struct event *event) {
    struct bytes strings[] = {bytes_of(event->node), bytes_of(event->peer), bytes_of(event->subject),
                              bytes_of(event->text), event->data};
    size_t length = 0;
    for (size_t i = 0; i < COUNT(strings); i++) length += strings[i].size + 1;
    size_t size = (offsetof(struct record, strings) + length + 7) / 8 * 8;
    if (size > trace->capacity - trace->size) {
        trace->overflowed = true;
        return false;
    }
    trace->steps += event_is_step(event);
    event->step = trace->steps;
    struct record *record = (struct record *)(trace->records + trace->size);
    *record = (struct record){event->time_us,       (uint32_t)size, (uint32_t)event->step, (uint16_t)event->data.size,
                              (uint8_t)event->kind, event->quiet};
    char *at = record->strings;
    for (size_t i = 0; i < COUNT(strings); i++) {
        if (strings[i].size > 0) at = mempcpy(at, strings[i].data, strings[i].size);
        *at++ = '\0';
    }
    if (event_is_step(event)) {
        uint64_t digest = hash_number(trace->digest, (uint64_t)event->time_us * EVENT_KIND_COUNT + event->kind);
        trace->digest = hash_bytes(digest, record->strings, event->kind < EVENT_LOG ? length : strings[0].size);
    }
    trace->size += size;
    return true;
}

bool trace_next(const struct trace *trace, size_t *offset, struct event *event) {
    if (*offset >= trace->size) return false;
    const struct record *record = (const struct record *)(trace->records + *offset);
    *offset += record->size;
    *event =
        (struct event){.kind = record->kind, .quiet = record->quiet, .time_us = record->time_us, .step = record->step};
    event->node = record->strings;
    event->peer = strchr(event->node, '\0') + 1;
    event->subject = strchr(event->peer, '\0') + 1;
    event->text = strchr(event->subject, '\0') + 1;
    event->data = (struct bytes){strchr(event->text, '\0') + 1, record->data_size};
    return true;
}

struct trace *trace_copy(const struct trace *trace) {
    struct trace *copy = (struct trace *)copy_of(trace, sizeof *trace + trace->size);
    copy->capacity = copy->size;
    return copy;
}

#define EVENT_NAME(constant, name, subject) name,

const char *event_kind_name(enum event_kind kind) {
    static const char *const names[] = {EVENT_KINDS(EVENT_NAME)};
    return names[kind];
}
