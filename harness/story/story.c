/* Follows causes back from a failure, the most relevant first, and chooses the rows to tell. */
#include "harness/story/story.h"

#include "harness/formats/timeline.h"
#include "harness/story/causes.h"

/* Relevance is in percent: the product of the strengths on the best way from the failure to a row. Its
 * merit, which decides whether it is told, is that times the worth of such a row. */
enum {
    MOST_FOLLOWED = 60, /* each may cost a few passes over the rows */
    MOST_CANDIDATES = 512,
    LEAST_FOLLOWED = 25,
    LEAST_TOLD = 50,
    LEAST_LINES = 5, /* a shorter story is filled up with less relevant rows */
    LEAST_REPEATS = 5,
    MOST_OTHER_FAULTS = 6,
};

struct candidate {
    size_t row;
    double relevance, merit;
    enum role role;
    bool is_followed;
};

struct search {
    struct inquiry inquiry;
    size_t end;       /* the failure's row */
    double relevance; /* of the row whose causes are being asked for */
    size_t count;
    struct candidate candidates[MOST_CANDIDATES];
};

/* What any run is full of, such as the answer that a znode has not been made yet, or news of one's own write. */
static bool is_routine(const struct rows *rows, size_t index) {
    const struct row *row = &rows->each[index];
    switch (row->event.kind) {
    case EVENT_SESSION_OPENED:
        return find_last(rows, 0, index, ROWS(KIND(SESSION_OPENED), .node = row->event.node)) == NO_ROW;
    case EVENT_REQUEST:
        return !is_a_setback(row) ||
               (says(row, ": no node") && last_edit(rows, index, path_in(row->event.text)) == NO_ROW);
    case EVENT_WATCH: {
        size_t author = author_of(rows, last_edit(rows, index, path_in(row->event.text)));
        return author != NO_ROW && strcmp(rows->each[author].event.node, row->event.node) == 0;
    }
    case EVENT_CREATED:
    case EVENT_CHECK: return true;
    default: return row->event.quiet;
    }
}

/* Faults and the grants at issue are what the reader looks for, so they outlast the links between them. */
static double worth_of(const struct rows *rows, size_t index, enum role role) {
    if (role == THE_POINT && rows->each[index].event.kind == EVENT_HOLD) return 2;
    if (is_harmful(&rows->each[index])) return 1.2;
    return role == A_LINK && is_routine(rows, index) ? 0.45 : 1;
}

static void blame(struct inquiry *inquiry, size_t row, enum strength strength, enum role role) {
    struct search *search = (struct search *)inquiry;
    if (row >= search->end) return;
    struct candidate *candidate = search->candidates, *last = candidate + search->count;
    while (candidate < last && candidate->row != row) candidate++;
    if (candidate == last && search->count == MOST_CANDIDATES) return;
    if (candidate == last) search->candidates[search->count++] = (struct candidate){.row = row};
    double relevance = search->relevance * (int)strength / 100;
    double merit = relevance * worth_of(inquiry->rows, row, role);
    if (relevance > candidate->relevance) candidate->relevance = relevance;
    if (merit > candidate->merit) candidate->merit = merit;
    if (role > candidate->role) candidate->role = role;
}

static void follow_causes(struct search *search) {
    search->relevance = 100;
    blame_suspects(&search->inquiry, search->end);
    for (int followed = 0; followed < MOST_FOLLOWED; followed++) {
        struct candidate *best = NULL;
        for (struct candidate *each = search->candidates; each < search->candidates + search->count; each++)
            if (!each->is_followed && (best == NULL || each->relevance > best->relevance)) best = each;
        if (best == NULL || best->relevance < LEAST_FOLLOWED) return;
        best->is_followed = true;
        search->relevance = best->relevance;
        if (best->role != LAST_CONTACT) blame_causes(&search->inquiry, best->row);
    }
}

static int by_merit_then_latest(const void *left, const void *right) {
    const struct candidate *one = left, *other = right;
    if (one->merit != other->merit) return one->merit > other->merit ? -1 : 1;
    return one->row > other->row ? -1 : 1;
}

static int by_row(const void *left, const void *right) {
    return ((const struct story_line *)left)->row < ((const struct story_line *)right)->row ? -1 : 1;
}

static bool are_alike(const struct event *one, const struct event *other) {
    return one->kind == other->kind && strcmp(one->node, other->node) == 0 && strcmp(one->text, other->text) == 0;
}

/* How often its process has done the same since anything else happened to it: the turns of a loop. */
static size_t count_repeats(const struct rows *rows, size_t index) {
    const struct event *event = &rows->each[index].event;
    if (event->kind != EVENT_REQUEST && event->kind != EVENT_LOG && event->kind != EVENT_CHECK) return 1;
    struct query others = ROWS(KIND(WATCH) | KIND(SESSION_OPENED) | KIND(CONNECTION) | KIND(HOLD), .node = event->node);
    size_t start = find_last(rows, 0, index, others), count = 0;
    for (size_t i = start == NO_ROW ? 0 : start; i <= index; i++) count += are_alike(&rows->each[i].event, event);
    return count;
}

/* Of a loop, one turn is told. */
static void tell(struct story *story, const struct rows *rows, const struct candidate *candidate) {
    const struct event *event = &rows->each[candidate->row].event;
    struct story_line line = {.row = candidate->row};
    size_t repeats = count_repeats(rows, line.row);
    for (size_t i = 0; i < story->count; i++) {
        const struct story_line *told = &story->lines[i];
        if (are_alike(&rows->each[told->row].event, event) && (*told->remark || repeats >= LEAST_REPEATS)) return;
    }
    if (candidate->role == LAST_CONTACT)
        snprintf(line.remark, sizeof line.remark, "its last contact with a server");
    else if (repeats >= LEAST_REPEATS)
        snprintf(line.remark, sizeof line.remark, "%zu times by now", repeats);
    story->lines[story->count++] = line;
}

static bool is_told(const struct story *story, size_t row) {
    for (size_t i = 0; i < story->count; i++)
        if (story->lines[i].row == row) return true;
    return false;
}

/* A script's faults are there for a reason, even where no rule leads to them. If they are few, they get what room is
 * left, the latest first. */
static void tell_other_faults(struct story *story, const struct rows *rows, size_t end) {
    size_t faults[MOST_OTHER_FAULTS], count = 0;
    for (size_t at = end; (at = find_last(rows, 0, at, ROWS(KIND(FAULT), .is = is_harmful))) != NO_ROW;) {
        if (count == MOST_OTHER_FAULTS) return;
        faults[count++] = at;
    }
    for (size_t i = 0; i < count && story->count < MOST_STORY_LINES; i++)
        if (!is_told(story, faults[i])) story->lines[story->count++].row = faults[i];
}

struct story story_of(const struct rows *rows) {
    size_t failure = find_first(rows, 0, NO_ROW, ROWS(KIND(FAILURE)));
    struct search *search = NEW(struct search);
    search->inquiry = (struct inquiry){rows, blame};
    search->end = failure == NO_ROW ? rows->count : failure;
    follow_causes(search);
    qsort(search->candidates, search->count, sizeof *search->candidates, by_merit_then_latest);

    struct story story = {0};
    if (failure != NO_ROW) story.lines[story.count++].row = failure;
    for (size_t i = 0; i < search->count && story.count < MOST_STORY_LINES; i++) {
        const struct candidate *candidate = &search->candidates[i];
        bool fills_a_gap = story.count < LEAST_LINES && is_loud(&rows->each[candidate->row]);
        if (candidate->merit >= LEAST_TOLD || fills_a_gap) tell(&story, rows, candidate);
    }
    tell_other_faults(&story, rows, search->end);
    qsort(story.lines, story.count, sizeof *story.lines, by_row);
    free(search);
    return story;
}

static void print_line(FILE *out, struct event event, const char *remark, size_t name_width) {
    if (event.kind == EVENT_FAILURE) event.text = "see above"; /* every report begins with it */
    timeline_print_line(out, &event, (int)name_width);
    if (*remark) fprintf(out, "  (%s)", remark);
    fputs("\n", out);
}

void story_print(FILE *out, const struct trace *trace) {
    struct rows rows = rows_of_trace(trace);
    struct story story = story_of(&rows);
    size_t name_width = LEAST_NAME_WIDTH;
    for (size_t i = 0; i < story.count; i++) {
        size_t length = strlen(rows.each[story.lines[i].row].event.node);
        if (length > name_width) name_width = length;
    }
    bool tells_more_than_the_failure =
        story.count > 1 || (story.count == 1 && rows.each[story.lines[0].row].event.kind != EVENT_FAILURE);
    if (tells_more_than_the_failure) fputs("\n", out);
    for (size_t i = 0; i < story.count && tells_more_than_the_failure; i++)
        print_line(out, rows.each[story.lines[i].row].event, story.lines[i].remark, name_width);
    rows_free(&rows);
}
