/* Futexes, beneath std::future and C++20's waits. */
#ifndef SIM_LIBC_FUTEXES_H
#define SIM_LIBC_FUTEXES_H

#include <stdint.h>
#include <time.h>

/* As futex(2), but it returns a negative errno. */
int futex_call(const uint32_t *word, int operation, uint32_t value, const struct timespec *time, uint32_t bits);

#endif
