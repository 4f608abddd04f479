/* The text of each status. */
#include <zkrecipes.h>

const char *zkrec_status_text(zkrec_status status) {
#define TEXT(name, text) [name] = text,
    static const char *const TEXTS[] = {ZKREC_STATUSES(TEXT)};
    return (size_t)status < sizeof TEXTS / sizeof *TEXTS ? TEXTS[status] : "not a zkrec_status";
}
