/* pthread_cancel, and what pthread_cleanup_push and pthread_cleanup_pop expand to. */
#include "sim/libc/interpose.h"
#include "sim/runtime/cancellation.h"

/* The spare word of a jump target that holds the type of cancellation to go back to. */
enum { WAS_ASYNCHRONOUS = 2 };

static void act_if_asynchronous(void) {
    if (current_thread->cancellation.is_asynchronous) thread_test_cancel();
}

INTERPOSER int pthread_cancel(pthread_t id) {
    OUTSIDE_A_RUN_CALL(pthread_cancel, id);
    struct thread *thread = thread_by_id(id);
    if (thread == NULL) return ESRCH;
    thread_cancel(thread);
    scheduling_point(POINT_SIGNAL);
    return 0;
}

INTERPOSER void pthread_testcancel(void) {
    if (current_thread) {
        scheduling_point(POINT_YIELD); /* a loop may call nothing else */
        thread_test_cancel();
    } else {
        REAL(pthread_testcancel)();
    }
}

static int choose(bool *flag, int choice, int *earlier, int off, int on) {
    if (choice != off && choice != on) return EINVAL;
    if (earlier) *earlier = *flag ? on : off;
    *flag = choice == on;
    act_if_asynchronous();
    return 0;
}

INTERPOSER int pthread_setcancelstate(int state, int *earlier) {
    OUTSIDE_A_RUN_CALL(pthread_setcancelstate, state, earlier);
    return choose(&current_thread->cancellation.is_disabled, state, earlier, PTHREAD_CANCEL_ENABLE,
                  PTHREAD_CANCEL_DISABLE);
}

INTERPOSER int pthread_setcanceltype(int type, int *earlier) {
    OUTSIDE_A_RUN_CALL(pthread_setcanceltype, type, earlier);
    return choose(&current_thread->cancellation.is_asynchronous, type, earlier, PTHREAD_CANCEL_DEFERRED,
                  PTHREAD_CANCEL_ASYNCHRONOUS);
}

INTERPOSER void __pthread_register_cancel(__pthread_unwind_buf_t *target) {
    if (current_thread)
        clean_up_push(target, __builtin_dwarf_cfa());
    else
        REAL(__pthread_register_cancel)(target);
}

INTERPOSER void __pthread_unregister_cancel(__pthread_unwind_buf_t *target) {
    if (current_thread)
        clean_up_pop(target);
    else
        REAL(__pthread_unregister_cancel)(target);
}

INTERPOSER void __pthread_register_cancel_defer(__pthread_unwind_buf_t *target) {
    if (current_thread) {
        target->__pad[WAS_ASYNCHRONOUS] = current_thread->cancellation.is_asynchronous ? target : NULL;
        current_thread->cancellation.is_asynchronous = false;
        clean_up_push(target, __builtin_dwarf_cfa());
    } else {
        REAL(__pthread_register_cancel_defer)(target);
    }
}

INTERPOSER void __pthread_unregister_cancel_restore(__pthread_unwind_buf_t *target) {
    if (current_thread) {
        clean_up_pop(target);
        current_thread->cancellation.is_asynchronous = target->__pad[WAS_ASYNCHRONOUS] != NULL;
        act_if_asynchronous();
    } else {
        REAL(__pthread_unregister_cancel_restore)(target);
    }
}

INTERPOSER void __pthread_unwind_next(__pthread_unwind_buf_t *target) {
    if (current_thread) thread_continue_unwinding();
    REAL(__pthread_unwind_next)(target);
    abort();
}
