/* The call that gives a scenario a folder for state on disk. */
#include "sim/runtime/disk.h"

#include "harness/api/api.h"

const char *zksim_dir(void) {
    enter(__func__);
    disk_open();
    return DISK_PATH;
}
