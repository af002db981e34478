/* Writing one row under its table's constraints, in the order in which PostgreSQL does. */
#ifndef SIM_STORES_POSTGRES_EXEC_WRITE_H
#define SIM_STORES_POSTGRES_EXEC_WRITE_H

#include "sim/stores/postgres/exec/triggers.h"

/* `cells` with these slots set to these values. */
Datum cells_with(PgExec *exec, Datum cells, const int *slots, const Datum *values, size_t count);
bool cells_differ(const Row *a, const Row *b, const Slots *slots);

/*
 * The row that would replace `before` (or be inserted, for NULL), with its generated columns and
 * its keys. It is an error if it breaks NOT NULL or a CHECK.
 */
const Row *row_build(PgExec *exec, const Table *table, Datum cells, const Row *before);

/*
 * Replaces `before`, which must be locked and current, with a built row. Either may be NULL.
 * Returns the row as it is stored, or the one that was removed. A duplicate key is an error, but in
 * an index that `arbiters` (if not NULL) marks, it only makes this write nothing and return NULL.
 */
const Row *write_row(PgExec *exec, const Table *table, const Row *before, const Row *after,
                     const bool *arbiters);

/* It is an error if the cells do not pass this policy, which may be NULL. */
bool row_obeys_policy(PgExec *exec, const TableWrite *write, PlanQuery *policy, Datum cells);
/* write_row, for a statement: it also queues the table's triggers. */
const Row *write_row_with_triggers(PgExec *exec, const TableWrite *write, const Row *before,
                                   const Row *after, const bool *arbiters);
/* Takes a row that is locked and current through its triggers, its policy and write_row. */
const Row *write_locked_row(PgExec *exec, const TableWrite *write, PlanQuery *policy,
                            const Row *before, Datum cells);

/* An update or deletion of rows that a snapshot showed. */
typedef struct Revision {
  TableWrite write;
  PlanQuery *policy; /* for the new rows, or NULL */
  unsigned flags;    /* for the row lock */
  /* The cells to write if a row has turned into `latest`, or NULL to leave it. */
  Datum (*recheck)(PgExec *exec, void *context, const Row *latest);
  void *context;
  bool is_volatile; /* a re-check has effects, so a row that has been written again as it was needs
                       one too */
} Revision;

/* Locks the row, re-checks it if need be, and writes it. NULL if it was left alone. */
const Row *write_revision(PgExec *exec, const Revision *revision, const Row *seen, Datum cells);

void *fail_as_duplicate(PgExec *exec, const Index *index);

#endif
