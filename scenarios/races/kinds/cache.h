/* A sound cache of a directory's items, made of steps that an exhibit can replace. */
#ifndef SCENARIOS_RACES_CACHE_H
#define SCENARIOS_RACES_CACHE_H

#include "kit/exhibit.h"

#define DIRECTORY "/services"
enum { ITEMS = 2 };

struct cache {
    struct session session;
    struct item {
        struct text data; /* empty if there is no such item */
        struct Stat stat;
    } items[ITEMS];
    bool is_stale, has_reader;
};

/* What a step leaves out is done soundly. */
struct cache_design {
    void (*start)(struct cache *self);
    bool (*calls_for_a_refresh)(const struct cache *self, struct news news);
    bool (*has_changed)(const struct Stat *known, const struct Stat *found);
    enum next (*await_directory)(struct cache *self);
};

/* Reads and watches the directory and its items. */
enum next refresh(struct cache *self);

/* Starts the process "a", which keeps the cache. */
void start_cache(void);
void expect_convergence(void);

/* A client of the calling process. It makes the directory, as a container, if it is missing. */
struct session *open_publisher(void);
void publish(struct session *publisher, int item, const char *data);
void withdraw(struct session *publisher, int item);

#endif
