/* The scenarios that nightly_test.py sweeps. Each run prints a random number, which tells its seed from others. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/tests/support.h"

static void passes(void) { printf("ran %llx\n", (unsigned long long)zksim_random(UINT64_MAX)); }

static void fails_in_two_ways(void) {
    uint64_t luck = zksim_random(30);
    zksim_check(luck != 0, "<b>&\"]]>\xff\xef\xbf\xbf unlucky");
    zksim_check(luck != 1, "out of luck");
}

static void is_rarely_lucky(void) {
    if (zksim_random(150) == 0) zksim_reached("lucky");
}

static void skips(void) { skip(); }

/* The first time that its luck is bad. */
static void kills_its_worker(void) {
    bool *has_killed = zksim_arg();
    if (zksim_random(30) != 0 || *has_killed) return;
    *has_killed = true;
    int worker = 0;
    FILE *status = fopen("/proc/self/stat", "r");
    assert_int_equal(fscanf(status, "%*d %*s %*c %d", &worker), 1);
    fclose(status);
    really_signal(worker, SIGKILL);
    for (;;) sched_yield();
}

int main(void) {
    bool *flag = mmap(NULL, sizeof *flag, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        zksim_test(passes, .reuse_process = getenv("REUSE") != NULL),
        zksim_test(fails_in_two_ways, .variant = "<a href='x'> & co"),
        zksim_test(is_rarely_lucky, .must_reach = "lucky"),
        zksim_test(skips),
        zksim_test(kills_its_worker, .arg = flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
