/* Starts, forks and kills the real processes of guests, and hands them the turn. */
#include "sim/guest/pool.h"

#include <asm/hwcap2.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "sim/guest/kernel.h"
#include "sim/guest/programs.h"
#include "sim/runtime/time_stamps.h"

enum { LEAST_OWN_DESCRIPTOR = 600 };
/* Apart from what the kernel hands out, so that a run's other addresses do not depend on it. */
#define POOL_ADDRESS UINT64_C(0x6A0000000000)

struct pool *pool;
static struct { int pid, descriptor; } owner;
static int opened_by, own_core;

int out_of_the_way(long descriptor) {
    long number = KERNEL(fcntl, descriptor, F_DUPFD_CLOEXEC, LEAST_OWN_DESCRIPTOR);
    if (number >= 0) KERNEL(close, descriptor);
    return (int)(number >= 0 ? number : descriptor);
}

int memory_file_open(struct bytes contents) {
    int number = out_of_the_way(KERNEL(memfd_create, "zksim", MFD_CLOEXEC));
    if (contents.size > 0) KERNEL(pwrite64, number, contents.data, contents.size);
    return number;
}

static void unmap(void) {
    if (pool) KERNEL(munmap, pool, sizeof *pool);
    pool = NULL;
}

static bool map(void) {
    long at = pool ? (long)pool
                   : KERNEL(mmap, POOL_ADDRESS, sizeof *pool, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                            owner.descriptor);
    pool = at < 0 ? NULL : pointer_to((address)at);
    return pool != NULL;
}

void programs_prepare(void) {
    int pid = (int)KERNEL(getpid, 0);
    if (owner.pid == pid) return;
    if (owner.pid != 0) KERNEL(close, owner.descriptor); /* another owner's, by way of a fork */
    unmap();
    owner.pid = pid;
    owner.descriptor = memory_file_open((struct bytes){0});
    opened_by = 0;
}

/* ---- Turns ---- */

static bool is_alive(unsigned slot) {
    uint32_t id = __atomic_load_n(&pool->channel.slots[slot], __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
    return id != 0 && id == (uint32_t)pool->processes[slot].pid;
}

/* False if it dies instead. */
static bool await_answer(unsigned slot) {
    uint32_t *word = &pool->channel.slots[slot], id = (uint32_t)pool->processes[slot].pid;
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == (id | FUTEX_WAITERS))
        KERNEL(futex, word, FUTEX_WAIT, id | FUTEX_WAITERS);
    return is_alive(slot);
}

static bool take_turns(unsigned slot, struct bytes orders) {
    INVARIANT(orders.size <= MESSAGE_SIZE);
    memcpy(pool->channel.orders, orders.data, pool->channel.orders_size = orders.size);
    uint32_t *word = &pool->channel.slots[slot], id = (uint32_t)pool->processes[slot].pid;
    if (!__atomic_compare_exchange_n(word, &id, id | FUTEX_WAITERS, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        return false;
    KERNEL(futex, word, FUTEX_WAKE, INT_MAX);
    return await_answer(slot);
}

/* Waking a process on another core costs several times as much. */
static void keep_to_own_core(int pid) {
    cpu_set_t cores = {0};
    CPU_SET((size_t)own_core, &cores);
    KERNEL(sched_setaffinity, pid, sizeof cores, &cores);
}

const struct answer *pool_exchange(unsigned slot, struct bytes orders) {
    const char *name = current_thread->process->node->name;
    time_stamps_trap();
    if (!take_turns(slot, orders))
        runtime_fail(
            "the real process of %s has died: the machine killed it, or it wrote over zksim's part of its memory",
            name);
    const struct answer *answer = &pool->channel.answer;
    if (answer->size > MESSAGE_SIZE || answer->piece_count > MOST_PIECES)
        runtime_fail("%s has written over zksim's part of its memory", name);
    return answer;
}

unsigned pool_fork(unsigned slot) {
    unsigned child = pool->last_slot;
    for (unsigned tries = 0; child == FIRST_STUB || pool->processes[child].pid != 0; child = (child + 1) % MOST_SLOTS)
        if (++tries > MOST_SLOTS)
            runtime_fail("the programs of this run have more than %d processes at once", MOST_SLOTS - MOST_IMAGES);
    pool->last_slot = (child + 1) % MOST_SLOTS;
    struct real_process *parent = &pool->processes[slot];
    if (parent->core != own_core) keep_to_own_core(parent->pid);
    parent->core = own_core;
    struct order order = {ORDER_FORK, NO_THREAD, .words = {child, slot == FIRST_STUB ? 0 : CLONE_PARENT}};
    long pid = pool_exchange(slot, (struct bytes){(char *)&order, sizeof order})->result;
    if (pid <= 0) runtime_fail("the machine has no room for another process: %s", strerror((int)-pid));
    pool->processes[child] = (struct real_process){(int)pid, own_core, false};
    return child;
}

void pool_kill(unsigned slot) {
    /* The id of a dead one may be another's by now, but for the first stub's, which the owner has yet to wait for. */
    int pid = pool->processes[slot].pid;
    bool may_live = pid != 0 && (pool->channel.slots[slot] & ~(uint32_t)FUTEX_WAITERS) != FUTEX_OWNER_DIED;
    if (is_alive(slot) || (may_live && slot == FIRST_STUB))
        KERNEL(kill, pid, SIGKILL);
    else
        pool->has_strays |= may_live;
    pool->processes[slot] = (struct real_process){0};
    pool->channel.slots[slot] = 0;
}

void pool_drop_log(const struct image *image) {
    KERNEL(madvise, pool->logs[image - pool->images], MOST_LOG_SIZE, MADV_REMOVE);
}

/* ---- The first stub ---- */

int __clone(int (*function)(void *arg), void *stack, int flags, void *arg, ...);

/* It shares the caller's memory until the exec. The stub's own descriptors come first in the list. */
__attribute__((no_sanitize("address", "undefined"))) static int become_the_stub(void *list) {
    int *descriptors = list;
    static char name[] = "zksim-guest";
    uint32_t id = (uint32_t)KERNEL(getpid, 0);
    for (int i = 0; i < STUB_DESCRIPTOR_COUNT; i++) KERNEL(dup2, descriptors[i], i);
    pool->processes[FIRST_STUB] = (struct real_process){(int)id, own_core, false};
    pool->channel.slots[FIRST_STUB] = id | FUTEX_WAITERS;
    KERNEL(execveat, descriptors[STUB_DESCRIPTOR_COUNT], "", ((char *[]){name, NULL}), NULL, AT_EMPTY_PATH);
    pool->channel.slots[FIRST_STUB] = 0;
    return 1;
}

static const char *start_first_stub(void) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)) return "the processor or the kernel lacks FSGSBASE";
    if (KERNEL(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF) != 0)
        return "the kernel lacks syscall user dispatch, which came with Linux 5.11";
    int descriptors[] = {owner.descriptor, memory_file_open(embedded_vdso()), memory_file_open(embedded_preload()),
                         memory_file_open(embedded_stub())};
    _Alignas(16) char stack[4 * PAGE];
    int flags = CLONE_VM | CLONE_VFORK | SIGCHLD | (owner.pid == opened_by ? 0 : CLONE_PARENT);
    int pid = __clone(become_the_stub, stack + sizeof stack, flags, descriptors);
    for (size_t i = 1; i < COUNT(descriptors); i++) KERNEL(close, descriptors[i]);
    return pid > 0 && await_answer(FIRST_STUB)
               ? NULL
               : "the machine refuses to execute a file in memory, or has no room for a process";
}

/* ---- Runs ---- */

/* A run ends without a thought for its processes, and may have crashed. */
static void kill_leftovers(bool images_too) {
    for (unsigned slot = FIRST_STUB + 1; slot < MOST_SLOTS; slot++)
        if (pool->processes[slot].pid != 0 && (images_too || !pool->processes[slot].is_an_image || !is_alive(slot)))
            pool_kill(slot);
    for (struct image *image = pool->images; image < pool->images + MOST_IMAGES; image++)
        if (!pool->processes[image->slot].is_an_image) *image = (struct image){0};
}

const char *pool_open(void) {
    INVARIANT(owner.pid != 0);
    if (opened_by == 0) {
        struct rlimit files; /* each file that a guest writes takes one */
        KERNEL(prlimit64, 0, RLIMIT_NOFILE, NULL, &files);
        KERNEL(prlimit64, 0, RLIMIT_NOFILE, &((struct rlimit){files.rlim_max, files.rlim_max}));
        KERNEL(getcpu, &own_core);
        keep_to_own_core(0);
    }
    opened_by = (int)KERNEL(getpid, 0);
    if (KERNEL(ftruncate, owner.descriptor, sizeof *pool) != 0 || !map())
        return "there is no room for the memory that they share";
    pool->runs++;
    kill_leftovers(false);
    if (is_alive(FIRST_STUB) && !pool->has_strays) return NULL;
    kill_leftovers(true);
    pool_kill(FIRST_STUB);
    pool->has_strays = false;
    return start_first_stub();
}

void programs_release(void) {
    if (owner.pid != KERNEL(getpid, 0)) return;
    if (KERNEL(lseek, owner.descriptor, 0, SEEK_END) > 0 && map()) {
        int first = pool->processes[FIRST_STUB].pid;
        kill_leftovers(true);
        struct order wait_for_all = {ORDER_CALL, NO_THREAD, .words = {SYS_wait4, -1}};
        if (!pool->has_strays) take_turns(FIRST_STUB, (struct bytes){(char *)&wait_for_all, sizeof wait_for_all});
        pool_kill(FIRST_STUB);
        while (first > 0 && KERNEL(wait4, first) == -EINTR) {
        }
    }
    unmap();
    KERNEL(close, owner.descriptor);
    owner.pid = 0;
}
