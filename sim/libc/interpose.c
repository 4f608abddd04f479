/* Finds the definitions that the interposers hide. */
#include "sim/libc/interpose.h"

#include <dlfcn.h>

void *find_next_definition(const char *name) {
    struct thread *thread = current_thread;
    current_thread = NULL;
    void *definition = dlsym(RTLD_NEXT, name);
    current_thread = thread;
    if (definition) return definition;
    fprintf(stderr, "zksim: no library defines %s; a program that uses zksim must be linked dynamically\n", name);
    abort();
}
