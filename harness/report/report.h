/* What a sweep prints. */
#ifndef HARNESS_REPORT_REPORT_H
#define HARNESS_REPORT_REPORT_H

#include "harness/sweep/sweep.h"

/* What failed, in one line. */
void report_headline(const struct finding *finding, char *text, size_t size);
void report_failure(const struct settings *settings, const struct finding *finding);
void report_summary(const struct settings *settings, const struct tally *tally, const zksim_result *result);

#endif
