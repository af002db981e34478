/*
 * Running statements. The Runner owns the SQLite connection, which holds no data: every table in
 * it is virtual. A Run is one execution of one statement, from its start.
 *
 * A function that fails sets the run's error and returns NULL or false. A statement that must wait
 * is unwound in the same way, and run again later with the same answers up to that point.
 */
#ifndef SIM_STORES_POSTGRES_RUN_RUN_H
#define SIM_STORES_POSTGRES_RUN_RUN_H

#include "sim/stores/postgres/engine/world.h"
#include "sim/stores/postgres/plan/schema.h"

typedef struct Run Run;

typedef struct Runner {
  riffle_pool *pool;
  sqlite3 *db;
  Bridge *bridge;
  Run *run;              /* the one in progress */
  uint64_t source_count; /* of all that there have been */
  GHashTable *sources;   /* those of live plans, by the number in their names */
  GHashTable *rules;     /* Table to TableRules, for `catalog` */
  const Catalog *catalog;
} Runner;

struct Run {
  Runner *runner;
  riffle_pool *pool;
  World *world;
  Names names;
  PgError error;
  const Datum *parameters;
  /* The answers to give again, newest first, or NULL for a run that leaves no trace. */
  GPtrArray *replay;
  bool rebuilding;     /* a table, for DDL */
  size_t probes;       /* by key or column, in this command */
  GHashTable *scans;   /* Table to the Rows that the command sees */
  GHashTable *retired; /* the Rows that the command has replaced or removed */
  GHashTable *fresh;   /* and those that it has written */
  GPtrArray *buffered; /* Queries whose rows are being kept */
  GArray *duties;      /* for the end of the statement */
};

Runner *runner_new(riffle_pool *pool);
void runner_free(Runner *runner);
/* Makes a plan's Sources known to SQLite. Takes NULL too. */
Plan *runner_attach(Runner *runner, Plan *plan);
/* Frees an attached plan. Takes NULL too. */
void runner_discard(Runner *runner, Plan *plan);
/* To be called when a table's definition has changed in place. */
void runner_forget_tables(Runner *runner, World *world);

/* Begins an untraced run. */
void run_open(Run *run, Runner *runner, World *world);
void run_close(Run *run);

static inline bool run_failed(const Run *run) {
  return run->error.code;
}

/* The effect's answer. Once the run has failed, NULL. */
const void *run_effect(Run *run, const Effect *effect);
#define RUN_EFFECT(run, ...) run_effect(run, &(Effect){.body = __VA_ARGS__})

/* Begins a command: see effect_snapshot. */
void run_command(Run *run, unsigned flags);
/* The rows of a table that the command sees.  */
bool run_read(Run *run, const Table *table, Probe probe, unsigned flags, GPtrArray *found);

PlanContext run_plan_context(Run *run);
const TableRules *run_rules(Run *run, const Table *table);

/* The key, in the index with this oid, of datums of these types. */
const riffle_value *run_key(Run *run, Oid index, const Datum *datums, const PgType *const *types,
                            size_t count);

#endif
