#include "sim/stores/postgres/types/formula.h"

#include "sim/base/pool.h"

#include <glib.h>

const Formula *formula_input(riffle_pool *pool, const PgType *type) {
  return pool_blob(pool, &(Formula){.type = type, .inputs = 1}, sizeof(Formula));
}

const Formula *formula_constant(riffle_pool *pool, const PgType *type, Datum datum) {
  return pool_blob(pool, &(Formula){.type = type, .datum = datum}, sizeof(Formula));
}

const Formula *formula_call(riffle_pool *pool, const PgRoutine *routine, const PgType *type,
                            Quantifier quantifier, const Formula *const *args, size_t count) {
  size_t size = sizeof(Formula) + count * sizeof *args;
  g_autofree Formula *formula = g_malloc(size);
  *formula = (Formula){.type = type,
                       .routine = routine,
                       .quantifier = quantifier,
                       .flags = routine->flags & (ROUTINE_STABLE | ROUTINE_VOLATILE),
                       .count = (uint32_t)count};
  for (size_t i = 0; i < count; i++) {
    formula->args[i] = args[i];
    formula->flags |= args[i]->flags;
    formula->inputs += args[i]->inputs;
  }
  return pool_blob(pool, formula, size);
}

static Datum run(const RoutineCall *call) {
  for (size_t i = 0; i < call->count; i++)
    if (!call->args[i] && !(call->routine->flags & ROUTINE_LAX)) return NULL;
  return call->routine->body(call);
}

static Datum run_quantified(RoutineCall call, Quantifier quantifier) {
  Datum array = call.count > 1 ? call.args[1] : NULL;
  if (!array) return NULL;
  Datum decisive = riffle_boolean(quantifier == QUANTIFIER_ANY);
  Datum result = riffle_boolean(!decisive->boolean);
  Datum args[] = {call.args[0], NULL};
  const PgType *types[] = {call.types[0], call.types[1]->element};
  call.args = args;
  call.types = types;
  for (size_t i = 0; i < array->length && result != decisive; i++) {
    args[1] = datum_item(array, i);
    Datum answer = run(&call);
    if (!answer || answer == decisive) result = answer;
  }
  return result;
}

Datum formula_evaluate(const Formula *formula, Evaluation *evaluation) {
  if (!formula->routine)
    return formula->inputs ? evaluation->next_input(evaluation, formula->type) : formula->datum;
  Datum args[FORMULA_MAX_ARGS];
  const PgType *types[FORMULA_MAX_ARGS];
  for (size_t i = 0; i < formula->count; i++) {
    args[i] = formula_evaluate(formula->args[i], evaluation);
    types[i] = formula->args[i]->type;
    if (evaluation->error->code) return NULL;
  }
  RoutineCall call = {.routine = formula->routine,
                      .pool = evaluation->pool,
                      .error = evaluation->error,
                      .host = evaluation->host,
                      .type = formula->type,
                      .count = formula->count,
                      .args = args,
                      .types = types};
  Datum result = formula->quantifier ? run_quantified(call, formula->quantifier) : run(&call);
  const TickUse use = evaluation->tick_use ? tick_use_of_call(&call, result) : TICK_UNUSED;
  if (use) *evaluation->tick_use = MAX(*evaluation->tick_use, use);
  return result;
}
