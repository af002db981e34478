#include "rules/eval/evaluate.h"

#include "rules/eval/constant.h"
#include "rules/eval/library.h"

enum { MAX_LOCALS = RULES_MAX_PARAMETERS + RULES_MAX_LETS };

static const RuleValue HALTED = {.type = RULE_ERROR, .text = "evaluation stopped here"};

typedef const RuleValue *const *Locals;

static const RuleValue *evaluate(Operation *operation, const Expr *expr, Locals locals);

/* False once the operation has halted. */
static bool spend(Operation *operation, size_t cost) {
  operation->spent += cost;
  if (operation->spent > RULES_MAX_EXPRESSIONS && !operation->halt)
    operation->halt = HALT_TOO_MANY_EXPRESSIONS;
  return !operation->halt;
}

static const RuleValue *as_condition(const Operation *operation, const RuleValue *value) {
  if (value->type == RULE_BOOL || value->type == RULE_ERROR) return value;
  return rule_error(operation->lookups->arena, "a condition must be a bool, not %s",
                    rule_type_name(value->type));
}

/* A side that decides the result does so even if the other is an error. */
static const RuleValue *evaluate_logic(Operation *operation, const Expr *expr, Locals locals) {
  const RuleValue *decisive = rule_bool(expr->kind == EXPR_OR);
  const RuleValue *left = evaluate(operation, expr->operands[0], locals);
  if (left == decisive) return left;
  spend(operation, 1);
  const RuleValue *right = evaluate(operation, expr->operands[1], locals);
  return as_condition(operation, right == decisive || left->type == RULE_BOOL ? right : left);
}

static const RuleValue *evaluate_choice(Operation *operation, const Expr *expr, Locals locals) {
  const RuleValue *condition =
      as_condition(operation, evaluate(operation, expr->operands[0], locals));
  spend(operation, condition == rule_bool(false) ? 3 : 1);
  if (condition->type == RULE_ERROR) return condition;
  return evaluate(operation, expr->operands[condition->boolean ? 1 : 2], locals);
}

static const RuleValue *call_function(Operation *operation, const Expr *call,
                                      const RuleValue *const *arguments) {
  const Function *function = call->function;
  if (call->count != function->parameter_count)
    return rule_error(operation->lookups->arena, "%s() takes %zu arguments, not %zu", call->name,
                      function->parameter_count, call->count);
  const RuleValue *locals[MAX_LOCALS];
  for (size_t i = 0; i < function->local_count; i++) {
    const Expr *let = function->locals[i].value;
    if (let) spend(operation, 1);
    locals[i] = let ? evaluate(operation, let, locals) : arguments[i];
  }
  return evaluate(operation, function->result, locals);
}

static const RuleValue *call_lookup(Operation *operation, const Expr *call,
                                    const RuleValue *const *arguments) {
  if (call->count == 1 && arguments[0]->type == RULE_ERROR) return arguments[0];
  if (call->count != 1 || arguments[0]->type != RULE_PATH)
    return rule_error(operation->lookups->arena, "%s() takes one path", call->name);
  return lookup_call(operation->lookups, call->name, arguments[0]);
}

static const RuleValue *evaluate_strict(Operation *operation, const Expr *expr, Locals locals) {
  Arena *arena = operation->lookups->arena;
  const RuleValue **operands = ARENA_NEW(arena, const RuleValue *, expr->count);
  for (size_t i = 0; i < expr->count; i++) {
    if (expr->operands[i])
      operands[i] = evaluate(operation, expr->operands[i], locals);
    else
      spend(operation, 1);
    if (operation->halt) return &HALTED;
  }
  if (expr->kind == EXPR_IS) spend(operation, 1);
  if (expr->kind == EXPR_CALL) return call_function(operation, expr, operands);
  const RuleValue *value = lookup_is_called(expr) ? call_lookup(operation, expr, operands)
                                                  : rules_apply(arena, expr, operands);
  bool builds = expr->kind != EXPR_FIELD && expr->kind != EXPR_INDEX;
  if (value && builds) operation->built_bytes += value->weight;
  if (value && operation->built_bytes <= RULES_MAX_BUILT_BYTES) return value;
  operation->halt = HALT_OWN_LIMIT;
  return &HALTED;
}

static const RuleValue *read_resource(Operation *operation) {
  if (operation->resource) return operation->resource;
  const RulesRequest *request = operation->lookups->request;
  Arena *arena = operation->lookups->arena;
  const riffle_value *fields = request->fetch(request->context, operation->stored);
  if (!fields && operation->method == METHOD_LIST)
    return rule_error(arena, "the document that the query names does not exist");
  return operation->resource = lookup_resource(operation->lookups, operation->stored, fields);
}

static const RuleValue *evaluate_node(Operation *operation, const Expr *expr, Locals locals) {
  Arena *arena = operation->lookups->arena;
  switch (expr->kind) {
  case EXPR_REQUEST: return operation->request;
  case EXPR_RESOURCE: return read_resource(operation);
  case EXPR_LOCAL: return locals[expr->slot];
  case EXPR_WILDCARD:
    if (operation->wildcards[expr->slot]->type != RULE_PLACEHOLDER)
      return operation->wildcards[expr->slot];
    return rule_error(arena, "a query does not say what '%s' is", expr->name);
  case EXPR_UNKNOWN: return rule_error(arena, "there is no variable '%s'", expr->name);
  case EXPR_AND:
  case EXPR_OR: return evaluate_logic(operation, expr, locals);
  case EXPR_CONDITIONAL: return evaluate_choice(operation, expr, locals);
  default: return evaluate_strict(operation, expr, locals);
  }
}

static void count(const ExprTally *tally, const RuleValue *value) {
  if (tally->line) ++*tally->line;
  if (value->type == RULE_BOOL && tally->seen[value->boolean]) ++*tally->seen[value->boolean];
}

static const RuleValue *evaluate(Operation *operation, const Expr *expr, Locals locals) {
  if (!spend(operation, 1)) return &HALTED;
  Step *outer = operation->step;
  if (outer) {
    operation->step = ARENA_NEW(operation->lookups->arena, Step, 1);
    *(outer->last ? &outer->last->next : &outer->first) = operation->step;
    outer->last = operation->step;
  }
  const RuleValue *value = evaluate_node(operation, expr, locals);
  if (operation->tally) count(&operation->tally->exprs[expr->id], value);
  bool *held = operation->lookups->request->held;
  if (held && rule_is_true(value)) held[expr->id] = true;
  if (outer) {
    operation->step->expr = expr;
    operation->step->value = value;
    operation->step = outer;
  }
  return value;
}

const RuleValue *evaluate_allow(Operation *operation, const Allow *allow) {
  static const RuleValue *const NO_LOCALS[1];
  if (operation->tally) ++*operation->tally->allows[allow->id];
  if (allow->condition) return evaluate(operation, allow->condition, NO_LOCALS);
  spend(operation, 1);
  return rule_bool(true);
}
