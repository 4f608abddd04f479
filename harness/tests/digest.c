/* Prints the digest of a few chaotic runs, for scripts to compare between environments and builds. */
#include "harness/tests/election.h"
#include "harness/tests/support.h"

static void chaotic_election(void) {
    start_election(SOUND, 4000);
    zksim_chaos(20000, ZKSIM_NETWORK | ZKSIM_CRASHES);
}

int main(void) {
    zksim_result result = zksim_run("chaotic_election", chaotic_election, &(zksim_options){.seeds = 30});
    printf("%016llx\n", (unsigned long long)result.digest);
    return result.failed;
}
