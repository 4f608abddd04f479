/* Switches between stacks. */
#include "sim/runtime/context.h"

#ifdef CONTEXT_BY_HAND

#include <stdint.h>

enum { SAVED_REGISTERS = 6 };

/* Unlike swapcontext it makes no system call for the signal mask, which is most of that call's cost. */
__asm__(".text\n"
        ".globl context_switch\n"
        ".hidden context_switch\n"
        ".type context_switch, @function\n"
        "context_switch:\n"
        "    pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15\n"
        "    movq %rsp, (%rdi)\n"
        "    movq (%rsi), %rsp\n"
        "    popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp\n"
        "    ret\n"
        ".size context_switch, . - context_switch\n");

void context_make(struct context *context, char *stack, size_t size, void (*entry)(void)) {
    uintptr_t *top = (uintptr_t *)(stack + size);
    *--top = 0; /* where `entry` would return to; it ends a backtrace */
    *--top = (uintptr_t)entry;
    for (int i = 0; i < SAVED_REGISTERS; i++) *--top = 0;
    context->stack_pointer = top;
}

#else

void context_make(struct context *context, char *stack, size_t size, void (*entry)(void)) {
    getcontext(&context->saved);
    context->saved.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    context->saved.uc_link = NULL;
    makecontext(&context->saved, entry, 0);
}

void context_switch(struct context *from, struct context *to) { swapcontext(&from->saved, &to->saved); }

#endif
