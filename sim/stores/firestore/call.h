/* A request, parsed and checked as far as that can be done without looking at any document. */
#ifndef SIM_STORES_FIRESTORE_CALL_H
#define SIM_STORES_FIRESTORE_CALL_H

#include "rules/documents/write.h"
#include "sim/base/tree.h"
#include "sim/stores/firestore/selection.h"
#include "sim/stores/firestore/shape.h"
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
  const riffle_value *required; /* of the stored document, as write_precondition gives it */
} WriteTarget;

/* The names under a path, those of documents that only have collections too. */
typedef struct Listing {
  const riffle_value *parent; /* a collection, a document, or "" for the root */
  bool deep;                  /* every document that exists, at any depth */
  const riffle_value *after;  /* a reference; or NULL, to start at the first */
  int64_t limit;
} Listing;

/* A write's option `report` asks for the document's update time, and these of its new fields. */
typedef struct Report {
  const riffle_value *path;
  const riffle_value *mask;
} Report;

typedef struct FirestoreCall {
  riffle_op op;
  bool transactional;
  const riffle_value *auth;
  const riffle_value *invalid; /* why the answer is INVALID_ARGUMENT, or NULL */
  const WriteTarget *targets;  /* in order of their paths, which is the order of locking */
  size_t target_count;
  const Write *writes; /* those of all the targets */
  size_t write_count;
  bool timed;                /* its outcome can depend on when it arrives */
  bool uses_times;           /* it asks for update times, or has one as a precondition */
  Selection selection;       /* of a query */
  ReadShape shape;           /* of a read */
  const riffle_value *paths; /* of a get of many documents, in the caller's order */
  Listing listing;
  const Report *reports; /* what a commit answers for each write, in the caller's order */
  size_t report_count;
} FirestoreCall;

static inline bool call_reads(const FirestoreCall *call) {
  return call->op == RIFFLE_OP_GET || call->op == RIFFLE_OP_GET_ALL ||
         call->op == RIFFLE_OP_SELECT || call->op == RIFFLE_OP_LIST;
}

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

/* Whether one of the target's writes deletes it. */
bool target_is_deleted(const WriteTarget *target);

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
