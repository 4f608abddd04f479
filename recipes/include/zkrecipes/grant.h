/* What the holder of a mutex, of permits or of a selector's leadership has in hand.
 *
 * A grant is sure, in doubt or lost:
 *
 *   ZKREC_OK               Sure: nobody else can have been given it, unless this process was frozen.
 *   ZKREC_CONNECTION_LOSS  In doubt: stop using it. It is sure again if the session turns out to have lasted.
 *   anything else          Lost for good: ZKREC_SESSION_LOST, ZKREC_NO_NODE (its node was deleted),
 *                          ZKREC_CLOSED (its client), ...
 *
 * It belongs to the recipe that gave it. Any thread may use it until it is released, and even a lost one
 * has to be released.
 */
#ifndef ZKRECIPES_GRANT_H
#define ZKRECIPES_GRANT_H

#include <zkrecipes/client.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct zkrec_grant zkrec_grant;

/* Never held up by a listener or the network. */
zkrec_status zkrec_grant_check(zkrec_grant *grant);

/* Waits for `ms`, which may be ZKREC_FOREVER, and returns ZKREC_OK. As soon as the grant is not sure it
 * returns why instead. */
zkrec_status zkrec_grant_sleep(zkrec_grant *grant, int64_t ms);

/* The fencing token of a mutex or a leadership: higher than that of any holder before, even if the path was
 * deleted in between. Send it with what you write, to a store that refuses a lower one than it has seen. The
 * tokens of permits are distinct, but fence nothing, since several are good at once. 0 for NULL. */
int64_t zkrec_grant_token(zkrec_grant *grant);

/* Hears the grant's status whenever it differs from what it heard last, at once if the grant is not sure.
 * The release removes it, and waits for it unless it is the caller. */
typedef void zkrec_grant_listener(void *context, zkrec_status status);

zkrec_status zkrec_grant_add_listener(zkrec_grant *grant, zkrec_grant_listener *listener, void *context);

#ifdef __cplusplus
}
#endif

#endif
