/* A request, parsed and checked as far as that can be done without looking at any document. */
#ifndef SIM_STORES_FIRESTORE_CALL_H
#define SIM_STORES_FIRESTORE_CALL_H

#include "rules/documents/write.h"
#include "sim/base/tree.h"
#include "sim/stores/firestore/selection.h"
#include "sim/stores/store.h"

enum {
  CALL_MAX_TRANSFORMS = 500,
  CALL_MAX_VALUE_BYTES = 1048487,
  CALL_MAX_BYTES = 10 * 1024 * 1024
};

/* A web transaction's note of a document that it found missing. */
#define READ_MISSING riffle_boolean(false)

/* A document that a call names. */
typedef struct WriteTarget {
  const riffle_value *path;
  const riffle_value *collection;
  const Write *writes; /* in the caller's order; none for a read or a mere verification */
  size_t write_count;
} WriteTarget;

typedef struct FirestoreCall {
  riffle_op op;
  bool transactional;
  const riffle_value *auth;
  const riffle_value *invalid; /* why the answer is INVALID_ARGUMENT, or NULL */
  const WriteTarget *targets;  /* in order of their paths, which is the order of locking */
  size_t target_count;
  const Write *writes; /* those of all the targets */
  size_t write_count;
  bool timed;          /* its outcome can depend on when it arrives */
  Selection selection; /* of a query */
} FirestoreCall;

/*
 * The call lasts as long as the pool, and equal requests give the same pointer. `verified` is NULL,
 * or for a web transaction's commit a tree whose keys are the paths it has read. Returns NULL for a
 * call so malformed that no SDK would send it.
 */
const FirestoreCall *call_parse(riffle_pool *pool, const riffle_request *request,
                                const Tree *verified, Problem *problem);

/* The fields that the target's writes leave, or NULL. */
const riffle_value *target_apply(riffle_pool *pool, const WriteTarget *target,
                                 const riffle_value *before, riffle_time time);

/* The server timestamp and `request.time` of a call that arrives now: whole milliseconds. */
riffle_time call_time(riffle_time now);

/* An answer that is an error. */
riffle_answer call_failure(riffle_pool *pool, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The answer to a commit that was sound in itself: an error if it suffers a fault. */
riffle_answer call_fault(riffle_pool *pool, StoreFault fault);

/*
 * Whether the store can take the call at all. It is a problem for a check to write, and for a web
 * client to call where there are no rules.
 */
bool call_permitted(const FirestoreCall *call, const StoreStep *step, bool has_rules);

/*
 * The error, if any, that an SDK gives without asking the server or that the server gives at once.
 * `reads` are those of the session's transaction.
 */
riffle_answer call_refusal(riffle_pool *pool, const FirestoreCall *call, const Tree *reads);

#endif
