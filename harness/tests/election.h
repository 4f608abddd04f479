/* An election on the bare client, into which one flaw at a time can be planted. A leader serves a term,
 * resigns and queues again. */
#ifndef HARNESS_TESTS_ELECTION_H
#define HARNESS_TESTS_ELECTION_H

#define FLAWS(X) \
    X(LEADS_UNTIL_IT_HEARS_OF_EXPIRY) \
    X(LEADS_ON_A_LOOK_FROM_BEFORE_A_DISCONNECT) \
    X(LEADS_WHEN_ITS_PREDECESSOR_GOES) \
    X(LEADS_WHEN_THE_WATCH_FAILS) \
    X(CREATES_AGAIN_AFTER_A_LOST_REPLY) \
    X(ASSUMES_THAT_A_LOST_CREATE_HAPPENED) \
    X(FORGETS_A_DELETE_THAT_FAILED) \
    X(DELETES_BEFORE_IT_STEPS_DOWN) \
    X(WAITS_FOR_A_NODE_THAT_IS_GONE) \
    X(COUNTS_EVENTS_ONLY_AFTER_IT_HAS_LOOKED) \
    X(TESTS_FOR_EVENTS_WITHOUT_THE_LOCK) \
    X(DOES_NOT_LOOK_AFTER_A_RECONNECT) \
    X(OPENS_NO_SECOND_SESSION) \
    X(TAKES_A_TIMEOUT_FOR_FATAL) \
    X(SORTS_BY_THE_WHOLE_NAME)

#define FLAW_ENUMERATOR(flaw) flaw,
enum flaw { SOUND, FLAWS(FLAW_ENUMERATOR) FLAW_COUNT };

/* Three servers, and the processes a, b and c. With `term_ms` 0 a leader never resigns. */
void start_election(enum flaw flaw, int term_ms);
/* Waits until each of them has led again, and checks that no node is left over. */
void expect_progress(void);

/* The one scenario that knows nothing of the flaw, which is `*(enum flaw *)zksim_arg()`. */
void election_on_a_bad_network(void);

#endif
