/*
 * What one connection holds. A pessimistic transaction goes round this loop:
 *
 *             read                 commit              deadlock
 *     idle ---------> locking -------------> waiting ------------> following
 *      ^                 |  commit, rollback    |  the locks are won    |  the winner returns
 *      +-----------------+----------------------+-----------------------+
 *
 * Nothing here is an update time or an id. A commit marks the optimistic readers of what it
 * changes, so a document that goes from A to B and back still conflicts.
 */
#ifndef SIM_STORES_FIRESTORE_SESSION_H
#define SIM_STORES_FIRESTORE_SESSION_H

#include "sim/stores/firestore/call.h"
#include "sim/stores/store.h"

typedef enum Attempt {
  ATTEMPT_NONE,       /* no transaction, or none that has read yet */
  ATTEMPT_LOCKING,    /* `reads` and `ranges` are shared locks */
  ATTEMPT_OPTIMISTIC, /* `reads` and `ranges` must stay unchanged */
  ATTEMPT_WEB,        /* `reads` are preconditions of the commit */
  ATTEMPT_SNAPSHOT,   /* it is read-only, and reads `snapshot` */
  ATTEMPT_STALE,      /* it was optimistic, and its commit will fail */
  ATTEMPT_ABORTED     /* it lost a deadlock, and all its calls fail */
} Attempt;

/* Beside READ_MISSING, what a web transaction knows of a document. Others note only READ_FOUND. */
#define READ_FOUND riffle_boolean(true)
#define READ_CHANGED riffle_null()

/* The part of an index that a query has read. */
typedef struct Range {
  const Selection *selection;
  Document last; /* where the limit ended the query; no path if it did not */
} Range;

/* It has no padding, so that it can be interned. */
typedef struct FirestoreSession {
  const Tree *reads;    /* document path -> READ_FOUND, READ_MISSING or READ_CHANGED */
  const Tree *ranges;   /* [collection, options] -> Range */
  const void *snapshot; /* the shared state at the first read */
  const FirestoreCall *waiting;
  size_t held;         /* a waiting commit has the write locks of this many targets */
  riffle_time arrived; /* of a waiting commit, if that matters to it */
  /* The tickets of fairness.h. */
  const riffle_value *leads;
  const riffle_value *follows;
  const Tree *asides; /* the calls that a leader's attempt has made beside its transaction */
  uint32_t leads_transaction; /* it leads until its transaction returns, not just this call */
  Attempt attempt;
} FirestoreSession;

/* An idle session in place of NULL. */
const FirestoreSession *session_at(StoreState state, size_t slot);

/* NULL for an idle session. */
const FirestoreSession *session_intern(riffle_pool *pool, const FirestoreSession *session);

/* Forgets what the attempt has read, which frees its shared locks. */
void session_drop_reads(FirestoreSession *session, Attempt attempt);

void session_note_range(riffle_pool *pool, FirestoreSession *session, const riffle_request *request,
                        const Selection *selection, const riffle_value *answer);

/* Whether one of the session's queries would have returned this document. */
bool session_ranges_hold(const FirestoreSession *session, Document document);

#endif
