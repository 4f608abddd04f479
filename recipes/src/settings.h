/* A client's options: checked, copied, and with their defaults filled in. They never change. */
#ifndef ZKREC_SETTINGS_H
#define ZKREC_SETTINGS_H

#include <zkrecipes.h>
#include <zookeeper/zookeeper.h>

struct credential {
    char *scheme, *bytes;
    int size;
};

struct settings {
    char *hosts;
    char *root; /* the chroot and the namespace as one path; empty if there is neither */
    int session_timeout_ms;
    int64_t connection_timeout_ms;
    zkrec_retry retry;
    struct credential *credentials;
    size_t credential_count;
    struct ACL_vector acl;
    bool allow_read_only;
    size_t max_request_bytes;
    log_callback_fn log;
};

/* After a failure there is nothing to free. */
zkrec_status zkrec__settings_init(struct settings *settings, const zkrec_client_options *options);
void zkrec__settings_free(struct settings *settings);

#endif
