/* A pool of permits, whose code is the exhibit's. */
#ifndef SCENARIOS_RACES_POOL_H
#define SCENARIOS_RACES_POOL_H

#include "kit/exhibit.h"

#define POOL "/pool" /* its data is the number of permits, to begin with */
enum { PERMITS = 2 };

/* `permit` is below PERMITS, for code that tells them apart. */
struct pool_design {
    bool (*try_to_take)(struct session *session, int permit);
    void (*give_back)(struct session *session, int permit);
};

void create_pool(void);
/* Starts a process that takes all permits, and returns once it has them. */
void expect_all_permits_for(const char *process);

#endif
