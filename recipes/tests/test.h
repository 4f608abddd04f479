/* What every unit test of the recipes includes. */
#ifndef RECIPES_TESTS_TEST_H
#define RECIPES_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <zkrecipes.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* By their texts, so that a failure reads well. */
#define assert_status(actual, expected) assert_string_equal(zkrec_status_text(actual), zkrec_status_text(expected))

#endif
