/*
 * One call of a connection, from its first statement to its answer.
 *
 * Each statement goes through these stages, and a step can end in any of them:
 *
 *   STATEMENT --- if the transaction ends with it ---> DEFERRED checks ---> COMMIT
 *
 * Other actors may also run between the statements of one call.
 */
#ifndef SIM_STORES_POSTGRES_CALL_CALL_H
#define SIM_STORES_POSTGRES_CALL_CALL_H

#include "sim/stores/postgres/call/statement.h"

typedef struct CallProgress {
  const riffle_value *result; /* once the call has ended well */
  bool committed;
  bool faulted; /* the step's fault has struck */
} CallProgress;

/*
 * Takes the call on from where it stands, until it ends or the step halts. After an error, the
 * call's `statement` is still the one that failed.
 */
CallProgress call_advance(PgStep *step, const Batch *batch);

/* Whether a fault could strike in this step. */
bool call_may_commit(const Session *session, const Batch *batch);

/* Whether the call changes nothing that another connection could notice. */
bool call_is_invisible(const Session *session, const Batch *batch);

#endif
