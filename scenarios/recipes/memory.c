/* The library when an allocation fails. This program links a copy of it whose calls of malloc and its kin
 * are renamed to the functions here. */
#include "stage.h"

static int64_t allocations_until_failure, blocks;

static bool must_fail(void) { return allocations_until_failure-- == 0; }

static void *counted(void *block) {
    if (block) blocks++;
    return block;
}

void *scarce_malloc(size_t size) { return must_fail() ? NULL : counted(malloc(size)); }
void *scarce_calloc(size_t count, size_t size) { return must_fail() ? NULL : counted(calloc(count, size)); }
void *scarce_realloc(void *block, size_t size) { return must_fail() ? NULL : realloc(block, size); }
char *scarce_strdup(const char *text) { return must_fail() ? NULL : counted(strdup(text)); }

void scarce_free(void *block) {
    if (block) blocks--;
    free(block);
}

/* Only one allocation of a run fails, so a second try must succeed. */
#define persist(call) \
    do { \
        zkrec_status first_ = (call); \
        if (first_ == ZKREC_NO_MEMORY || first_ == ZKREC_UNKNOWN) first_ = (call); \
        zksim_check(first_ == ZKREC_OK, "%s: %s", #call, zkrec_status_text(first_)); \
    } while (0)

static void ignore(void *context, const zkrec_leadership *leadership) { (void)context, (void)leadership; }

static void hold_an_election(zkrec_client *client) {
    zkrec_latch *latches[2];
    for (int i = 0; i < 2; i++) {
        persist(zkrec_latch_new(client, &(zkrec_latch_options){.path = "/election"}, &latches[i]));
        persist(zkrec_latch_add_listener(latches[i], ignore, NULL));
        persist(zkrec_latch_start(latches[i]));
        must(zkrec_latch_await(latches[0], RECOVERY_MS, NULL));
    }
    zkrec_strings ids;
    persist(zkrec_latch_participants(latches[0], &ids));
    zkrec_strings_free(&ids);
    zkrec_latch_free(latches[0]);
    must(zkrec_latch_await(latches[1], RECOVERY_MS, NULL));
    zkrec_latch_free(latches[1]);
    zksim_eventually(zksim_child_count("/election") <= 0, RECOVERY_MS);
}

static void use_nodes(zkrec_client *client) {
    persist(zkrec_path_ensure(client, "/tree/branch"));
    persist(zkrec_multi(client, &(zkrec_op){.kind = ZKREC_OP_CREATE, .path = "/tree/leaf"}, 1, NULL, NULL));
    persist(zkrec_delete_guaranteed(client, "/tree/leaf", ZKREC_ANY_VERSION));
    persist(zkrec_path_delete_tree(client, "/tree"));
}

enum { MOST_ALLOCATIONS = 200 };

static void no_failed_allocation_stops_or_leaks_anything(void) {
    int64_t spared = allocations_until_failure = (int64_t)zksim_random(MOST_ALLOCATIONS);
    start_ensemble(1);
    zkrec_auth auth = {"digest", "a:b", 3};
    zkrec_client *client;
    persist(zkrec_client_new(&(zkrec_client_options){.hosts = zksim_hosts(), .auth = &auth, .auth_count = 1}, &client));
    must(zkrec_client_start(client));
    hold_an_election(client);
    use_nodes(client);
    zkrec_client_free(client);

    assert_int_equal(blocks, 0);
    assert_in_range(spared - allocations_until_failure, 1, MOST_ALLOCATIONS); /* so that any can be the one */
}

int main(void) {
    const struct CMUnitTest tests[] = {zksim_test(no_failed_allocation_stops_or_leaks_anything, .seeds = 1000)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
