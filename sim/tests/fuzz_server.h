/* Plays any bytes to an ensemble as the doings of three clients, and aborts if a fourth comes to harm. */
#ifndef SIM_TESTS_FUZZ_SERVER_H
#define SIM_TESTS_FUZZ_SERVER_H

#include <stddef.h>
#include <stdint.h>

/* The input is steps: a byte that picks a client and a deed, a byte for a length, and that many bytes. */
enum deed { RAW_BYTES, REQUEST, NEW_SESSION, NEW_CONNECTION, PASS_TIME, DEED_COUNT };
enum { FUZZED_CLIENTS = 3 };

/* Replies that were no error, over all inputs so far. */
extern uint64_t fuzz_successes;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
