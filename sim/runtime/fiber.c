/* Fibers, and the pool of their stacks. */
#include "sim/runtime/fiber.h"

#include <errno.h>
#include <sys/mman.h>

#include "sim/runtime/context.h"
#include "sim/runtime/sanitizers.h"
#include "sim/runtime/thread_locals.h"
#include "sim/zookeeper/memory.h"

enum { GUARD_SIZE = 256 * 1024, PREPARED_FIBERS = 12 };

struct fiber {
    struct context context;
    char *stack;
    const char *deepest; /* in use when it last yielded */
    void (*entry)(void);
    void *fake_stack; /* ASan's */
    int saved_errno;
    bool is_a_root;
    struct fiber *next_spare;
    char thread_locals[];
};

static struct {
    struct context context;
    const void *stack;
    size_t stack_size;
    char *thread_locals;
} host;

static size_t thread_locals_size;
static struct fiber *spares, *running;
/* Whose thread-locals are in place. The scheduler uses none, so they stay until another fiber runs. */
static struct fiber *loaded;

static struct fiber *new_fiber(void) {
    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) != 0) return NULL;
    madvise(memory + GUARD_SIZE, STACK_SIZE, MADV_NOHUGEPAGE);
    struct fiber *fiber = allocate(sizeof *fiber + thread_locals_size);
    fiber->stack = memory + GUARD_SIZE;
    return fiber;
}

void fibers_prepare(void) {
    if (host.thread_locals) return;
    thread_locals_size = thread_locals_find();
    host.thread_locals = allocate(thread_locals_size);
    for (int i = 0; i < PREPARED_FIBERS; i++) fiber_destroy(allocated(new_fiber()));
}

void fibers_begin(void) { thread_locals_save(host.thread_locals); }

void fibers_end(void) { thread_locals_load(host.thread_locals); }

static void arrive(struct fiber *fiber) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fiber->fake_stack, &host.stack, &host.stack_size);
    errno = fiber->saved_errno;
}

static void start(void) {
    arrive(running);
    running->entry();
    abort();
}

struct fiber *fiber_create(void (*entry)(void)) {
    struct fiber *fiber = spares ? spares : new_fiber();
    if (fiber == NULL) return NULL;
    spares = fiber->next_spare;
    *fiber = (struct fiber){.stack = fiber->stack, .entry = entry};
    context_make(&fiber->context, fiber->stack, STACK_SIZE, start);
    thread_locals_initialise(fiber->thread_locals);
    return fiber;
}

void fiber_switch_to(struct fiber *fiber) {
    if (loaded != fiber) {
        if (loaded) thread_locals_save(loaded->thread_locals);
        thread_locals_load(fiber->thread_locals);
        loaded = fiber;
    }
    running = fiber;
    void *fake_stack = NULL;
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack, fiber->stack, STACK_SIZE);
    context_switch(&host.context, &fiber->context);
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

void fiber_yield(struct fiber *fiber, bool for_good) {
    fiber->saved_errno = errno;
    fiber->deepest = __builtin_frame_address(0);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(for_good ? NULL : &fiber->fake_stack, host.stack, host.stack_size);
    context_switch(&fiber->context, &host.context);
    arrive(fiber);
}

/* With room for the registers that the switch pushed. */
static const char *used_from(const struct fiber *fiber) { return fiber->deepest - 512; }

static size_t used_size(const struct fiber *fiber) { return (size_t)(fiber->stack + STACK_SIZE - used_from(fiber)); }

void fiber_destroy(struct fiber *fiber) {
    if (loaded == fiber) loaded = NULL;
    if (fiber->is_a_root) __lsan_unregister_root_region(used_from(fiber), used_size(fiber));
    /* Its frames were never unwound, so their red zones would trip the next user of the stack. */
    if (__asan_unpoison_memory_region && fiber->deepest)
        __asan_unpoison_memory_region(used_from(fiber), used_size(fiber));
    fiber->next_spare = spares;
    spares = fiber;
}

bool fiber_overflowed_at(const struct fiber *fiber, const void *address) {
    return (const char *)address >= fiber->stack - GUARD_SIZE && (const char *)address < fiber->stack;
}

void fiber_show_to_leak_check(struct fiber *fiber) {
    fiber->is_a_root = __lsan_register_root_region && fiber->deepest;
    if (fiber->is_a_root) __lsan_register_root_region(used_from(fiber), used_size(fiber));
}
