/* Carries transactions between a leader and its followers (Leader, LearnerHandler, Follower). */
#include <assert.h>
#include <utlist.h>

#include "sim/zookeeper/server.h"

struct zk_transaction *zk_transaction_new(const struct zk_request *request, struct bytes identities) {
    struct zk_transaction *transaction = allocate(sizeof *transaction + request->record.size + identities.size);
    char *storage = (char *)(transaction + 1);
    struct bytes record = {memcpy(storage, request->record.data, request->record.size), request->record.size};
    (request->op == ZK_CONNECT ? zk_request_decode_handshake : zk_request_decode)(&transaction->request, record);
    if (identities.data)
        transaction->identities =
            (struct bytes){memcpy(storage + record.size, identities.data, identities.size), identities.size};
    transaction->references = 1;
    transaction->origin = -1;
    return transaction;
}

void zk_transaction_release(struct zk_transaction *transaction) {
    if (transaction == NULL || --transaction->references > 0) return;
    if (transaction->outsider) transaction->outsider->state = ZK_NOT_PROPOSED;
    free(transaction);
}

static void post(struct zk_letter **queue, struct zk_letter contents) {
    struct zk_letter *letter = NEW(struct zk_letter);
    *letter = contents;
    if (letter->transaction) letter->transaction->references++;
    DL_APPEND(*queue, letter);
}

/* The caller releases the transaction in it. */
static struct zk_letter take_first(struct zk_letter **queue) {
    struct zk_letter *first = *queue, contents = *first;
    DL_DELETE(*queue, first);
    free(first);
    return contents;
}

void zk_drop_letters(struct zk_letter **queue) {
    while (*queue) zk_transaction_release(take_first(queue).transaction);
}

static void send_down(struct zk_server *follower, enum zk_letter_kind kind, struct zk_transaction *transaction) {
    post(&follower->from_leader,
         (struct zk_letter){.kind = kind, .sent_us = follower->ensemble->now_us, .transaction = transaction});
}

static void broadcast(struct zk_server *leader, enum zk_letter_kind kind, struct zk_transaction *transaction) {
    FOR_EACH_SERVER(follower, leader->ensemble)
        if (zk_follows(follower, leader)) send_down(follower, kind, transaction);
}

/* ---- On the server that the client is attached to ---- */

/* For the two requests that go to the leader and take no zxid: a resume and a sync. */
static void finish_locally(struct zk_server *server, const struct zk_transaction *transaction) {
    struct zk_connection *connection = zk_claim_waiter(server, transaction);
    if (connection == NULL) return;
    if (transaction->request.op == ZK_CONNECT)
        zk_finish_handshake(connection, &transaction->request, transaction->refusal == ZK_OK);
    else
        zk_answer_read(connection, &transaction->request);
}

/* A follower reports its clients in its answer to the leader's next ping, which comes every half tick. */
void zk_report_contact(struct zk_connection *connection) {
    struct zk_server *server = connection->server;
    const struct zk_ensemble *ensemble = server->ensemble;
    if (server->role == ZK_LEADING) {
        zk_touch(server, zk_tree_session(&server->tree, connection->session), connection->timeout_ms);
    } else if (connection->reported_us <= ensemble->now_us) {
        connection->reported_us = zk_round_up(ensemble, ensemble->now_us, ensemble->options.tick_us / 2);
        post(&server->contacts, (struct zk_letter){.kind = ZK_CONTACT,
                                                   .sent_us = connection->reported_us,
                                                   .session = connection->session,
                                                   .timeout_ms = connection->timeout_ms});
    }
}

/* ---- On the leader ---- */

static void answer(struct zk_server *leader, struct zk_transaction *transaction) {
    struct zk_server *origin = &leader->ensemble->servers[transaction->origin];
    if (origin == leader)
        finish_locally(leader, transaction);
    else if (zk_follows(origin, leader))
        send_down(origin, ZK_ANSWER, transaction);
}

static void commit_what_is_accepted(struct zk_server *leader) {
    while (leader->accepted) {
        int acceptors = __builtin_popcount(leader->accepted->transaction->acceptors);
        if (leader->accepted->kind == ZK_PROPOSE && !zk_is_quorum(leader->ensemble, acceptors)) return;
        struct zk_letter letter = take_first(&leader->accepted);
        if (letter.kind == ZK_PROPOSE) {
            broadcast(leader, ZK_COMMIT, letter.transaction);
            zk_apply(leader, letter.transaction);
        } else {
            answer(leader, letter.transaction);
        }
        zk_transaction_release(letter.transaction);
    }
}

static void revalidate(struct zk_server *leader, struct zk_transaction *transaction) {
    struct zk_session *session = zk_tree_session(&leader->tree, transaction->session);
    if (session && !session->closing) {
        session->owner = transaction->origin;
        zk_touch(leader, session, transaction->timeout_ms);
    } else {
        transaction->refusal = ZK_SESSION_EXPIRED;
    }
    answer(leader, transaction);
}

static void propose(struct zk_server *leader, struct zk_transaction *transaction) {
    struct zk_session *session = zk_tree_session(&leader->tree, transaction->session);
    if (session && transaction->request.op == ZK_CLOSE_SESSION)
        session->closing = true;
    else if (session && !session->closing && session->owner != transaction->origin)
        transaction->refusal = ZK_SESSION_MOVED;
    transaction->zxid = ++leader->proposed_zxid;
    transaction->time_ms = zk_wall_clock_ms(leader->ensemble);
    transaction->acceptors = 1U << leader->index;
    post(&leader->accepted, (struct zk_letter){.kind = ZK_PROPOSE, .transaction = transaction});
    broadcast(leader, ZK_PROPOSE, transaction);
}

static void lead(struct zk_server *leader, struct zk_transaction *transaction) {
    const struct zk_request *request = &transaction->request;
    if (request->op == ZK_CONNECT && request->connect.session != 0)
        revalidate(leader, transaction);
    else if (request->op == ZK_SYNC) /* waits in line behind what has been proposed */
        post(&leader->accepted, (struct zk_letter){.kind = ZK_ANSWER, .transaction = transaction});
    else
        propose(leader, transaction);
    commit_what_is_accepted(leader);
}

void zk_submit(struct zk_server *server, struct zk_transaction *transaction) {
    if (server->role == ZK_LEADING)
        lead(server, transaction);
    else
        post(&server->to_leader, (struct zk_letter){.kind = ZK_SUBMIT, .transaction = transaction});
}

/* ---- Between the two ---- */

static void accept_proposal(struct zk_server *follower, struct zk_transaction *transaction) {
    post(&follower->accepted, (struct zk_letter){.kind = ZK_PROPOSE, .transaction = transaction});
    if (zk_is_voter(follower))
        post(&follower->to_leader, (struct zk_letter){.kind = ZK_ACCEPT, .transaction = transaction});
}

static void commit_first_accepted(struct zk_server *server) {
    struct zk_letter letter = take_first(&server->accepted);
    if (letter.kind == ZK_PROPOSE) zk_apply(server, letter.transaction);
    zk_transaction_release(letter.transaction);
}

static void deliver_first(struct zk_server *follower, struct zk_letter **queue) {
    struct zk_server *leader = follower->leader;
    struct zk_letter letter = take_first(queue);
    switch (letter.kind) {
    case ZK_SUBMIT: lead(leader, letter.transaction); break;
    case ZK_ACCEPT:
        letter.transaction->acceptors |= 1U << follower->index;
        commit_what_is_accepted(leader);
        break;
    case ZK_CONTACT: zk_touch(leader, zk_tree_session(&leader->tree, letter.session), letter.timeout_ms); break;
    case ZK_PROPOSE: accept_proposal(follower, letter.transaction); break;
    case ZK_COMMIT:
        assert(follower->accepted && follower->accepted->transaction == letter.transaction);
        commit_first_accepted(follower);
        break;
    case ZK_ANSWER: finish_locally(follower, letter.transaction); break;
    }
    zk_transaction_release(letter.transaction);
}

static int64_t due_us(const struct zk_server *follower, const struct zk_letter *first) {
    if (first == NULL || !zk_follows(follower, follower->leader)) return ZK_NEVER;
    bool comes_down = first == follower->from_leader;
    if (comes_down ? !zk_reaches(follower->leader, follower) : !zk_reaches(follower, follower->leader)) return ZK_NEVER;
    return first->sent_us + (comes_down ? follower->lag_us : 0);
}

bool zk_deliver_letters(struct zk_server *follower) {
    struct zk_letter **queues[] = {&follower->contacts, &follower->to_leader, &follower->from_leader};
    bool delivered = false;
    for (size_t i = 0; i < COUNT(queues); i++)
        for (; due_us(follower, *queues[i]) <= follower->ensemble->now_us; delivered = true)
            deliver_first(follower, queues[i]);
    return delivered;
}

int64_t zk_next_letter_us(const struct zk_server *follower) {
    return earlier_of(due_us(follower, follower->contacts), due_us(follower, follower->from_leader));
}

void zk_commit_all_accepted(struct zk_server *server) {
    while (server->accepted) commit_first_accepted(server);
}

void zk_catch_up(struct zk_server *follower, struct zk_server *leader) {
    zk_drop_letters(&follower->accepted);
    if (follower->tree.zxid != leader->tree.zxid) zk_tree_copy(&follower->tree, &leader->tree);
    for (const struct zk_letter *letter = leader->accepted; letter; letter = letter->next)
        if (letter->kind == ZK_PROPOSE) accept_proposal(follower, letter->transaction);
}
