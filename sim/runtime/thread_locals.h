/* Copies of the program's thread-local variables, one for each fiber. */
#ifndef SIM_RUNTIME_THREAD_LOCALS_H
#define SIM_RUNTIME_THREAD_LOCALS_H

#include <stddef.h>

/* Finds the calling thread's blocks, and returns the size of a copy. */
size_t thread_locals_find(void);
/* As a new thread has them. */
void thread_locals_initialise(char *copy);
void thread_locals_save(char *copy);
void thread_locals_load(const char *copy);

#endif
