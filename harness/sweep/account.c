/* Keeps findings, one for each cause. */
#include "harness/sweep/account.h"

struct finding *finding_take(const struct stage *stage) {
    struct finding *finding = NEW(struct finding);
    finding->seeds_alike = 1;
    finding_replace(finding, stage);
    return finding;
}

void finding_replace(struct finding *finding, const struct stage *stage) {
    free(finding->trace);
    finding->seed = stage->seed;
    finding->outcome = stage->outcome;
    finding->trace = trace_copy(stage->trace);
}

void finding_free(struct finding *finding) {
    if (finding == NULL) return;
    free(finding->trace);
    buffer_free(&finding->repeat);
    buffer_free(&finding->replay);
    buffer_free(&finding->page);
    free(finding);
}

static bool is_a_new_cause(struct account *account, const struct finding *finding) {
    for (size_t i = 0; i < account->finding_count; i++) {
        if (strcmp(account->findings[i]->outcome.check, finding->outcome.check) != 0) continue;
        account->findings[i]->seeds_alike++;
        return false;
    }
    return true;
}

bool account_add(struct account *account, struct finding *finding) {
    bool is_a_failure = finding->outcome.verdict != SKIPPED;
    account->was_skipped |= !is_a_failure;
    account->failed_runs += is_a_failure;
    bool is_kept = is_a_failure && is_a_new_cause(account, finding) && account->finding_count < MOST_CAUSES;
    if (is_kept)
        account->findings[account->finding_count++] = finding;
    else
        finding_free(finding);
    return is_kept;
}

bool account_is_closed(const struct account *account, const struct settings *settings) {
    return account->was_skipped || (account->failed_runs > 0 && !settings->keeps_going);
}

bool account_has_failed(const struct account *account) {
    return account->failed_runs > 0 || account->unreached.size > 0;
}

void account_free(struct account *account) {
    for (size_t i = 0; i < account->finding_count; i++) finding_free(account->findings[i]);
    buffer_free(&account->unreached);
}
