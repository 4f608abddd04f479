/* The part of the retry policies that is not public. */
#ifndef ZKREC_RETRY_H
#define ZKREC_RETRY_H

#include <zkrecipes.h>

bool zkrec__retry_is_valid(const zkrec_retry *policy);

#endif
