/* The simulated machine's cores, and scheduling by process id. The real calls would tell one machine from another, or
 * act on a real process that happens to have a simulated one's id. */
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sim/libc/interpose.h"
#include "sim/libc/thread_settings.h"

enum { LEAST_NICENESS = -20, MOST_NICENESS = 19 };

INTERPOSER int get_nprocs(void) {
    OUTSIDE_A_RUN_CALL(get_nprocs, );
    return CORE_COUNT;
}

INTERPOSER int get_nprocs_conf(void) {
    OUTSIDE_A_RUN_CALL(get_nprocs_conf, );
    return CORE_COUNT;
}

/* Sanitizers and allocators call this while they start, when looking a symbol up is not yet safe. */
long __sysconf(int name) __attribute__((visibility("default"))); // NOLINT(readability-redundant-declaration)
INTERPOSER long sysconf(int name) {
    bool counts_cores = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts_cores && current_thread ? CORE_COUNT : __sysconf(name);
}

INTERPOSER int sched_getcpu(void) {
    OUTSIDE_A_RUN_CALL(sched_getcpu, );
    return __builtin_ctz(thread_settings(current_thread)->cores);
}

INTERPOSER int getcpu(unsigned *core, unsigned *node) {
    OUTSIDE_A_RUN_CALL(getcpu, core, node);
    if (core) *core = (unsigned)sched_getcpu();
    if (node) *node = 0;
    return 0;
}

/* The start of a call that has a parameter `id`. */
#define FIND_THREAD(name, ...) \
    OUTSIDE_A_RUN_CALL(name, __VA_ARGS__); \
    struct thread *thread = thread_by_kernel_id((pid_t)id); \
    if (thread == NULL) return with_errno(-ESRCH)

INTERPOSER int sched_getaffinity(pid_t id, size_t size, cpu_set_t *set) {
    FIND_THREAD(sched_getaffinity, id, size, set);
    return with_errno(-pthread_getaffinity_np(thread->id, size, set));
}

INTERPOSER int sched_setaffinity(pid_t id, size_t size, const cpu_set_t *set) {
    FIND_THREAD(sched_setaffinity, id, size, set);
    return with_errno(-pthread_setaffinity_np(thread->id, size, set));
}

INTERPOSER int sched_getscheduler(pid_t id) {
    FIND_THREAD(sched_getscheduler, id);
    return thread_settings(thread)->policy;
}

INTERPOSER int sched_setscheduler(pid_t id, int policy, const struct sched_param *parameters) {
    FIND_THREAD(sched_setscheduler, id, policy, parameters);
    return with_errno(-pthread_setschedparam(thread->id, policy, parameters));
}

INTERPOSER int sched_getparam(pid_t id, struct sched_param *parameters) {
    FIND_THREAD(sched_getparam, id, parameters);
    parameters->sched_priority = thread_settings(thread)->priority;
    return 0;
}

INTERPOSER int sched_setparam(pid_t id, const struct sched_param *parameters) {
    FIND_THREAD(sched_setparam, id, parameters);
    return with_errno(-pthread_setschedprio(thread->id, parameters->sched_priority));
}

INTERPOSER int getpriority(__priority_which_t which, id_t id) {
    FIND_THREAD(getpriority, which, id);
    return thread_settings(thread)->niceness;
}

INTERPOSER int setpriority(__priority_which_t which, id_t id, int niceness) {
    FIND_THREAD(setpriority, which, id, niceness);
    thread_settings(thread)->niceness = niceness < LEAST_NICENESS  ? LEAST_NICENESS
                                        : niceness > MOST_NICENESS ? MOST_NICENESS
                                                                   : niceness;
    return 0;
}

INTERPOSER int nice(int change) {
    OUTSIDE_A_RUN_CALL(nice, change);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + change);
    return getpriority(PRIO_PROCESS, 0);
}
