/*
 * A formula is a tree of routine calls that SQLite runs as one function call, with the leaves that
 * only SQLite can supply as its arguments. `lower(a) || '-' || b` is
 *
 *   pure(7, a, b)   where 7 is the ticket of   ||(||(lower(input), '-'), input)
 *
 * SQLite's parser nests only about 25 calls deep, and this way it need not. Formulas are interned.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_FORMULA_H
#define SIM_STORES_POSTGRES_TYPES_FORMULA_H

#include "sim/stores/postgres/types/routine.h"
#include "sim/stores/postgres/types/tick_use.h"

/* PostgreSQL's limit on arguments, which is also below SQLite's. */
enum { FORMULA_MAX_ARGS = 100 };

/* A quantified call tests its first argument against each item of its second. */
typedef enum Quantifier { QUANTIFIER_NONE, QUANTIFIER_ANY, QUANTIFIER_ALL } Quantifier;

typedef struct Formula Formula;
struct Formula {
  const PgType *type;
  const PgRoutine *routine; /* NULL for an input or a constant */
  Datum datum;              /* of a constant */
  Quantifier quantifier;
  uint32_t flags;  /* ROUTINE_STABLE and ROUTINE_VOLATILE, from anywhere in the tree */
  uint32_t inputs; /* in the whole tree; they are taken from left to right */
  uint32_t count;
  const Formula *args[];
};

const Formula *formula_input(riffle_pool *pool, const PgType *type);
const Formula *formula_constant(riffle_pool *pool, const PgType *type, Datum datum);
const Formula *formula_call(riffle_pool *pool, const PgRoutine *routine, const PgType *type,
                            Quantifier quantifier, const Formula *const *args, size_t count);

typedef struct Evaluation Evaluation;
struct Evaluation {
  riffle_pool *pool;
  PgError *error;
  void *host;
  Datum (*next_input)(Evaluation *evaluation, const PgType *type);
  TickUse *tick_use; /* raised to the most that any call has made; may be NULL */
};

Datum formula_evaluate(const Formula *formula, Evaluation *evaluation);

#endif
