/* Function calls. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

static bool report(PgScope *scope, OverloadVerdict verdict, const char *name,
                   const PgExpr *const *args, size_t count) {
  g_autoptr(GString) use = g_string_new(name);
  g_string_append_c(use, '(');
  for (size_t i = 0; i < count; i++) {
    g_string_append_printf(use, "%s%s", i ? ", " : "", pgexpr_type_name(scope, args[i]->type));
    if (pgtype_is_opaque(args[i]->type)) verdict = OVERLOAD_NO_SUCH_NAME;
  }
  g_string_append_c(use, ')');
  switch (verdict) {
  case OVERLOAD_NO_MATCH:
    return SCOPE_RAISE(scope, "42883", "function %s does not exist", use->str);
  case OVERLOAD_AMBIGUOUS:
    return SCOPE_RAISE(scope, "42725", "function %s is not unique", use->str);
  case OVERLOAD_UNDETERMINED:
    return SCOPE_RAISE(scope, "42804",
                       "could not determine polymorphic type because input has type unknown");
  default: return SCOPE_REFUSE(scope, "the function %s", use->str);
  }
}

bool pgexpr_bind_arguments(PgScope *scope, const Overload *overload, const PgExpr **args,
                           size_t count) {
  for (size_t i = 0; i < count; i++) {
    const PgType *type = overload->parameters[i];
    args[i] = type->kind == PG_UNKNOWN ? pgexpr_settle_untyped(scope, args[i])
                                       : pgexpr_coerce(scope, args[i], type, CAST_IMPLICIT);
  }
  return !scope->statement->error->code;
}

bool pgexpr_bind_function(PgScope *scope, const char *name, const PgExpr **args, size_t count,
                          Overload *overload) {
  PgStatement *statement = scope->statement;
  if (count > FORMULA_MAX_ARGS)
    SCOPE_RAISE(scope, "54023", "cannot pass more than %d arguments to a function",
                FORMULA_MAX_ARGS);
  if (statement->error->code) return false;
  const PgType *types[FORMULA_MAX_ARGS];
  for (size_t i = 0; i < count; i++) types[i] = args[i]->type;
  if (!statement->hooks->supports(scope, name, types, count)) return false;
  OverloadVerdict verdict =
      g_ascii_isalpha(*name) ? overload_resolve(statement->pool, bridge_routines(statement->bridge),
                                                name, types, count, overload)
                             : OVERLOAD_NO_SUCH_NAME;
  if (verdict != OVERLOAD_FOUND ||
      !(overload->routine->body || overload->routine->flags & ROUTINE_NATIVE))
    return report(scope, verdict, name, args, count);
  for (size_t i = 0; i < count; i++)
    statement->widened_arguments +=
        !args[i]->constant && pgtype_is_integer(types[i]) && types[i] != overload->parameters[i];
  return pgexpr_bind_arguments(scope, overload, args, count);
}

const PgExpr *pgexpr_invoke(PgScope *scope, const Overload *overload, const PgExpr *const *args,
                            size_t count) {
  PgStatement *statement = scope->statement;
  const PgRoutine *routine = overload->routine;
  if (!overload->result)
    return SCOPE_RAISE(scope, "42601",
                       "a column definition list is required for functions returning \"record\"");
  statement->volatile_calls += (routine->flags & ROUTINE_VOLATILE) != 0;
  if (routine->flags & (ROUTINE_STABLE | ROUTINE_VOLATILE) &&
      !statement->hooks->called(scope, routine, args, count))
    return NULL;
  const PgType *type = overload->result;
  if (routine->flags & ROUTINE_SET) type = pgtype_array(statement->pool, type);
  const PgExpr *result = pgexpr_apply(scope, routine, type, args, count);
  return flow_from_call(
      scope, routine->flags & ROUTINE_PARSES ? pgexpr_check_domains(scope, result) : result,
      routine, args, count);
}

const PgExpr *pgexpr_function(PgScope *scope, const char *name, const PgExpr *const *args,
                              size_t count) {
  const PgExpr **bound = arena_copy(scope->statement->arena, args, count * sizeof *args);
  Overload overload;
  if (!pgexpr_bind_function(scope, name, bound, count, &overload)) return NULL;
  return pgexpr_invoke(scope, &overload, bound, count);
}

static const PgExpr *now_as(PgScope *scope, PgKind kind, int32_t decimals) {
  return pgexpr_coerce(scope, pgexpr_function(scope, "now", NULL, 0),
                       pgtype_limited(scope->statement->pool, kind, decimals, 0), CAST_EXPLICIT);
}

const PgExpr *pgexpr_keyword_function(PgScope *scope, const PgQuery__SQLValueFunction *node) {
  switch (node->op) {
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE:
    return now_as(scope, PG_DATE, PGTYPE_NO_LIMIT);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP:
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP_N:
    return now_as(scope, PG_TIMESTAMPTZ, node->typmod);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME:
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME_N:
    return now_as(scope, PG_TIME, node->typmod);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP:
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N:
    return now_as(scope, PG_TIMESTAMP, node->typmod);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_ROLE:
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_USER:
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_USER:
    return pgexpr_function(scope, "current_user", NULL, 0);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_SESSION_USER:
    return pgexpr_function(scope, "session_user", NULL, 0);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_CATALOG:
    return pgexpr_function(scope, "current_database", NULL, 0);
  case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_SCHEMA:
    return pgexpr_function(scope, "current_schema", NULL, 0);
  default: {
    Node whole = {.node_case = PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION,
                  .sqlvalue_function = (void *)node};
    return SCOPE_REFUSE(scope, "%s", pgexpr_column_name(&whole));
  }
  }
}

/* The one built-in function that is usually called with named arguments. */
static const PgExpr *make_interval(PgScope *scope, const PgQuery__FuncCall *node) {
  static const char *const NAMES[] = {"years", "months", "weeks", "days", "hours", "mins", "secs"};
  enum { COUNT = G_N_ELEMENTS(NAMES) };
  const PgExpr *args[COUNT] = {0};
  for (size_t i = 0; i < node->n_args; i++) {
    const Node *arg = node->args[i];
    size_t place = i;
    if (NODE_IS(arg, NAMED_ARG_EXPR)) {
      for (place = 0; place < COUNT && strcmp(NAMES[place], arg->named_arg_expr->name) != 0;)
        place++;
      arg = arg->named_arg_expr->arg;
    }
    if (place >= COUNT || args[place])
      return SCOPE_RAISE(scope, "42883", "function make_interval does not take these arguments");
    args[place] = pgexpr_translate(scope, arg);
  }
  for (size_t i = 0; i < COUNT; i++)
    if (!args[i]) args[i] = pgexpr_integer(scope, 0);
  return pgexpr_function(scope, "make_interval", args, COUNT);
}

/* Functions of one argument that are defined by other means than a routine. NULL for the rest. */
static const PgExpr *rewritten(PgScope *scope, const char *name, const PgExpr *arg) {
  riffle_pool *pool = scope->statement->pool;
  const PgType *type = pgtype_find(name);
  if (type && type->kind != PG_UNKNOWN && cast_exists(arg->type, type, CAST_EXPLICIT))
    return pgexpr_coerce(scope, arg, type, CAST_EXPLICIT);
  if (strcmp(name, "age") == 0)
    return pgexpr_function(scope, name, PGEXPR_ARGS(now_as(scope, PG_DATE, PGTYPE_NO_LIMIT), arg));
  if (strcmp(name, "pg_typeof") == 0)
    return pgexpr_constant(scope, pgtype(PG_TEXT),
                           riffle_string(pool, pgtype_name(pool, arg->type)));
  return NULL;
}

/* The arguments, followed by what WITHIN GROUP sorts. */
static const PgExpr **translate_arguments(PgScope *scope, const PgQuery__FuncCall *node,
                                          size_t count) {
  Node **nodes = SCOPE_NEW(scope, Node *, count);
  for (size_t i = 0; i < count; i++)
    nodes[i] = i < node->n_args ? node->args[i] : node->agg_order[i - node->n_args]->sort_by->node;
  return pgexpr_translate_all(scope, nodes, count);
}

/* NULL with no error if the schema defines no such function. */
static const PgExpr *defined_call(PgScope *scope, const PgQuery__FuncCall *node) {
  const PgScope before = *scope;
  scope->has_aggregates = scope->has_windows = false;
  scope->set_calls = 0;
  PgDefinedCall call = {0};
  scope->statement->hooks->defined(scope, node, &call);
  const PgExpr *expr = call.is_set ? pgexpr_select_from_set(scope, call.result) : call.result;
  scope->has_aggregates |= before.has_aggregates;
  scope->has_windows |= before.has_windows;
  scope->set_calls += before.set_calls;
  return expr;
}

const PgExpr *pgexpr_call(PgScope *scope, const PgQuery__FuncCall *node) {
  const PgExpr *defined = defined_call(scope, node);
  if (defined || scope->statement->error->code) return defined;
  const PgExpr *range = pgexpr_range_constructor(scope, node);
  if (range || scope->statement->error->code) return range;
  const char *name = pgexpr_builtin_name(scope, node->funcname, node->n_funcname);
  if (!name) return NULL;
  if (node->func_variadic) return SCOPE_REFUSE(scope, "VARIADIC in a call of %s", name);
  bool plain = !node->agg_star && !node->agg_distinct && !node->n_agg_order && !node->agg_filter &&
               !node->over;
  if (plain && strcmp(name, "make_interval") == 0) return make_interval(scope, node);
  const PgScope before = *scope;
  scope->has_aggregates = scope->has_windows = false;
  scope->set_calls = 0;
  size_t count = node->n_args + (node->agg_within_group ? node->n_agg_order : 0);
  const PgExpr **args = translate_arguments(scope, node, count);
  const PgExpr *expr = args && plain && count == 1 ? rewritten(scope, name, args[0]) : NULL;
  Overload overload;
  if (args && !expr && pgexpr_bind_function(scope, name, args, count, &overload)) {
    unsigned flags = overload.routine->flags;
    if (flags & (ROUTINE_AGGREGATE | ROUTINE_WINDOW))
      expr = pgexpr_aggregate(scope, node, &overload, args, count, before.ungrouped);
    else if (!plain)
      SCOPE_RAISE(scope, "42809", "%s is not an aggregate function or a window function", name);
    else
      expr = pgexpr_invoke(scope, &overload, args, count);
    if (flags & ROUTINE_AGGREGATE && !node->over && scope->own_columns == before.own_columns &&
        scope->outer_columns > before.outer_columns)
      SCOPE_REFUSE(scope, "an aggregate in a subquery whose columns are all of an outer query");
    if (flags & ROUTINE_SET) expr = pgexpr_select_from_set(scope, expr);
  }
  scope->has_aggregates |= before.has_aggregates;
  scope->has_windows |= before.has_windows;
  scope->set_calls += before.set_calls;
  return expr;
}
