/* When a call that met a lost connection tries again (Curator's RetryPolicy). */
#ifndef ZKRECIPES_RETRY_H
#define ZKRECIPES_RETRY_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum zkrec_retry_kind {
    ZKREC_RETRY_EXPONENTIAL,   /* max_retries times; retry k sleeps 1 to 2^(k+1) - 1 times sleep_ms, at random */
    ZKREC_RETRY_N_TIMES,       /* max_retries times */
    ZKREC_RETRY_UNTIL_ELAPSED, /* until the call has lasted max_elapsed_ms */
    ZKREC_RETRY_FOREVER,
    ZKREC_RETRY_NEVER,
} zkrec_retry_kind;

typedef struct zkrec_retry {
    zkrec_retry_kind kind;
    int max_retries;        /* default 3 */
    int64_t sleep_ms;       /* before each retry; default 1000 */
    int64_t max_sleep_ms;   /* default no limit */
    int64_t max_elapsed_ms; /* default 60000 */
} zkrec_retry;

/* Whether `policy` allows one more retry after `retries` of them and `elapsed_ms`, and if so how long
 * to sleep first. A policy that is not valid allows none. Clients ask this for you. */
bool zkrec_retry_allows(const zkrec_retry *policy, int64_t retries, int64_t elapsed_ms, int64_t *sleep_ms);

#ifdef __cplusplus
}
#endif

#endif
