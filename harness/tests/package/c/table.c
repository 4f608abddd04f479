/* A user's table of scenarios, whose variants hold what CMake and globs trip over. Each argument adds a row. */
#include <stdlib.h>

#include <zksim.h>

static void row(void) {
    zksim_cluster_start(NULL);
    zksim_check(zksim_arg() == NULL, "this row is flawed");
}

static int sweep(const char *variant, void *flaw) {
    return zksim_run("row", row, &(zksim_options){.variant = variant, .arg = flaw}).failed;
}

int main(int count, char **arguments) {
    int failed = sweep("2 servers; \"slow\" [a=b ${c} \\ #", getenv("FLAWED"));
    failed |= sweep("last]", NULL);
    for (int i = 1; i < count; i++) failed |= sweep(arguments[i], NULL);
    return failed;
}
