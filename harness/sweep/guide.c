/* Keeps a way to each behaviour, and chooses the next run: a fresh seed, or a branch from one of those. */
#include "harness/sweep/guide.h"

#include "harness/sweep/behaviours.h"
#include "sim/world/random.h"

/* The choice of a run does not wait for so many before it, which is also how many jobs can work at once. */
enum { LEAST_LAG = 4, MOST_LAG = 64, RUNS_PER_LAG = 32 };
/* Fresh seeds alone vary what the scenario itself draws. After the opening, which is plain, their share in percent
 * sinks from the first figure towards the last, and is half way after so many runs. They branch at their first moment.
 */
enum { OPENING_RUNS = 16, FIRST_FRESH_SHARE = 75, LAST_FRESH_SHARE = 40, HALF_WAY_RUNS = 300 };
enum { MOST_BEHAVIOURS = 20000, AGEING_MS = 500 };

struct behaviour {
    uint64_t key;
    unsigned weight;
    uint64_t runs, last_run; /* that have shown it anew, and not just in what they took over */
    uint64_t branches;       /* from it */

    /* The way to it. The earliest is the best, since it leaves the most chaos to come. Each branch makes it count as
     * later, so that another way takes over in time: this one may bring along something that hides the bug. */
    struct course course;
    uint32_t moment, time_ms;
    bool is_in_chaos;
    UT_hash_handle hh;
};

/* A run from its choice until it is learnt from. */
struct pending_run {
    struct course course;
    bool is_done;
    struct moment *moments;
    size_t moment_count;
};

struct guide {
    const struct settings *settings;
    struct random random;
    uint64_t chosen, learnt, last_novel_run;
    struct pending_run pending[MOST_LAG + 1];
    struct behaviour *behaviours;
};

struct guide *guide_new(const struct settings *settings) {
    struct guide *guide = NEW(struct guide);
    guide->settings = settings;
    guide->random = random_stream(settings_seed(settings, 0), "guide", 0);
    return guide;
}

static size_t pending_index(uint64_t place) { return place % (MOST_LAG + 1); }

/* ---- Learning ---- */

void guide_take_run(struct guide *guide, uint64_t place, const struct run_slot *slot) {
    INVARIANT(guide->learnt <= place && place < guide->chosen);
    struct pending_run *run = &guide->pending[pending_index(place)];
    run->is_done = true;
    run->moment_count = slot->outcome.verdict == PASSED ? slot->moments.count : 0; /* one failure of a kind will do */
    run->moments = (struct moment *)copy_of(slot->moments.each, run->moment_count * sizeof *run->moments);
}

/* NULL if there is no room for it. */
static struct behaviour *find_or_add(struct guide *guide, struct sighting sighting) {
    struct behaviour *behaviour;
    HASH_FIND(hh, guide->behaviours, &sighting.behaviour, sizeof sighting.behaviour, behaviour);
    if (behaviour) return behaviour;
    guide->last_novel_run = guide->learnt;
    if (HASH_COUNT(guide->behaviours) == MOST_BEHAVIOURS) return NULL;
    behaviour = NEW(struct behaviour);
    *behaviour = (struct behaviour){.key = sighting.behaviour, .weight = sighting.weight, .time_ms = UINT32_MAX};
    HASH_ADD(hh, guide->behaviours, key, sizeof behaviour->key, behaviour);
    return behaviour;
}

static void see(struct sighting sighting, void *context) {
    struct guide *guide = context;
    const struct pending_run *run = &guide->pending[pending_index(guide->learnt - 1)];
    const struct branches *branches = &run->course.branches;
    if (branches->count > 0 && sighting.moment <= branches->each[branches->count - 1].moment) return;
    struct behaviour *behaviour = find_or_add(guide, sighting);
    if (behaviour == NULL || behaviour->last_run == guide->learnt) return;
    behaviour->last_run = guide->learnt;
    behaviour->runs++;
    const struct moment *moment = &run->moments[sighting.moment];
    if (moment->time_ms >= behaviour->time_ms || branches->count == MOST_BRANCHES) return;
    if (behaviour->is_in_chaos && !moment->is_in_chaos) return;
    behaviour->course = run->course;
    behaviour->moment = sighting.moment;
    behaviour->time_ms = moment->time_ms;
    behaviour->is_in_chaos = moment->is_in_chaos;
}

static void learn_from_next_run(struct guide *guide) {
    struct pending_run *run = &guide->pending[pending_index(guide->learnt++)];
    INVARIANT(run->is_done);
    behaviours_find(run->moments, run->moment_count, see, guide);
    free(run->moments);
    *run = (struct pending_run){0};
}

/* ---- Choosing ---- */

static uint64_t runs_to_learn_before(uint64_t place) {
    uint64_t lag = LEAST_LAG + place / RUNS_PER_LAG;
    return place < OPENING_RUNS ? 0 : place - (lag < MOST_LAG ? lag : MOST_LAG);
}

bool guide_can_choose(const struct guide *guide) {
    for (uint64_t place = guide->learnt; place < runs_to_learn_before(guide->chosen); place++)
        if (!guide->pending[pending_index(place)].is_done) return false;
    return true;
}

/* The rarer and the less tried, the better. Outside chaos a branch could add no fault. */
static uint64_t promise_of(const struct behaviour *behaviour) {
    uint64_t familiarity = behaviour->runs + behaviour->branches;
    return behaviour->is_in_chaos ? ((uint64_t)behaviour->weight << 40) / familiarity / familiarity : 0;
}

/* NULL if there is none. */
static struct behaviour *pick_behaviour(struct guide *guide) {
    uint64_t total = 0;
    struct behaviour *each;
    for (each = guide->behaviours; each; each = each->hh.next) total += promise_of(each);
    if (total == 0) return NULL;
    uint64_t drawn = random_below(&guide->random, total);
    for (each = guide->behaviours; each && drawn >= promise_of(each); each = each->hh.next) drawn -= promise_of(each);
    return each;
}

struct course guide_choose(struct guide *guide) {
    uint64_t place = guide->chosen++;
    while (guide->learnt < runs_to_learn_before(place)) learn_from_next_run(guide);
    uint64_t fresh_share =
        LAST_FRESH_SHARE + (uint64_t)(FIRST_FRESH_SHARE - LAST_FRESH_SHARE) * HALF_WAY_RUNS / (HALF_WAY_RUNS + place);
    struct behaviour *origin = random_percent(&guide->random, (unsigned)fresh_share) ? NULL : pick_behaviour(guide);
    struct course course = origin ? origin->course : (struct course){.seed = settings_seed(guide->settings, place)};
    if (origin) {
        origin->branches++;
        origin->time_ms += AGEING_MS;
    }
    if (origin || place >= OPENING_RUNS)
        course.branches.each[course.branches.count++] =
            (struct branch){origin ? origin->moment : 0, (uint32_t)random_next(&guide->random)};
    return guide->pending[pending_index(place)].course = course;
}

struct novelty guide_finish(struct guide *guide, uint64_t runs) {
    while (guide->learnt < runs && guide->pending[pending_index(guide->learnt)].is_done) learn_from_next_run(guide);
    struct novelty novelty = {HASH_COUNT(guide->behaviours), guide->last_novel_run};
    struct behaviour *each = guide->behaviours;
    HASH_CLEAR(hh, guide->behaviours);
    for (struct behaviour *next; each; each = next) {
        next = each->hh.next;
        free(each);
    }
    for (size_t i = 0; i < COUNT(guide->pending); i++) free(guide->pending[i].moments);
    free(guide);
    return novelty;
}
