/* Turns the trap of rdtsc on and off. */
#include "sim/runtime/time_stamps.h"

#include <sys/prctl.h>

#include "sim/runtime/addresses.h"
#include "sim/runtime/disk.h"
#include "sim/runtime/modules.h"
#include "sim/runtime/sanitizers.h"

static volatile bool is_trapped;

static void set_trap(bool traps) {
    is_trapped = traps;
    OUTSIDE_THE_RUN(prctl(PR_SET_TSC, traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE));
}

/* A debugger or valgrind would see the signal first, and a sanitizer's symbolizer would inherit the trap. */
void time_stamps_trap(void) {
    if (is_trapped || fibers_are_real_threads() || __sanitizer_set_report_path) return;
    if (module_named(VALGRIND_MODULE).path == NULL) set_trap(true);
}

bool time_stamps_lift_trap(void) {
    bool was_trapped = is_trapped;
    if (was_trapped) set_trap(false);
    return was_trapped;
}
