/* Scenarios for sanitizers_test.sh: a sound one, and one for each kind of finding, which only some seeds reach. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <zksim.h>
#include <zookeeper/zookeeper.h>

/* Every mistake goes through these, where the compiler cannot see it coming. */
static char *volatile block;
static volatile int largest = INT_MAX;

static void announce(void *unused) {
    (void)unused;
    char *only_on_this_stack[] = {malloc(32)};
    snprintf(only_on_this_stack[0], 32, "/%s", zksim_self());
    zksim_log("%p", (void *)only_on_this_stack);
    zhandle_t *zk = zookeeper_init(zksim_hosts(), NULL, 4000, NULL, NULL, 0);
    zoo_create(zk, only_on_this_stack[0], "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, NULL, 0);
    zksim_sleep(1000000);
    free(only_on_this_stack[0]);
}

static void sound(void) {
    zksim_cluster_start(NULL);
    zksim_spawn("a", announce, NULL);
    zksim_spawn("b", announce, NULL);
    zksim_eventually(zksim_owner("/a") && zksim_owner("/b"), 1000);
    zksim_kill("a");
    zksim_eventually(zksim_owner("/a") == NULL, 7000);
}

static void use_after_free(void) {
    block = malloc(8);
    free(block);
    block[0] = 1; // NOLINT(clang-analyzer-unix.Malloc)
}

static void overrun_the_stack(void) {
    char small[8];
    block = small;
    zksim_sleep(1);
    block[sizeof small] = 1;
    block = NULL;
}

static void leak(void) {
    for (int i = 0; i < 10; i++) block = malloc(77);
}

static void overflow(void) { largest = largest + 1; }

static struct mistake {
    const char *name;
    void (*make)(void);
} mistakes[] = {{"use_after_free", use_after_free},
                {"overrun_the_stack", overrun_the_stack},
                {"leak", leak},
                {"overflow", overflow}};

static void blunder(void *mistake) {
    if (zksim_random(4) == 1)
        ((struct mistake *)mistake)->make();
    else
        puts("the culprit is careful");
}

static void blunders(void) {
    zksim_spawn("culprit", blunder, zksim_arg());
    zksim_join("culprit");
}

int main(void) {
    bool failed = zksim_run("sound", sound, NULL).failed;
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        failed |= zksim_run(mistakes[i].name, blunders, &(zksim_options){.arg = &mistakes[i]}).failed;
    return failed;
}
