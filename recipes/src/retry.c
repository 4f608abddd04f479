/* The retry policies. */
#include "retry.h"

#include <sys/random.h>

enum { DEFAULT_RETRIES = 3, DEFAULT_SLEEP_MS = 1000, DEFAULT_ELAPSED_MS = 60000, MAX_DOUBLINGS = 30 };

bool zkrec__retry_is_valid(const zkrec_retry *policy) {
    return (unsigned)policy->kind <= ZKREC_RETRY_NEVER && policy->max_retries >= 0 && policy->sleep_ms >= 0 &&
           policy->max_sleep_ms >= 0 && policy->max_elapsed_ms >= 0;
}

static bool has_retry_left(const zkrec_retry *policy, int64_t retries, int64_t elapsed_ms) {
    switch (policy->kind) {
    case ZKREC_RETRY_EXPONENTIAL:
    case ZKREC_RETRY_N_TIMES: return retries < (policy->max_retries ? policy->max_retries : DEFAULT_RETRIES);
    case ZKREC_RETRY_UNTIL_ELAPSED:
        return elapsed_ms < (policy->max_elapsed_ms ? policy->max_elapsed_ms : DEFAULT_ELAPSED_MS);
    default: return policy->kind == ZKREC_RETRY_FOREVER;
    }
}

/* ExponentialBackoffRetry's factor. Without random bytes it is the largest, so that clients still back off. */
static int64_t jitter(int64_t retries) {
    uint32_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random) random = UINT32_MAX;
    int64_t factor = random % (INT64_C(1) << (retries < MAX_DOUBLINGS ? retries + 1 : MAX_DOUBLINGS));
    return factor > 1 ? factor : 1;
}

bool zkrec_retry_allows(const zkrec_retry *policy, int64_t retries, int64_t elapsed_ms, int64_t *sleep_ms) {
    if (!policy || !zkrec__retry_is_valid(policy) || retries < 0) return false;
    if (!has_retry_left(policy, retries, elapsed_ms)) return false;

    int64_t base_ms = policy->sleep_ms ? policy->sleep_ms : DEFAULT_SLEEP_MS;
    int64_t limit_ms = policy->max_sleep_ms ? policy->max_sleep_ms : INT64_MAX;
    int64_t factor = policy->kind == ZKREC_RETRY_EXPONENTIAL ? jitter(retries) : 1;
    if (sleep_ms) *sleep_ms = base_ms > limit_ms / factor ? limit_ms : base_ms * factor;
    return true;
}
