/* Ends a thread early, by unwinding its stack as glibc does for pthread_cancel and pthread_exit. */
#include "sim/runtime/cancellation.h"

#include <setjmp.h>
#include <unwind.h>

#include "sim/runtime/runtime.h"
#include "sim/runtime/sanitizers.h"

/* What a jump target's spare words hold. */
enum { OUTER_TARGET, STACK_POINTER };

static __thread __pthread_unwind_buf_t *innermost_target;
static __thread struct _Unwind_Exception unwinding;

static bool is_due(const struct cancellation *cancellation) {
    return cancellation->is_requested && !cancellation->is_disabled && !cancellation->is_too_late;
}

bool cancellation_ends(const struct thread *thread, const struct wait *wait) {
    return wait->is_cancellable && is_due(&thread->cancellation);
}

void thread_cancel(struct thread *thread) {
    thread->cancellation.is_requested = true;
    if (thread->state != THREAD_WAITING || !cancellation_ends(thread, &thread->wait)) return;
    thread->cancellation.has_ended_a_wait = true;
    thread_wake(thread);
}

void thread_test_cancel(void) {
    if (is_due(&current_thread->cancellation)) thread_unwind(PTHREAD_CANCELED); // NOLINT(performance-no-int-to-ptr)
}

void clean_up_push(__pthread_unwind_buf_t *target, void *stack_pointer) {
    target->__pad[OUTER_TARGET] = innermost_target;
    target->__pad[STACK_POINTER] = stack_pointer;
    innermost_target = target;
}

void clean_up_pop(const __pthread_unwind_buf_t *target) { innermost_target = target->__pad[OUTER_TARGET]; }

/* The unwinder calls this for each frame, ahead of the frame's own destructors. */
static _Unwind_Reason_Code visit_frame(int version, _Unwind_Action actions, _Unwind_Exception_Class language,
                                       struct _Unwind_Exception *exception, struct _Unwind_Context *frame,
                                       void *unused) {
    (void)version, (void)language, (void)exception, (void)unused;
    bool is_last = actions & _UA_END_OF_STACK;
    __pthread_unwind_buf_t *target = innermost_target;
    if (target && (is_last || _Unwind_GetCFA(frame) >= (uintptr_t)target->__pad[STACK_POINTER])) {
        clean_up_pop(target);
        jmp_buf whole = {0}; /* the target has only its start, without room for a signal mask */
        memcpy(whole, target->__cancel_jmp_buf, sizeof target->__cancel_jmp_buf);
        _longjmp(whole, 1);
    }
    if (is_last) thread_exit(current_thread->result);
    return _URC_NO_REASON;
}

static void on_swallowed(_Unwind_Reason_Code reason, struct _Unwind_Exception *exception) {
    (void)reason, (void)exception;
    runtime_fail("%s was cancelled or called pthread_exit, and a catch (...) did not throw again; glibc aborts at that",
                 thread_name(current_thread).text);
}

void thread_continue_unwinding(void) {
    unwinding = (struct _Unwind_Exception){.exception_cleanup = on_swallowed};
    if (__asan_handle_no_return) __asan_handle_no_return();
    _Unwind_ForcedUnwind(&unwinding, visit_frame, NULL);
    runtime_fail("the stack of %s cannot be unwound", thread_name(current_thread).text);
}

void thread_unwind(void *result) {
    current_thread->cancellation.is_too_late = true;
    current_thread->result = result;
    thread_continue_unwinding();
}
