/* What the sanitizers and gcov offer. Each is NULL unless the user's program was built with its tool. */
#ifndef SIM_RUNTIME_SANITIZERS_H
#define SIM_RUNTIME_SANITIZERS_H

#include <stddef.h>

#define IF_LINKED __attribute__((weak, visibility("default")))

IF_LINKED void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
IF_LINKED void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_size);
IF_LINKED void __asan_unpoison_memory_region(const volatile void *start, size_t size);
IF_LINKED const char *__asan_get_report_description(void);
IF_LINKED void __lsan_register_root_region(const void *start, size_t size);
IF_LINKED void __lsan_unregister_root_region(const void *start, size_t size);
IF_LINKED int __lsan_do_recoverable_leak_check(void);
extern IF_LINKED char __gcov_master;

#endif
