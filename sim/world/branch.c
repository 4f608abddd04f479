/* What chaos does from a branch on.
 *
 * A branch starts at something rare that a process has done. More of the usual chaos would seldom hit that, so it
 * mostly hits that very message, and lets a cascade follow, often a short one. */
#include "sim/world/mix.h"

/* In percent. The first two are of all branches, and the others of the cascades. */
enum { ORDINARY_CHANCE = 20, RACING_CHANCE = 7, AIMED_CHANCE = 80, AIMED_LATER_CHANCE = 30 };

void branch_choose_manner(struct mix *mix) {
    uint64_t drawn = random_below(&mix->random, 100);
    mix->manner = drawn < ORDINARY_CHANCE ? ORDINARY : drawn < ORDINARY_CHANCE + RACING_CHANCE ? RACING : CASCADE;
}

int64_t branch_begin(struct mix *mix, unsigned classes, const struct node *process, bool is_at_a_message) {
    mix_choose(mix, classes); /* while no victim runs, the last mix stays */
    if (mix->manner != CASCADE) return mix_pause_us(mix);

    mix->faults_left = (uint64_t)random_at_any_scale(&mix->random, 1, MOST_FAULTS_IN_A_CASCADE);
    int64_t timeout_ms = mix_session_timeout_us(mix, process) / MILLISECOND_US;
    if (!random_percent(&mix->random, is_at_a_message ? AIMED_CHANCE : AIMED_LATER_CHANCE))
        return random_at_any_scale(&mix->random, 1, timeout_ms) * MILLISECOND_US;
    mix->first_victim = process;
    return random_between(&mix->random, 1, timeout_ms) * MILLISECOND_US;
}
