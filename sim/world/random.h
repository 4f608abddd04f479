/* Named streams of random numbers (SplitMix64), so that a draw from one never shifts another. */
#ifndef SIM_WORLD_RANDOM_H
#define SIM_WORLD_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/base/memory.h"

struct random {
    uint64_t state;
};

static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
    return scramble(hash + 0x9E3779B97F4A7C15U + number);
}

static inline uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    uint64_t word = 0;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_number(hash, word);
    }
    for (word = size; size > 0; size--) word = word << 8 | (unsigned char)*bytes++;
    return hash_number(hash, word);
}

static inline struct random random_stream(uint64_t seed, const char *name, uint64_t life) {
    return (struct random){hash_number(hash_bytes(scramble(seed), name, strlen(name)), life)};
}

static inline uint64_t random_next(struct random *random) { return scramble(random->state += 0x9E3779B97F4A7C15U); }

/* `bound` is above 0. */
static inline uint64_t random_below(struct random *random, uint64_t bound) { return random_next(random) % bound; }

/* Both ends included. */
static inline int64_t random_between(struct random *random, int64_t least, int64_t most) {
    return most <= least ? least : least + (int64_t)random_below(random, (uint64_t)(most - least) + 1);
}

static inline bool random_one_in(struct random *random, uint64_t odds) { return random_below(random, odds) == 0; }

static inline bool random_percent(struct random *random, unsigned chance) { return random_below(random, 100) < chance; }

/* As likely in each power of two as in any other. */
static inline int64_t random_at_any_scale(struct random *random, int64_t least, int64_t most) {
    int doublings = 0;
    while (least << (doublings + 1) < most) doublings++;
    int64_t bottom = least << random_between(random, 0, doublings);
    return random_between(random, bottom, 2 * bottom < most ? 2 * bottom : most);
}

#define RANDOM_PICK(random, array) ((array)[random_below(random, COUNT(array))])

#endif
