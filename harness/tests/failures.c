/* Leaves three failures in ZKSIM_OUT for page_test.py: a short one, a long one, and one with hostile text. */
#include "harness/tests/election.h"
#include "harness/tests/support.h"

#define MARKUP "<img src=x onerror=\"document.title='run'\">"

static void cut_off_leader_is_replaced(void) {
    start_election(LEADS_UNTIL_IT_HEARS_OF_EXPIRY, 0);
    zksim_eventually(zksim_holder("leader") != NULL, 1000);
    zksim_sleep(500);
    zksim_isolate(zksim_holder("leader"));
    zksim_sleep(6000);
}

static void long_run(void) {
    start_election(SOUND, 1000);
    for (int round = 0; round < 140; round++) {
        zksim_sleep(53000);
        zksim_log("round %d", round);
        zksim_isolate("b");
        zksim_sleep(7000);
        zksim_heal();
    }
    zksim_check(false, "the end");
}

static void markup(void) {
    start_cluster(1);
    zksim_create("/" MARKUP, "</script>" MARKUP "\xff", strlen("</script>" MARKUP "\xff"));
    zksim_log("</script><!--%s", MARKUP);
    zksim_check(false, "%s", MARKUP);
}

int main(void) {
    zksim_options options = {.seeds = 1, .time_limit_ms = 10000000};
    return !(zksim_run("cut_off_leader_is_replaced", cut_off_leader_is_replaced, &options).failed &&
             zksim_run("long_run", long_run, &options).failed && zksim_run("markup", markup, &options).failed);
}
