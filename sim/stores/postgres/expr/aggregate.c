/* Calls of aggregates and of window functions. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/list_text.h"

#include <string.h>

const char *pgexpr_fold(PgScope *scope, const PgRoutine *routine, const PgType *type,
                        Aggregation aggregation, const PgExpr *const *args, size_t count) {
  PgStatement *statement = scope->statement;
  const char *inputs = pgexpr_join(scope, args, count + aggregation.key_count, ", ");
  if (!inputs) return NULL;
  const Formula *parts[FORMULA_MAX_ARGS];
  for (size_t i = 0; i < count; i++) parts[i] = formula_input(statement->pool, args[i]->type);
  aggregation.call = formula_call(statement->pool, routine, type, QUANTIFIER_NONE, parts, count);
  g_autoptr(GString) sql = g_string_new(NULL);
  bridge_open_aggregation(statement->bridge, sql, aggregation);
  return arena_format(statement->arena, "%s, %s)", sql->str, inputs);
}

static bool is_among(const PgExpr *expr, const PgExpr *const *exprs, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcmp(exprs[i]->sql, expr->sql) == 0) return true;
  return false;
}

static const char *folded_call(PgScope *scope, const PgQuery__FuncCall *node,
                               const Overload *overload, const PgExpr *const *args, size_t count) {
  size_t key_count = node->n_agg_order;
  const PgExpr **inputs = SCOPE_NEW(scope, const PgExpr *, count + key_count);
  SortKey *keys = SCOPE_NEW(scope, SortKey, key_count);
  memcpy(inputs, args, count * sizeof *args);
  for (size_t i = 0; i < key_count; i++) {
    const PgQuery__SortBy *order = node->agg_order[i]->sort_by;
    const PgExpr *key = inputs[count + i] =
        node->agg_within_group ? args[node->n_args + i]
                               : pgexpr_settle(scope, pgexpr_translate(scope, order->node));
    if (!pgexpr_sort_order(scope, key, order, &keys[i])) return NULL;
    if (node->agg_distinct && !is_among(key, args, count))
      return SCOPE_RAISE(
          scope, "42P10",
          "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
  }
  if (node->agg_distinct && !pgexpr_join_keys(scope, args, count)) return NULL;
  Aggregation aggregation = {
      .keys = keys, .key_count = (uint32_t)key_count, .distinct = node->agg_distinct != 0};
  return pgexpr_fold(scope, overload->routine, overload->result, aggregation, inputs, count);
}

static Datum check_place(const RoutineCall *call) {
  Datum place = call->args[0];
  if (place && place->integer >= call->args[1]->integer) return place;
  if (!place || call->args[1]->integer == 0)
    return pgerror_refuse(call->error, "a window function's NULL or negative offset");
  return pgerror_raise(call->error, call->routine->variant ? "22014" : "22016",
                       "argument of %s must be greater than zero", call->routine->name);
}

/* SQLite's window functions take only the counts and offsets that are in their usual range. */
static const PgExpr *checked_place(PgScope *scope, const char *name, const PgExpr *place) {
  static const PgRoutine TILES = {"ntile", .body = check_place, .flags = ROUTINE_LAX,
                                  .variant = true};
  static const PgRoutine PLACE = {"nth_value", .body = check_place, .flags = ROUTINE_LAX};
  bool is_offset = strcmp(name, "lag") == 0 || strcmp(name, "lead") == 0;
  return pgexpr_apply(scope, strcmp(name, TILES.name) == 0 ? &TILES : &PLACE, place->type,
                      PGEXPR_ARGS(place, pgexpr_integer(scope, !is_offset)));
}

static const char *native_call(PgScope *scope, const PgQuery__FuncCall *node, const char *name,
                               const PgExpr *const *given, size_t count) {
  const PgExpr **args = arena_copy(scope->statement->arena, given, count * sizeof *given);
  /* The order does not bear on a count, but it has to be valid. */
  for (size_t i = 0; i < node->n_agg_order; i++)
    pgexpr_translate(scope, node->agg_order[i]->sort_by->node);
  if (count && strcmp(name, "count") == 0) flow_ignore(args[0]);
  size_t place = strcmp(name, "ntile") == 0 ? 0 : 1;
  if (place < count) args[place] = checked_place(scope, name, args[place]);
  const char *list = node->agg_distinct ? pgexpr_join_keys(scope, args, count)
                                        : pgexpr_join(scope, args, count, ", ");
  if (!list) return NULL;
  return arena_format(scope->statement->arena, "%s(%s%s)", name,
                      node->agg_distinct ? "DISTINCT " : "", list);
}

static bool check_form(PgScope *scope, const PgQuery__FuncCall *node, const PgRoutine *routine) {
  const char *name = routine->name;
  bool is_window = routine->flags & ROUTINE_WINDOW;
  if (is_window && !node->over)
    return SCOPE_RAISE(scope, "42809", "window function %s requires an OVER clause", name);
  if (!(routine->flags & ROUTINE_WITHIN) != !node->agg_within_group)
    return SCOPE_RAISE(scope, "42809", "WITHIN GROUP is for ordered-set aggregates, which %s %s",
                       name, node->agg_within_group ? "is not" : "is");
  if (!is_window && !node->n_args && !node->agg_star && !node->agg_within_group)
    return SCOPE_RAISE(scope, "42809",
                       "%s(*) must be used to call a parameterless aggregate function", name);
  if (node->over && (node->agg_distinct || node->n_agg_order || (is_window && node->agg_filter)))
    return SCOPE_RAISE(scope, "0A000", "%s is not implemented for window functions",
                       node->agg_distinct  ? "DISTINCT"
                       : node->n_agg_order ? "aggregate ORDER BY"
                                           : "FILTER");
  return true;
}

static bool check_place_in_query(PgScope *scope, bool windowed) {
  const char *clause = scope->clause ? scope->clause : "this context";
  if (scope->set_calls)
    return SCOPE_RAISE(
        scope, "0A000",
        "aggregate and window function calls cannot contain set-returning function calls");
  if (scope->has_windows)
    return windowed ? SCOPE_RAISE(scope, "42P20", "window function calls cannot be nested")
                    : SCOPE_RAISE(scope, "42803",
                                  "aggregate function calls cannot contain window function calls");
  if (windowed)
    return scope->allows_windows ||
           SCOPE_RAISE(scope, "42P20", "window functions are not allowed in %s", clause);
  if (scope->has_aggregates)
    return SCOPE_RAISE(scope, "42803", "aggregate function calls cannot be nested");
  return scope->allows_aggregates ||
         SCOPE_RAISE(scope, "42803", "aggregate functions are not allowed in %s", clause);
}

static bool folds_in_order(PgScope *scope, const PgQuery__FuncCall *node, const char *name) {
  static const char *const RANKS[] = {"rank", "dense_rank", "percent_rank", "cume_dist", NULL};
  if (node->over) return !g_strv_contains(RANKS, name);
  if (!g_str_has_suffix(name, "_agg") || node->agg_distinct) return false;
  /* Rows that tie in a sort by the collected value itself cannot be told apart. */
  const PgExpr *value = node->n_agg_order ? pgexpr_translate(scope, node->args[0]) : NULL;
  for (size_t i = 0; value && !strstr(name, "object") && i < node->n_agg_order; i++) {
    const PgExpr *key = pgexpr_translate(scope, node->agg_order[i]->sort_by->node);
    if (key && g_str_equal(key->sql, value->sql)) return false;
  }
  return true;
}

const PgExpr *pgexpr_aggregate(PgScope *scope, const PgQuery__FuncCall *node,
                               const Overload *overload, const PgExpr *const *args, size_t count,
                               const char *ungrouped) {
  const PgRoutine *routine = overload->routine;
  if (!check_form(scope, node, routine)) return NULL;
  if (overload->result->element && overload->result->element->kind == PG_ARRAY)
    return array_refuse_dimensions(scope->statement->error);
  const char *call = routine->flags & ROUTINE_NATIVE
                         ? native_call(scope, node, routine->name, args, count)
                         : folded_call(scope, node, overload, args, count);
  if (!call) return NULL;
  scope->folds_in_order |= folds_in_order(scope, node, routine->name);
  g_autoptr(GString) sql = g_string_new(call);
  if (node->agg_filter) {
    const PgExpr *filter =
        pgexpr_require(scope, pgexpr_translate(scope, node->agg_filter), PG_BOOL, "FILTER");
    if (!filter) return NULL;
    g_string_append_printf(sql, " FILTER (WHERE %s)", filter->sql);
  }
  const char *window = node->over ? pgexpr_window(scope, node->over) : NULL;
  if (!check_place_in_query(scope, node->over)) return NULL;
  if (window) {
    g_string_append_printf(sql, " OVER (%s)", window);
    scope->has_windows = true;
  } else {
    scope->has_aggregates = true;
    scope->ungrouped = ungrouped;
  }
  return pgexpr_sql(scope, overload->result, sql->str);
}
