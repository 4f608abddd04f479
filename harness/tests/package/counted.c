/* A scenario for the test of gcov. It adds a byte to the file "runs" in each run, also in those that zksim repeats. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <zksim.h>

int in_a_library(int number);

/* As the destructor of a singleton would, it goes wrong once the simulation is gone. */
static void fail_at_exit(void) { _exit(3); }

static void counts(void) {
    atexit(fail_at_exit);
    FILE *runs = fopen("runs", "a"); /* once a run */
    fputc(in_a_library('0'), runs);
    fclose(runs);
}

int main(void) { return zksim_run("counts", counts, &(zksim_options){.seeds = 5}).failed; }
