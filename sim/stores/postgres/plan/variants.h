/*
 * Other plans that PostgreSQL may choose for one level of a query, where they take other locks.
 *
 * In the usual plan, a subquery that locks rows is read to its end before any row is used. But the
 * planner may put it on either side of a nested loop. On the outside, each of its rows is used
 * before the next is locked. On the inside it is read only as far as needed, and without a
 * Materialize node it starts again for each outer row. It then passes over the rows that the
 * statement has changed, so its LIMIT limits nothing.
 *
 * In the usual plan, a WHERE that takes advisory locks is tried on every row before a sort. An
 * index that gives the order stops at the LIMIT instead.
 *
 * In the usual plan, a table that is joined to a list, such as VALUES, is read in the order of the
 * list. A hash join reads it in its own order. Groups that call a volatile function cannot be read
 * first and then put in each order, so they are tried backwards too.
 */
#ifndef SIM_STORES_POSTGRES_PLAN_VARIANTS_H
#define SIM_STORES_POSTGRES_PLAN_VARIANTS_H

#include "sim/stores/postgres/plan/scope.h"

typedef enum VariantKind {
  VARIANT_RERUN,
  VARIANT_INNER,
  VARIANT_OUTER,
  VARIANT_INDEX_ORDER,
  VARIANT_SCAN,
  VARIANT_GROUPS_BACKWARD
} VariantKind;

typedef struct PlanVariant {
  VariantKind kind;
  const char *sql; /* in place of the query's own */
  Source *source;  /* over the subquery, or the table to scan; else NULL */
} PlanVariant;

/* Adds the variants for the subqueries that the query joins, in FROM or under IN. */
void variants_plan_subqueries(Scope *scope, PlanQuery *query);

/*
 * Adds the variant in which an index sorts the query's only table. `sort` is the ORDER BY with
 * which its SQL ends, and `first_key` the first term of that.
 */
void variants_plan_index_order(Scope *scope, PlanQuery *query, const char *sort,
                               const PgExpr *first_key);

/*
 * Adds a variant for each table that is joined to a list, if the query makes its choice of order in
 * its scans. `query->order` must be filled in.
 */
void variants_plan_scans(Scope *scope, PlanQuery *query);

/* Sets `may_stop_early` on the only table of a sorted query, whose row marks have been planned. */
void variants_plan_early_stop(Scope *scope, const PlanQuery *query, const PgExpr *first_key);

/* Adds the variant with the groups backwards. `descending` lists their keys, each with DESC. */
void variants_plan_groups(Scope *scope, PlanQuery *query, const char *descending);

/* Whether it only gives the rows in another order. */
bool variant_is_an_order(VariantKind kind);

/* What a trace says at a step that takes such a plan. */
const char *variant_sentence(VariantKind kind);

#endif
