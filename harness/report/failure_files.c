/* Writes a failure's replay file, trace and page. */
#include "harness/report/failure_files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "harness/page/page.h"
#include "harness/replay/replay_file.h"
#include "harness/report/report.h"
#include "harness/report/trace_file.h"

enum { MOST_NAME_SIZE = 200 };

static void make_path(struct buffer *path, const struct settings *settings, uint64_t seed, const char *ending) {
    buffer_printf(path, "%s/", settings->out);
    size_t size = 0;
    for (const char *at = settings->name; *at && size++ < MOST_NAME_SIZE; at++)
        buffer_append(path, (*at & 0x80) == 0 && (isalnum((unsigned char)*at) || *at == '_') ? at : "-", 1);
    buffer_printf(path, "-%" PRIu64 ".%s", seed, ending);
}

static void give_up(struct failure_files *files, struct buffer *path) {
    if (files->error.size == 0) buffer_printf(&files->error, "cannot write %s: %s", path->data, strerror(errno));
    buffer_truncate(path, 0);
}

/* A folder that cannot be made shows when the file cannot be opened. */
static FILE *create(struct failure_files *files, struct buffer *path) {
    for (char *slash = path->data; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path->data, 0777);
    }
    FILE *file = fopen(path->data, "w");
    if (file == NULL) give_up(files, path);
    return file;
}

static void finish(struct failure_files *files, struct buffer *path, FILE *file) {
    if ((ferror(file) | fclose(file)) != 0) give_up(files, path);
}

void failure_files_write_replay(struct failure_files *files, const struct settings *settings,
                                const struct finding *finding, const struct plan *plan) {
    make_path(&files->replay, settings, finding->seed, "replay");
    FILE *file = create(files, &files->replay);
    if (file == NULL) return;
    replay_write(file, settings->name, finding->seed, plan, report_headline(finding).text);
    finish(files, &files->replay, file);
}

void failure_files_write_timeline(struct failure_files *files, const struct settings *settings,
                                  const struct finding *finding) {
    make_path(&files->trace, settings, finding->seed, "jsonl");
    FILE *file = create(files, &files->trace);
    if (file == NULL) return;
    trace_file_write(file, finding->trace, settings->name, finding->seed, report_headline(finding).text);
    finish(files, &files->trace, file);
    if (files->trace.size == 0) return;
    make_path(&files->page, settings, finding->seed, "html");
    struct buffer error = {0};
    if (!page_draw(files->trace.data, files->page.data, &error)) buffer_truncate(&files->page, 0);
    if (files->error.size == 0) buffer_append_text(&files->error, buffer_text(&error));
    buffer_free(&error);
}

void failure_files_free(struct failure_files *files) {
    struct buffer *all[] = {&files->replay, &files->trace, &files->page, &files->error};
    for (size_t i = 0; i < COUNT(all); i++) buffer_free(all[i]);
}
