/*
 * Where a statement copies integers and uuids, and where it tests them for equality.
 *
 * Each mention of a column, a parameter or a generator is a FlowUse. What consumes it either
 * accounts for it, by linking it to where it goes or to what it must equal, or does nothing. A use
 * that nothing has accounted for counts as looked at. So new SQL is safe without a thought.
 */
#ifndef SIM_STORES_POSTGRES_EXPR_FLOW_H
#define SIM_STORES_POSTGRES_EXPR_FLOW_H

#include "sim/stores/postgres/expr/expr.h"

typedef enum FlowKind {
  FLOW_COPY,      /* only what it is linked to */
  FLOW_COMPUTED,  /* any value at all */
  FLOW_CONSTANT,  /* `name` is the datum, or NULL */
  FLOW_COLUMN,    /* `name` is the table's oid, and `index` the slot */
  FLOW_PARAMETER, /* `index` counts from 0 */
  FLOW_SEQUENCE,  /* `name` is its regclass, or NULL if it may be any */
  FLOW_UUID
} FlowKind;

struct FlowUse {
  FlowKind kind;
  const riffle_value *name;
  size_t index;
  bool accounted, looked_at;
  bool sorts;      /* SQLite may give rows in its order, where SQL leaves that open */
  FlowUse *linked; /* towards the one use that stands for all that are linked; NULL there */
  FlowUse *older;  /* in the statement */
  struct IdClass *id_class; /* for whoever runs the statement */
};

/* Whether a value of this type can be a generated id. */
bool flow_follows(const PgType *type);

/* The expression with a new use, if its type is followed. Each takes and may give NULL. */
const PgExpr *flow_from(PgScope *scope, const PgExpr *expr, FlowKind kind, const riffle_value *name,
                        size_t index);
const PgExpr *flow_copy(PgScope *scope, const PgExpr *expr, FlowUse *original);
/* The expression with a use that exists, which it passes on. */
const PgExpr *flow_passing(PgScope *scope, const PgExpr *expr, FlowUse *use);
/* The result of calling one of the store's routines. */
const PgExpr *flow_from_call(PgScope *scope, const PgExpr *result, const PgRoutine *routine,
                             const PgExpr *const *args, size_t count);

/* The expression's use, which is made up if it has none. NULL if its type is not followed. */
FlowUse *flow_use_of(PgScope *scope, const PgExpr *expr);

/* Accounts for two uses, of which one becomes or must equal the other. Needs both, or does nothing.
 */
void flow_link(FlowUse *a, FlowUse *b);
void flow_equate(PgScope *scope, const PgExpr *a, const PgExpr *b);
/* The same for IN, which SQLite may answer in the order of the values. */
void flow_among(PgScope *scope, const PgExpr *tested, const PgExpr *member);
/* Accounts for a key of GROUP BY, by which SQLite sorts. */
void flow_group(const PgExpr *key);
/* Accounts for a use that tells at most whether the value is NULL, or equals another of its own. */
const PgExpr *flow_ignore(const PgExpr *expr);
/* For a consumer that looks at an expression which another may account for. */
void flow_look_at(const PgExpr *expr);

FlowUse *flow_representative(FlowUse *use);

#endif
