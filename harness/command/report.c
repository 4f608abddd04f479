/* `zksim report`: draws the page for a saved trace. */
#include <sys/stat.h>

#include "harness/command/command.h"
#include "harness/page/page.h"

static const char USAGE[] =
    "usage: zksim report [--output PAGE] TRACE\n"
    "\n"
    "Draws the timeline of a saved trace (NAME-SEED.jsonl) as one HTML page, and prints its path.\n"
    "\n"
    "  --output PAGE  default: the trace's path, ending in .html\n"
    "  --help, --version\n";

static bool are_one_file(const char *path, const char *other_path) {
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

int report_command(int count, char **arguments) {
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    const char *output = NULL;
    while (next_option(count, arguments, known, USAGE) != -1) output = optarg;
    if (optind != count - 1) exit_with(STATUS_MISUSE, "report takes one trace\n%s", USAGE);

    const char *trace = arguments[optind], *ending = strrchr(basename(trace), '.');
    struct buffer page = {0}, error = {0};
    if (output)
        buffer_append_text(&page, output);
    else
        buffer_printf(&page, "%.*s.html", (int)(ending ? (size_t)(ending - trace) : strlen(trace)), trace);
    if (are_one_file(trace, page.data))
        exit_with(STATUS_MISUSE, "the page would overwrite %s; name another with --output", trace);
    if (!page_draw(trace, page.data, &error)) exit_with(STATUS_FAILED, "%s", error.data);
    puts(page.data);
    buffer_free(&page);
    return 0;
}
