/* What a sweep prints. */
#ifndef HARNESS_REPORT_REPORT_H
#define HARNESS_REPORT_REPORT_H

#include "harness/report/failure_files.h"

struct headline {
    char text[2048];
};

/* What failed, in one line of safe text. */
struct headline report_headline(const struct finding *finding);
/* `origin` follows the seed in the first line. */
void report_failure(const struct settings *settings, const struct finding *finding, const char *origin,
                    const struct failure_files *files);
/* Before a sweep: the command that repeats the last failure no longer applies. */
void report_forget(void);
void report_summary(const struct settings *settings, const struct tally *tally, const zksim_result *result);

#endif
