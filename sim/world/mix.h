/* What chaos draws from. Each seed has a mix of its own, with some kinds of fault off and others dense,
 * because a uniform draw finds little. */
#ifndef SIM_WORLD_MIX_H
#define SIM_WORLD_MIX_H

#include "sim/world/chaos.h"

enum { MOST_KINDS = 56, MOST_OPS = 32, MOST_FAULTS_IN_A_CASCADE = 64 };

/* Of a fault, against its victim's session timeout. */
enum length { INSTANT, SHORT, AROUND_TWO_THIRDS, AROUND_THE_TIMEOUT, PAST_EXPIRY, LONG, LENGTH_COUNT };

/* Only a branch of a guided search is not ordinary. */
enum manner {
    ORDINARY,
    CASCADE,
    /* Every read that sets a watch is overtaken, and nothing else happens. Losing a race once is common, but a livelock
     * needs it lost every time. Faults that cost a retry each would take sound code over its budget. */
    RACING,
};

/* Operations are numbered as zk_op_at does. */
struct mix {
    struct world *world;
    struct random random;

    unsigned classes;
    unsigned weights[MOST_KINDS];
    unsigned lengths;          /* a bit for each that is on */
    unsigned mean_gap_eighths; /* of a session timeout, between timed faults */
    uint64_t faults_left;
    bool only_reorders, targets_grants, loses_retries;

    struct sampler {
        unsigned odds;   /* against a fault at one message */
        uint64_t recent; /* how many there have been lately */
        int64_t halved_us;
    } samplers[MOST_OPS], disk_sampler;
    uint32_t granting_ops[MOST_OPS]; /* a bit for each operation whose reply has led to a hold, by the one before it */
    struct loss {
        const struct kind *kind;
        const struct node *process;
        unsigned op_index;
    } last_loss;
    enum manner manner;
    unsigned favoured_class;
    const struct node *first_victim; /* of a cascade, until its next message has been hit */

    /* Of the fault that was drawn last, which borrows them until the next draw. */
    struct buffer nodes, others;
    struct command then;
};

/* ---- mix.c ---- */

/* False if none of these classes has a node to hit. */
bool mix_choose(struct mix *mix, unsigned classes);
void mix_free(struct mix *mix);
/* The node's, or if it is NULL or has had none, any other's. */
int64_t mix_session_timeout_us(const struct mix *mix, const struct node *node);
/* Until the next timed fault. */
int64_t mix_pause_us(struct mix *mix);
/* By weight, of those that fit the message, or with NULL of those that come at a time. NULL if all are off. */
const struct kind *mix_pick_kind(struct mix *mix, const struct zk_request *request);
/* Like the draws below, false for no fault this time. */
bool mix_draw_timed(struct mix *mix, struct command *fault);

/* ---- branch.c ---- */

void branch_choose_manner(struct mix *mix);
/* While chaos is under way: chooses a new mix, and returns the pause until its first timed fault. */
int64_t branch_begin(struct mix *mix, unsigned classes, const struct node *process, bool is_at_a_message);

/* ---- cascade.c ---- */

/* Adapts a mix that has just been chosen. */
void cascade_choose(struct mix *mix);
int64_t cascade_pause_us(struct mix *mix);
/* After a fault at a message: whether the next timed fault is to come soon, and then after what pause. */
bool cascade_draw_sequel(struct mix *mix, int64_t *pause_us);
/* These two give NULL for no fault this time. */
const struct kind *cascade_pick_timed(struct mix *mix);
const struct kind *cascade_pick_hit(struct mix *mix, const struct node *process, const struct zk_request *request);

/* ---- aim.c ---- */

void aim_choose_odds(struct mix *mix);
/* The process has just taken a share of a resource. */
void aim_note_hold(struct mix *mix, const struct node *process);
/* Fills in what a trigger does; the caller says which request it waits for. */
bool aim_draw_at_message(struct mix *mix, const struct stream *stream, const struct zk_request *request,
                         struct command *fault);
/* Whether to hit the change that the process is about to make on disk, and then with what. */
bool aim_samples_disk(struct mix *mix, const struct node *process);
bool aim_draw_at_disk(struct mix *mix, struct node *process, struct command *fault);

#endif
