/* The library that is preloaded ahead of libfaketime, or alone at speed 1.
 *
 * libfaketime scales the monotonic clock, sleeps and polls. This owns the wall clocks, since libfaketime can only step
 * them together with the monotonic one and starts them anew in each process, and every wait for a deadline, since
 * most of those never end under libfaketime. */
#ifndef HARNESS_COMMAND_CLOCK_PRELOAD_H
#define HARNESS_COMMAND_CLOCK_PRELOAD_H

#include <dlfcn.h>
#include <stdbool.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

/* A function as `library` has it, looked up once. */
#define FROM(library, name) \
    __extension__({ \
        static void *_Atomic found; \
        if (found == NULL) found = dlsym(library, #name); \
        (__typeof__(&name))found; \
    })
#define NEXT(name) FROM(RTLD_NEXT, name)
#define UNSCALED(name) FROM(behind_faketime(), name)

void *behind_faketime(void);

struct deadline {
    clockid_t clock;
    struct timespec time;
};

/* Turns one on the process's clocks into one on the kernel's. A deadline that libc would refuse stays as it is. */
struct deadline real_deadline(clockid_t clock, const struct timespec *time);
struct timespec real_duration(const struct timespec *duration);

#endif
