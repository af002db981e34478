/* The expressions that the schema holds: defaults, generated columns, checks and indexes. */
#ifndef SIM_STORES_POSTGRES_PLAN_SCHEMA_H
#define SIM_STORES_POSTGRES_PLAN_SCHEMA_H

#include "sim/stores/postgres/plan/scope.h"

/* A foreign key, seen from the table that it refers to. */
typedef struct Referrer {
  const Table *table;
  const ForeignKey *key;
} Referrer;

/* What writing a table involves. Each PlanQuery is over one row of it, and NULL where it is empty.
 */
typedef struct TableRules {
  Plan *plan;
  PlanQuery **defaults;     /* by slot; they are over no row */
  PlanQuery *generated;     /* the generated columns in order */
  PlanQuery **checks;       /* by check */
  PlanQuery **index_keys;   /* by index: its parts, or no row if its predicate fails */
  bool *indexed;            /* by slot */
  GPtrArray *referrers;     /* oldest first */
  PlanQuery *partition_key; /* its parts, if the table is partitioned */
  GPtrArray *partitions;    /* in the order in which they are scanned */
} TableRules;

/* The rules live in their plan's arena. NULL on an error. */
TableRules *schema_rules_new(const PlanContext *context, const Table *table);

/* Where a stored expression's names mean what they did, with `row` (or none) as its table. */
Scope *schema_scope(Scope *scope, Source *row, const Stored *stored);
/* What a column gets when no value is given. A generated one gets NULL, until it is computed. */
const PgExpr *schema_default(Scope *scope, const Column *column);
const PgExpr *schema_index_part(Scope *scope, Source *row, const Index *index, size_t part);

#endif
