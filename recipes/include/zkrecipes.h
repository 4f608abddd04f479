/* Coordination recipes for ZooKeeper, which share their paths with Apache Curator's.
 *
 * These rules hold in all the headers below.
 *
 * Objects. _new makes one, _start sets it to work, _close stops it for good and _free closes it and
 * releases its memory. Any thread may call anything at any time, but _free must be the last call on its
 * object: to stop threads that wait on one, close it, join them, then free it. A client and its recipes
 * may be closed and freed in any order. _close and _free accept NULL.
 *
 * Memory. What you pass in is copied, but for a listener's context. What you get through a pointer is
 * yours: free() a string, and zkrec_strings_free() a list. After a failure there is nothing to free.
 *
 * Options. A zero field means its default, and structs grow only at the end. Times are milliseconds.
 *
 * Listeners. Each client has one thread that calls its listeners and those of its recipes, one at a
 * time, with no lock held. A listener must return soon, because the next call may be the one that tells
 * a leader to stop. It may call anything that is not marked "Waits"; those calls refuse with
 * ZKREC_IN_LISTENER. It must not wait on another client either, which cannot be detected.
 *
 * _close, _free and _remove_listener wait for listeners, so hold no lock that one of them needs. From a
 * listener they return at once. A leader's listeners then still hear not-leader, after that one has returned.
 */
#ifndef ZKRECIPES_H
#define ZKRECIPES_H

#include <zkrecipes/barrier.h>
#include <zkrecipes/cache.h>
#include <zkrecipes/client.h>
#include <zkrecipes/counter.h>
#include <zkrecipes/double_barrier.h>
#include <zkrecipes/grant.h>
#include <zkrecipes/group.h>
#include <zkrecipes/latch.h>
#include <zkrecipes/leader.h>
#include <zkrecipes/mutex.h>
#include <zkrecipes/nodes.h>
#include <zkrecipes/path.h>
#include <zkrecipes/persistent_node.h>
#include <zkrecipes/retry.h>
#include <zkrecipes/rwlock.h>
#include <zkrecipes/selector.h>
#include <zkrecipes/semaphore.h>
#include <zkrecipes/status.h>
#include <zkrecipes/strings.h>
#include <zkrecipes/tree_cache.h>

/* The release that this header belongs to. */
#define ZKREC_VERSION_MAJOR 0
#define ZKREC_VERSION_MINOR 2
#define ZKREC_VERSION_PATCH 0

#endif
