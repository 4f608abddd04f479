/* The clean-up handlers of C that is compiled without -fexceptions. pthread_cleanup_push sets a jump target in its
 * caller's frame, where the handler is called and the unwinding is then continued. */
#ifndef SIM_RUNTIME_CANCELLATION_H
#define SIM_RUNTIME_CANCELLATION_H

#include <pthread.h>

/* `stack_pointer` is that of the function which pushes it. */
void clean_up_push(__pthread_unwind_buf_t *target, void *stack_pointer);
void clean_up_pop(const __pthread_unwind_buf_t *target);
_Noreturn void thread_continue_unwinding(void);

#endif
