/* An election for debugger_test.sh to look into. With the argument "crash", its leader does. */
#include "harness/tests/election.h"
#include "harness/tests/support.h"

static void crash(void *pointer) { *(volatile int *)pointer = 1; }

static void elect(void) {
    start_election(SOUND, 4000);
    zksim_chaos(5000, ZKSIM_NETWORK | ZKSIM_CRASHES);
    if (zksim_arg()) zksim_call("a", crash, NULL);
}

int main(int count, char **arguments) {
    zksim_result result = zksim_run("elect", elect, &(zksim_options){.arg = count > 1 ? arguments[1] : NULL});
    printf("digest %llx\n", (unsigned long long)result.digest);
    return result.failed;
}
