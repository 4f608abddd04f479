/* Saves gcov's counts at the end of a run. exit() would, but it also runs the program's destructors, on objects whose
 * threads and descriptors have gone with the simulation. */
#include <stdlib.h>
#include <unistd.h>

#include "sim/runtime/sanitizers.h"

/* gcc links __gcov_dump only into a program that calls it, so its walk over the modules is repeated here. These are
 * the beginnings of gcov_root and gcov_master in its libgcov.h. */
struct module {
    void *files;
    unsigned flags;
    struct module *next;
};

extern IF_LINKED struct {
    unsigned version;
    struct module *modules;
} __gcov_master;

IF_LINKED void __gcov_dump_one(struct module *module);
IF_LINKED void __gcov_dump(void);

void exit_with_coverage(void) {
    if (__gcov_dump) {
        __gcov_dump();
    } else if (__gcov_dump_one) {
        for (struct module *module = __gcov_master.modules; module; module = module->next) __gcov_dump_one(module);
    } else if (&__gcov_master) {
        exit(0); /* only a shared library counts, and it keeps the call to itself */
    }
    _exit(0);
}
