/* A client's options: checked, copied, and with their defaults filled in. */
#include "settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "copy.h"
#include "hosts.h"
#include "retry.h"

enum {
    DEFAULT_SESSION_TIMEOUT_MS = 60000,
    DEFAULT_CONNECTION_TIMEOUT_MS = 15000,
    DEFAULT_MAX_REQUEST_BYTES = 1000000,
    /* libzookeeper doubles timeouts and buffer sizes in an int. */
    MAX_SESSION_TIMEOUT_MS = INT_MAX / 2,
    MAX_REQUEST_BYTES = INT_MAX / 4,
};

static void discard_line(const char *line) { (void)line; }

/* The chroot is ours to apply rather than libzookeeper's, so that a missing one can be created. */
static zkrec_status copy_connect_string(struct settings *settings, const zkrec_client_options *options) {
    if (!options->hosts) return ZKREC_BAD_HOSTS;
    size_t length = strcspn(options->hosts, "/");
    const char *chroot = options->hosts + length;
    settings->hosts = zkrec__copy(options->hosts, length);
    if (!settings->hosts) return ZKREC_NO_MEMORY;
    if (!zkrec__hosts_are_valid(settings->hosts)) return ZKREC_BAD_HOSTS;
    if (*chroot && zkrec_path_validate(chroot) != ZKREC_OK) return ZKREC_BAD_HOSTS;

    zkrec_status status = zkrec_path_join(chroot, options->name_space, &settings->root);
    if (status == ZKREC_OK) status = zkrec_path_validate(settings->root);
    if (status == ZKREC_OK && strcmp(settings->root, "/") == 0) settings->root[0] = '\0';
    return status;
}

static zkrec_status copy_credentials(struct settings *settings, const zkrec_auth *auth, size_t count) {
    if (count == 0) return ZKREC_OK;
    if (!auth) return ZKREC_BAD_ARGUMENT;
    settings->credentials = calloc(count, sizeof *settings->credentials);
    if (!settings->credentials) return ZKREC_NO_MEMORY;
    for (; count > 0; auth++, count--) {
        if (!auth->scheme || (auth->size > 0 && !auth->credential)) return ZKREC_BAD_ARGUMENT;
        if (auth->size > settings->max_request_bytes) return ZKREC_TOO_LARGE;
        struct credential *copy = &settings->credentials[settings->credential_count++];
        *copy = (struct credential){strdup(auth->scheme), zkrec__copy(auth->credential, auth->size), (int)auth->size};
        if (!copy->scheme || !copy->bytes) return ZKREC_NO_MEMORY;
    }
    return ZKREC_OK;
}

static zkrec_status copy_acl(struct settings *settings, const zkrec_acl *acl, size_t count) {
    static const zkrec_acl OPEN = {ZKREC_MAY_ALL, "world", "anyone"};
    if (count == 0) acl = &OPEN, count = 1;
    if (!acl || count > INT32_MAX) return ZKREC_BAD_ACL;
    settings->acl.data = calloc(count, sizeof *settings->acl.data);
    if (!settings->acl.data) return ZKREC_NO_MEMORY;
    for (; count > 0; acl++, count--) {
        if (!acl->scheme || acl->permissions > ZKREC_MAY_ALL) return ZKREC_BAD_ACL;
        struct ACL *copy = &settings->acl.data[settings->acl.count++];
        *copy = (struct ACL){(int32_t)acl->permissions, {strdup(acl->scheme), strdup(acl->id ? acl->id : "")}};
        if (!copy->id.scheme || !copy->id.id) return ZKREC_NO_MEMORY;
    }
    return ZKREC_OK;
}

zkrec_status zkrec__settings_init(struct settings *settings, const zkrec_client_options *options) {
    int64_t session_ms = options->session_timeout_ms, connection_ms = options->connection_timeout_ms;
    if (session_ms < 0 || session_ms > MAX_SESSION_TIMEOUT_MS || connection_ms < 0) return ZKREC_BAD_TIMEOUT;
    if (!zkrec__retry_is_valid(&options->retry)) return ZKREC_BAD_RETRY;
    if (options->max_request_bytes > MAX_REQUEST_BYTES) return ZKREC_BAD_ARGUMENT;
    /* A forgotten count must not leave nodes open to all. */
    if (options->acl && options->acl_count == 0) return ZKREC_BAD_ACL;

    *settings = (struct settings){
        .session_timeout_ms = session_ms ? (int)session_ms : DEFAULT_SESSION_TIMEOUT_MS,
        .connection_timeout_ms = connection_ms ? connection_ms : DEFAULT_CONNECTION_TIMEOUT_MS,
        .retry = options->retry,
        .allow_read_only = options->allow_read_only,
        .max_request_bytes = options->max_request_bytes ? options->max_request_bytes : DEFAULT_MAX_REQUEST_BYTES,
        .log = options->log ? options->log : discard_line,
    };
    zkrec_status status = copy_connect_string(settings, options);
    if (status == ZKREC_OK) status = copy_credentials(settings, options->auth, options->auth_count);
    if (status == ZKREC_OK) status = copy_acl(settings, options->acl, options->acl_count);
    if (status != ZKREC_OK) zkrec__settings_free(settings);
    return status;
}

void zkrec__settings_free(struct settings *settings) {
    for (size_t i = 0; i < settings->credential_count; i++) {
        free(settings->credentials[i].scheme);
        free(settings->credentials[i].bytes);
    }
    for (int32_t i = 0; i < settings->acl.count; i++) {
        free(settings->acl.data[i].id.scheme);
        free(settings->acl.data[i].id.id);
    }
    free(settings->credentials);
    free(settings->acl.data);
    free(settings->root);
    free(settings->hosts);
}
