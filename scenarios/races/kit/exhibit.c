/* The list of exhibits, and how to tell their violations apart. */
#include "kit/exhibit.h"

enum { MOST_EXHIBITS = 64 };

const struct exhibit *exhibit, *exhibits[MOST_EXHIBITS + 1];
bool is_fixed;

void add_exhibit(const struct exhibit *added) {
    static size_t count;
    if (count == MOST_EXHIBITS) abort();
    size_t place = count++;
    for (; place > 0 && strcmp(exhibits[place - 1]->id, added->id) > 0; place--) exhibits[place] = exhibits[place - 1];
    exhibits[place] = added;
}

#define DESCRIPTION(constant, name, words) {name, words},
static const struct { const char *name, *words; } DESCRIPTIONS[] = {VIOLATIONS(DESCRIPTION)};

const char *violation_name(enum violation violation) { return DESCRIPTIONS[violation].name; }

bool is_its_own_violation(const struct exhibit *of, const char *message) {
    return strstr(message, DESCRIPTIONS[of->violation].words) != NULL;
}
