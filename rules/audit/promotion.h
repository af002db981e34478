/* Writes to a user's own document that open the documents of others to that user. */
#ifndef RULES_AUDIT_PROMOTION_H
#define RULES_AUDIT_PROMOTION_H

#include "rules/diff/search.h"
#include "rules/diff/workers.h"

/* The requests that a stored document can open: those of a cell whose allows look one up. */
typedef struct Gate {
  size_t cell;
  /* Of the lookups, as vectors of ids with "" for any. One that is empty or ends in "/" goes on. */
  GPtrArray *paths;
} Gate;

/* The Gates of the worker's new file, those of writes first. */
GArray *promotion_gates_new(Worker *worker);

/* Whether a write of the cell may be to a document whose id is a uid, and which the gate reads. */
bool promotion_may_open(const Cell *write, const Gate *gate);

/*
 * A write of that cell, by a user with no custom claims, that opens one of the gates; `*opened` is
 * then the cell of that. The witness has both requests.
 */
DiffFinding promotion_ask(Worker *worker, size_t write, const GArray *gates, size_t *opened);

#endif
