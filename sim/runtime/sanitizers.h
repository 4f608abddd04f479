/* Works with the sanitizers and gcov. What they define is NULL unless the user's program was built with the tool. */
#ifndef SIM_RUNTIME_SANITIZERS_H
#define SIM_RUNTIME_SANITIZERS_H

#include <stdbool.h>
#include <stddef.h>

#define IF_LINKED __attribute__((weak, visibility("default")))

IF_LINKED void __sanitizer_set_report_path(const char *path); /* every sanitizer has this one */
IF_LINKED void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
IF_LINKED void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_size);
IF_LINKED void __asan_unpoison_memory_region(const volatile void *start, size_t size);
IF_LINKED void __asan_handle_no_return(void);
IF_LINKED void __lsan_register_root_region(const void *start, size_t size);
IF_LINKED void __lsan_unregister_root_region(const void *start, size_t size);
IF_LINKED int __lsan_do_recoverable_leak_check(void);

/* Whether the leak check passes over what this thread allocates from now on. Returns what held before. */
bool sanitizers_ignore_allocations(bool ignore);
/* ASan may keep variables on a fake stack. This has the leak check read the frames there that `stack` points to. */
void sanitizers_show_fake_frames(void *fake_stack, const void *stack, size_t size);
/* Whether a call comes from a sanitizer itself. It uses its pipes through raw system calls, so they must be real. */
bool sanitizers_are_calling(const void *return_address);

#endif
