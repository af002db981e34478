/*
 * Running statements. The PgExecutor owns the SQLite connection, which holds no data: every table
 * in it is virtual. A PgExec is one execution of one statement, from its start.
 *
 * A function that fails sets the run's error and returns NULL or false. A statement that must wait
 * is unwound in the same way, and run again later with the same answers up to that point.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_EXECUTOR_H
#define SIM_STORES_POSTGRES_EXEC_EXECUTOR_H

#include "sim/stores/postgres/engine/step.h"
#include "sim/stores/postgres/plan/schema.h"

typedef struct PgExec PgExec;

typedef struct PgExecutor {
  riffle_pool *pool;
  sqlite3 *db;
  Bridge *bridge;
  PgExec *exec;          /* the one in progress */
  uint64_t source_count; /* of all that there have been */
  GHashTable *sources;   /* those of live plans, by the number in their names */
  GHashTable *rules;     /* Table to TableRules, for `catalog` */
  const Catalog *catalog;
  GPtrArray *stale_plans; /* of rules, which a command that is under way may still hold */
  const struct FunctionLanguage *language; /* runs functions */
  uint64_t work;                           /* by the functions of the statement in progress */
} PgExecutor;

/* A statement is a stack of commands: its own, and those of the functions and triggers in it. */
typedef struct PgCommand {
  struct PgCommand *outer;
  const Plan *plan; /* NULL unless it is a query */
  const Datum *parameters;
  unsigned snapshots;  /* that it has taken; with none, it reads by that of a command around it */
  size_t probes;       /* by key or column */
  size_t retirements;  /* how many the statement had made when it took its snapshot */
  GHashTable *scans;   /* Table to the Rows that it sees */
  GHashTable *retired; /* the Rows that it has replaced or removed */
  GHashTable *fresh;   /* and those that it has written */
  GPtrArray *buffered; /* Queries whose rows are being kept */
  GArray *after_triggers; /* for its end */
  GPtrArray *transitions; /* see triggers.c; NULL until it writes a table that has triggers */
} PgCommand;

struct PgExec {
  PgExecutor *executor;
  riffle_pool *pool;
  PgStep *step;
  Names names;
  PgError error;
  /* The EffectLogs whose answers to give again, newest first, or NULL for a run that leaves no
   * effect log. */
  GPtrArray *replay;
  bool rebuilding;          /* a table, for DDL */
  bool is_interrupted;      /* the error is an effect's, and so cannot be put off */
  const PlanQuery *counted; /* the statement's own query, if only its number of rows is wanted */
  PgCommand *command;       /* the innermost */
  PgCommand first;
  unsigned pushes;           /* the commands that the engine has set aside */
  unsigned depth;            /* of the calls of functions */
  unsigned trigger_depth;    /* of those that are triggers */
  unsigned draws;            /* of random numbers */
  const riffle_value *place; /* in a function, as PgError has it */
  GArray *retirements;       /* see command.c */
  GHashTable *retired_at;
};

PgExecutor *pg_executor_new(riffle_pool *pool);
void pg_executor_free(PgExecutor *executor);
/* Makes a plan's Sources known to SQLite, and returns the plan. Does nothing if it is NULL. */
Plan *pg_executor_attach(PgExecutor *executor, Plan *plan);
/* Frees an attached plan. Does nothing if it is NULL. */
void pg_executor_discard(PgExecutor *executor, Plan *plan);
/* To be called when a table's definition has changed in place. */
void pg_executor_forget_tables(PgExecutor *executor, PgStep *step);

/* Begins an execution that keeps no effect log. */
void exec_open(PgExec *exec, PgExecutor *executor, PgStep *step);
void exec_close(PgExec *exec);

static inline bool exec_failed(const PgExec *exec) {
  return exec->error.code;
}

/* The effect's answer. Once the run has failed, NULL. */
const void *exec_effect(PgExec *exec, const Effect *effect);
#define EXEC_EFFECT(exec, ...) exec_effect(exec, &(Effect){.body = __VA_ARGS__})

/* Reads the connection's Names again, after something that may have changed them. */
void exec_refresh_names(PgExec *exec);

/* Takes a snapshot for the innermost command: see effect_snapshot. */
void exec_command(PgExec *exec, unsigned flags);
/* The rows of a table that the command sees.  */
bool exec_read(PgExec *exec, const Table *table, Probe probe, unsigned flags, GPtrArray *found);

PlanContext exec_plan_context(PgExec *exec);
const TableRules *exec_rules(PgExec *exec, const Table *table);

/* The key, in the index with this oid, of datums of these types. */
const riffle_value *exec_key(PgExec *exec, Oid index, const Datum *datums,
                             const PgType *const *types, size_t count);

#endif
