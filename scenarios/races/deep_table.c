/* Compares the guided search with plain seeds on the deep bugs, and prints that as a Markdown table. */
#include <inttypes.h>

#include "forms.h"

enum { FIRST_SEED = 5000001, STARTS = 7, MOST_RUNS = 10000, FIXED_RUNS = 2000, LEAST_GAIN = 5, MOST_IN_A_GROUP = 16 };

/* The guided search was tuned on those up to this one. The others were written blind; see the README. */
#define LAST_TUNED_ON "D08"

static bool print_group(bool is_tuned_on, double *typical_gain) {
    double gains[MOST_IN_A_GROUP];
    size_t count = 0;
    bool is_right = true;
    for (const struct exhibit **each = exhibits; *each; each++) {
        if (!is_deep(*each) || (strcmp((*each)->id, LAST_TUNED_ON) <= 0) != is_tuned_on) continue;
        struct find plain, guided;
        is_right &= check_scripts(*each);
        is_right &= find_typically((struct form){*each, BY_SEARCH, false}, FIRST_SEED, STARTS, MOST_RUNS, &plain);
        is_right &= find_typically((struct form){*each, BY_GUIDE, false}, FIRST_SEED, STARTS, MOST_RUNS, &guided);
        is_right &= passes((struct form){*each, BY_GUIDE, true}, FIXED_RUNS);
        gains[count] = (double)plain.runs / (double)guided.runs;
        printf("| %s | %s | %s | %s | %s | %.1f |\n", (*each)->id, (*each)->title, is_tuned_on ? "before" : "after",
               runs_text(plain).of, runs_text(guided).of, gains[count]);
        fflush(stdout);
        count++;
    }
    *typical_gain = median_of(gains, count);
    return is_right;
}

bool print_deep_table(void) {
    double tuned, untuned;
    printf("| | Bug | Written | Plain | Guided | Gain |\n|---|---|---|---|---|---|\n");
    bool is_right = print_group(true, &tuned);
    is_right &= print_group(false, &untuned);
    printf("\nThe median gain is %.1f on those that the search was tuned on, and %.1f on the others.\n", tuned,
           untuned);
    if (tuned >= LEAST_GAIN && untuned >= LEAST_GAIN) return is_right;
    fprintf(stderr, "Both should be %d or more.\n", LEAST_GAIN);
    return false;
}
