/* What one shard of a sweep came to, as JSON for `zksim report` to merge. harness/docs/ci.md has the format. */
#ifndef HARNESS_REPORT_SUMMARY_FILE_H
#define HARNESS_REPORT_SUMMARY_FILE_H

#define SUMMARY_FORMAT "zksim-summary"
#define SUMMARY_ENDING "summary.json"
enum { SUMMARY_VERSION = 1, MOST_SHARDS = 10000 };

struct settings;
struct account;

void summary_file_write(const struct settings *settings, const struct account *account);

#endif
