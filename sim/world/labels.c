/* Counts labels. */
#include "sim/world/labels.h"

bool labels_add(struct labels *labels, const char *name, uint64_t times) {
    struct label *place = labels->each, *end = place + labels->count;
    while (place < end && strcmp(place->name, name) < 0) place++;
    if (place == end || strcmp(place->name, name) != 0) {
        if (labels->count == MOST_LABELS || strlen(name) > MOST_LABEL_LENGTH) return false;
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        labels->count++;
        *place = (struct label){0};
        memcpy(place->name, name, strlen(name));
    }
    place->times += times;
    return true;
}

uint64_t labels_times(const struct labels *labels, const char *name) {
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->each[i].name, name) == 0) return labels->each[i].times;
    return 0;
}
