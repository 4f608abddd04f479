/* Reads a request's arguments from its words. */
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "harness/server/control.h"

static const char *peek(const struct request *request) { return request->is_misspelt ? NULL : *request->next_word; }

bool expect_instead(struct request *request, const char *wanted) {
    if (request->is_misspelt) return false;
    request->is_misspelt = true;
    return *request->next_word ? world_refuse(request->world, "expected %s, not \"%.60s\"", wanted, *request->next_word)
                               : world_refuse(request->world, "expected %s at the end of the line", wanted);
}

/* An underscore reads as a hyphen, as it does in a replay file. */
bool take_keyword(struct request *request, const char *keyword) {
    const char *word = peek(request);
    if (word == NULL || strlen(word) != strlen(keyword)) return false;
    for (size_t i = 0; word[i]; i++)
        if (strncasecmp(word[i] == '_' ? "-" : word + i, keyword + i, 1) != 0) return false;
    request->next_word++;
    return true;
}

const char *take_word(struct request *request, const char *wanted) {
    if (peek(request) && *peek(request)) return *request->next_word++;
    expect_instead(request, wanted);
    return "";
}

int64_t take_number(struct request *request, const char *wanted, int64_t least, int64_t most) {
    const char *word = peek(request) ? peek(request) : "";
    char *end, description[128];
    errno = 0;
    long long number = strtoll(word, &end, 10);
    if (errno == 0 && end != word && end[strspn(end, " \t\r\n")] == '\0' && number >= least && number <= most) {
        request->next_word++;
        return number;
    }
    snprintf(description, sizeof description, "%s from %" PRId64 " to %" PRId64, wanted, least, most);
    return expect_instead(request, description);
}

int64_t take_duration(struct request *request) {
    const char *number = peek(request), *next = number ? request->next_word[1] : NULL;
    bool unit_follows = next && duration_is_unit(next);
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", number ? number : "", unit_follows ? next : "");
    int64_t us = 0;
    if (duration_parse(text.data, 0, &us) && us >= 0)
        request->next_word += unit_follows ? 2 : 1;
    else
        expect_instead(request, "a duration such as 300ms or 4.5s");
    buffer_free(&text);
    return us;
}

bool take_end(struct request *request) {
    return (!request->is_misspelt && *request->next_word == NULL) || expect_instead(request, "the end of the line");
}
