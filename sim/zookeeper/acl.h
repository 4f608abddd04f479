/* Access control, with the schemes world, auth, digest and ip.
 *
 * An ACL is kept as it travels: a count, then permissions, scheme and id for each entry. A client's
 * identities are schemes and ids in the same encoding, without a count. Null identities may do anything. */
#ifndef SIM_ZOOKEEPER_ACL_H
#define SIM_ZOOKEEPER_ACL_H

#include "sim/zookeeper/protocol.h"
#include "sim/zookeeper/wire.h"

enum { ZK_MAY_READ = 1, ZK_MAY_WRITE = 2, ZK_MAY_CREATE = 4, ZK_MAY_DELETE = 8, ZK_MAY_ADMINISTER = 16 };

extern const struct bytes ZK_OPEN_ACL, ZK_READABLE_ACL;

/* Checks an ACL that a client sent, drops its duplicates and expands `auth` (PrepRequestProcessor.fixupACL). */
enum zk_error zk_acl_normalise(struct bytes acl, struct bytes identities, struct buffer *normal);
/* Whether it grants any of `permissions`. */
bool zk_acl_allows(struct bytes acl, int32_t permissions, struct bytes identities);
/* As getACL shows it to these identities. */
void zk_acl_write(struct buffer *out, struct bytes acl, struct bytes identities);

/* Every connection starts with the identity of its IPv4 address, in host order. */
void zk_identities_begin(struct buffer *identities, uint32_t address);
enum zk_error zk_identities_add(struct buffer *identities, struct bytes scheme, struct bytes credentials);
/* As whoAmI shows them. */
void zk_identities_write(struct buffer *out, struct bytes identities);

#endif
