/* cmocka, and one more assertion. */
#ifndef HARNESS_TESTS_ASSERTIONS_H
#define HARNESS_TESTS_ASSERTIONS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, words) \
    do { \
        if (strstr(text, words) == NULL) fail_msg("no \"%s\" in:\n%s", words, text); \
    } while (0)

#endif
