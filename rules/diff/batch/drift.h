/*
 * An edit can leave the verdict on every lone write as it is, and still change the lookups that a
 * write takes from the 20 of its batch. That is *drift*. Without any, both files use up a batch's
 * lookups in step, so they agree on every batch.
 *
 * The alternatives of a query, one for each value of an `in`, share 20 lookups in the same way.
 * What this folder says of writes and their batch holds for them and their query.
 */
#ifndef RULES_DIFF_BATCH_DRIFT_H
#define RULES_DIFF_BATCH_DRIFT_H

#include "rules/diff/search.h"
#include "rules/diff/workers.h"

typedef enum DriftKind {
  DRIFT_ANY,
  DRIFT_DEARER, /* the write costs more under the denying file, or needs a lookup more */
  DRIFT_READS   /* only the granting file reads some document, which makes exists() of it free */
} DriftKind;

typedef struct DriftQuestion {
  size_t cell;
  Side granting;
  DriftKind kind;
  GHashTable *collections; /* for DRIFT_READS, the ids of those that count; "" stands for any */
} DriftQuestion;

/* Whether the cell is of a write or a list that the side may grant, with a lookup in an allow
 * nearby. */
bool drift_concerns(const Cell *cell, Side granting);

/* A write that both files allow, and that drifts so. The witness is not shrunk. */
DiffFinding drift_ask(Worker *worker, DriftQuestion question);

/* The id of the collection that holds the document at `path`, or "" if the term does not say. */
const char *drift_collection_of(Encoder *encoder, Term path);

#endif
