#include "sim/stores/postgres/expr/flow.h"

bool flow_follows(const PgType *type) {
  return type == pgtype(PG_INT4) || type == pgtype(PG_INT8) || type == pgtype(PG_UUID);
}

static FlowUse *new_use(PgScope *scope, FlowKind kind, const riffle_value *name, size_t index) {
  PgStatement *statement = scope->statement;
  FlowUse *use = ARENA_NEW(statement->arena, FlowUse, 1);
  *use = (FlowUse){kind, name, index, .older = statement->latest_use};
  return statement->latest_use = use;
}

const PgExpr *flow_passing(PgScope *scope, const PgExpr *expr, FlowUse *use) {
  if (!expr || expr->use == use) return expr;
  PgExpr *copy = arena_copy(scope->statement->arena, expr, sizeof *expr);
  copy->use = use;
  return copy;
}

const PgExpr *flow_from(PgScope *scope, const PgExpr *expr, FlowKind kind, const riffle_value *name,
                        size_t index) {
  if (!expr || !flow_follows(expr->type)) return expr;
  return flow_passing(scope, expr, new_use(scope, kind, name, index));
}

const PgExpr *flow_copy(PgScope *scope, const PgExpr *expr, FlowUse *original) {
  if (!expr || !original) return expr;
  FlowUse *use = new_use(scope, FLOW_COPY, NULL, 0);
  use->linked = flow_representative(original);
  return flow_passing(scope, expr, use);
}

const PgExpr *flow_from_call(PgScope *scope, const PgExpr *result, const PgRoutine *routine,
                             const PgExpr *const *args, size_t count) {
  if (routine->flags & ROUTINE_DRAWS_UUID) return flow_from(scope, result, FLOW_UUID, NULL, 0);
  if (!(routine->flags & ROUTINE_GIVES_SERIAL) || !result || result->constant) return result;
  return flow_from(scope, result, FLOW_SEQUENCE, count ? args[0]->datum : NULL, 0);
}

FlowUse *flow_use_of(PgScope *scope, const PgExpr *expr) {
  if (!expr || expr->use) return expr ? expr->use : NULL;
  if (!flow_follows(expr->type)) return NULL;
  return new_use(scope, expr->constant ? FLOW_CONSTANT : FLOW_COMPUTED, expr->datum, 0);
}

FlowUse *flow_representative(FlowUse *use) {
  while (use->linked) {
    if (use->linked->linked) use->linked = use->linked->linked;
    use = use->linked;
  }
  return use;
}

void flow_link(FlowUse *a, FlowUse *b) {
  if (!a || !b) return;
  a->accounted = b->accounted = true;
  a = flow_representative(a);
  b = flow_representative(b);
  if (a != b) b->linked = a;
}

void flow_equate(PgScope *scope, const PgExpr *a, const PgExpr *b) {
  if (a && b && (a->use || b->use)) flow_link(flow_use_of(scope, a), flow_use_of(scope, b));
}

void flow_among(PgScope *scope, const PgExpr *tested, const PgExpr *member) {
  flow_equate(scope, tested, member);
  flow_group(tested);
}

void flow_group(const PgExpr *key) {
  if (key && key->use) key->use->accounted = key->use->sorts = true;
}

const PgExpr *flow_ignore(const PgExpr *expr) {
  if (expr && expr->use) expr->use->accounted = true;
  return expr;
}

void flow_look_at(const PgExpr *expr) {
  if (expr && expr->use) expr->use->looked_at = true;
}
