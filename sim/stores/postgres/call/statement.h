/* The SQL texts that have been sent, each parsed once, with the latest plan of each statement. */
#ifndef SIM_STORES_POSTGRES_CALL_STATEMENT_H
#define SIM_STORES_POSTGRES_CALL_STATEMENT_H

#include "sim/stores/postgres/exec/executor.h"
#include "sim/stores/postgres/sql/script.h"

typedef struct Statement {
  const Node *node;
  const struct Batch *batch;
  uint32_t index; /* in the batch */
  Plan *plan;     /* or NULL */
  Names planned_for;
  const riffle_value *declared;
} Statement;

/* The statements of one call. */
typedef struct Batch {
  const riffle_value *text;
  Script script;
  Statement *statements;
  Arena *arena;
  PgExecutor *executor;
  struct Batches *cache;
} Batch;

typedef struct Batches Batches;

Batches *batches_new(PgExecutor *executor);
void batches_free(Batches *batches);

/* NULL on a syntax error, with its line as script_parse gives it. */
const Batch *batches_parse(Batches *batches, const riffle_value *text, int *line, PgError *error);

/* Empties the cache if it is large, as it is when a setup inserts its rows as literals. */
void batches_trim(Batches *batches);

/* Keeps only the latest plans. No statement may be running. */
void batches_drop_old_plans(Batches *batches);

/*
 * The plan of a SELECT, INSERT, UPDATE or DELETE, for the run's names. NULL on an error. `declared`
 * is as in PlanContext.
 */
Plan *statement_plan(Statement *statement, PgExec *exec, size_t parameter_count,
                     const riffle_value *declared);

#endif
