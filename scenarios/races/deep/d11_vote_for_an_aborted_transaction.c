/* Two-phase commit with presumed abort: a coordinator that restarts deletes the record of an open transaction. A vote
 * checks the record's version, so that it cannot come late, but a record that is made anew starts at version 0 again.
 * The events: the coordinator crashes in a transaction; a participant is held up in the next; the coordinator crashes
 * in that one too; the vote arrives in the third. The fix: write an abort to the record, like a commit. */
#include "kinds/search.h"

#define RECORD "/transaction" /* its phase; the zxid that opened it is its id */
#define VOTES "/votes"        /* a participant withdraws its vote once it has the outcome */

enum { PARTICIPANTS = 2, PREPARE_MS = 200, BOOT_MS = 2000 };

static const char *const NAMES[PARTICIPANTS] = {"a", "b"};
static int64_t prepared[PARTICIPANTS]; /* the latest transaction on each one's disk */
static int commits;

static bool is_open(const struct reply *record) { return strcmp(record->text.of, "open") == 0; }

static bool is_answer(int status) { return status == ZOK || status == ZNONODE; }

static void if_unchanged(struct session *session, const struct reply *record, zoo_op_t change) {
    zoo_op_t check;
    zoo_check_op_init(&check, RECORD, record->stat.version);
    zk_multi(session, check, change);
}

static void take_part(void *argument) {
    const char *name = argument;
    struct text vote = format_text(VOTES "/%s", name);
    struct session session = {0};
    for (session_open(&session); session_await_connection(&session, FOREVER_MS);) {
        unsigned seen = session.news_count;
        int status = zk_exists(&session, vote.of, WATCH).status;
        struct reply record = zk_get(&session, RECORD, WATCH);
        if (status == ZNONODE && is_open(&record)) {
            zksim_sleep(PREPARE_MS);
            prepared[*name - 'a'] = record.stat.mzxid;
            zoo_op_t creation;
            zoo_create_op_init(&creation, vote.of, "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
            if_unchanged(&session, &record, creation);
        } else if (status == ZOK && is_answer(record.status) && !is_open(&record)) {
            zk_delete(&session, vote.of);
        } else if (record.status == ZOK || zk_exists(&session, RECORD, WATCH).status != ZOK) {
            session_await_news(&session, seen, FOREVER_MS);
        }
    }
}

static void abort_transaction(struct session *session, const struct reply *record) {
    zoo_op_t change;
    if (is_fixed)
        zoo_set_op_init(&change, RECORD, "aborted", (int)strlen("aborted"), -1, NULL);
    else
        zoo_delete_op_init(&change, RECORD, -1);
    if_unchanged(session, record, change);
}

static void commit(struct session *session, const struct reply *record) {
    if (zk_set(session, RECORD, "committed", record->stat.version) != ZOK) return;
    for (size_t i = 0; i < PARTICIPANTS; i++)
        zksim_check(prepared[i] == record->stat.mzxid, "wrong result: a commit that %s has not prepared", NAMES[i]);
    commits++;
}

static void coordinate(void *unused) {
    (void)unused;
    struct session session = {0};
    bool has_recovered = false;
    zksim_sleep(BOOT_MS);
    for (session_open(&session); session_await_connection(&session, FOREVER_MS);) {
        unsigned seen = session.news_count;
        struct reply record = zk_get(&session, RECORD, WATCH), votes = zk_children(&session, VOTES, WATCH);
        if (!is_answer(record.status) || votes.status != ZOK) continue;
        has_recovered |= !is_open(&record);
        if (!has_recovered)
            abort_transaction(&session, &record);
        else if (votes.child_count != (is_open(&record) ? PARTICIPANTS : 0))
            session_await_news(&session, seen, FOREVER_MS);
        else if (is_open(&record))
            commit(&session, &record);
        else if (record.status == ZOK)
            zk_set(&session, RECORD, "open", record.stat.version);
        else
            zk_create(&session, RECORD, "open", 0);
    }
}

static void start_service(void) {
    start_ensemble();
    zksim_create(RECORD, NULL, 0);
    zksim_create(VOTES, NULL, 0);
    for (size_t i = 0; i < PARTICIPANTS; i++) zksim_spawn(NAMES[i], take_part, (void *)NAMES[i]);
    zksim_spawn("coordinator", coordinate, NULL);
}

static void search(void) {
    start_service();
    zksim_chaos(CHAOS_MS, ZKSIM_ALL);
    int before = commits;
    zksim_eventually(commits > before, RECOVERY_MS);
}

static void script(void) {
    start_service();
    zksim_sleep(BOOT_MS + PREPARE_MS / 2);
    zksim_restart("coordinator");
    zksim_sleep(BOOT_MS + PREPARE_MS / 2);
    zksim_pause("a");
    zksim_restart("coordinator");
    zksim_sleep(BOOT_MS + PREPARE_MS / 2);
    zksim_resume("a");
    zksim_eventually(commits > 0, RECOVERY_MS);
}

EXHIBIT("D11", "Two-phase commit: a late vote counts for the next transaction", NULL, WRONG_RESULT, script,
        .search = search)
