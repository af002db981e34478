/* Making expressions: SQL text, constants, calls of routines, and keys. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

enum { MAX_SQL_BYTES = 2 << 20 };

static PgExpr *new_expr(PgScope *scope, const PgType *type, const char *sql) {
  size_t length = strlen(sql);
  if (length > MAX_SQL_BYTES)
    SCOPE_REFUSE(scope, "an expression of more than %d bytes", MAX_SQL_BYTES);
  if (scope->statement->error->code) return NULL;
  PgExpr *expr = SCOPE_NEW(scope, PgExpr, 1);
  *expr = (PgExpr){.type = type, .sql = arena_copy(scope->statement->arena, sql, length)};
  return expr;
}

const PgExpr *pgexpr_sql(PgScope *scope, const PgType *type, const char *sql) {
  return new_expr(scope, type, sql);
}

const PgExpr *pgexpr_format(PgScope *scope, const PgType *type, const char *format, ...) {
  if (scope->statement->error->code) return NULL;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *sql = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return new_expr(scope, type, sql);
}

const PgExpr *pgexpr_constant(PgScope *scope, const PgType *type, Datum datum) {
  g_autoptr(GString) sql = g_string_new(NULL);
  bridge_write_constant(scope->statement->bridge, sql, type, datum);
  PgExpr *expr = new_expr(scope, type, sql->str);
  if (!expr) return NULL;
  expr->constant = true;
  expr->datum = datum;
  return expr;
}

const PgExpr *pgexpr_boolean(PgScope *scope, bool boolean) {
  return pgexpr_constant(scope, pgtype(PG_BOOL), riffle_boolean(boolean));
}

const PgExpr *pgexpr_integer(PgScope *scope, int64_t integer) {
  return pgexpr_constant(scope, pgtype(PG_INT4), riffle_integer(scope->statement->pool, integer));
}

bool pgexpr_is_null(const PgExpr *expr) {
  return expr->constant && !expr->datum;
}

const char *pgexpr_join(PgScope *scope, const PgExpr *const *exprs, size_t count,
                        const char *separator) {
  if (scope->statement->error->code) return NULL;
  g_autoptr(GString) sql = g_string_new(NULL);
  for (size_t i = 0; i < count && sql->len <= MAX_SQL_BYTES; i++)
    g_string_append(g_string_append(sql, i ? separator : ""), exprs[i]->sql);
  return arena_copy(scope->statement->arena, sql->str, sql->len);
}

/* The formula for a call, and the SQL of its inputs. Nested calls join it while SQLite has room. */
static PgExprCall *compose(PgScope *scope, const PgRoutine *routine, const PgType *type,
                           Quantifier quantifier, const PgExpr *const *args, size_t count) {
  riffle_pool *pool = scope->statement->pool;
  const Formula *parts[FORMULA_MAX_ARGS];
  const char *inputs[FORMULA_MAX_ARGS];
  size_t used = 0;
  for (size_t i = 0; i < count; i++) {
    const PgExprCall *nested = args[i]->call;
    if (args[i]->constant) {
      parts[i] = formula_constant(pool, args[i]->type, args[i]->datum);
    } else if (nested && used + nested->formula->inputs + count - i <= FORMULA_MAX_ARGS) {
      parts[i] = nested->formula;
      for (size_t j = 0; j < nested->formula->inputs; j++) inputs[used++] = nested->inputs[j];
    } else {
      parts[i] = formula_input(pool, args[i]->type);
      inputs[used++] = args[i]->sql;
    }
  }
  PgExprCall *call = SCOPE_NEW(scope, PgExprCall, 1);
  call->formula = formula_call(pool, routine, type, quantifier, parts, count);
  call->inputs = arena_copy(scope->statement->arena, inputs, used * sizeof *inputs);
  return call;
}

/* PostgreSQL's planner works constants out, so their errors come even if no row is read. */
static const PgExpr *apply(PgScope *scope, const PgRoutine *routine, const PgType *type,
                           Quantifier quantifier, const PgExpr *const *args, size_t count) {
  PgStatement *statement = scope->statement;
  if (count > FORMULA_MAX_ARGS)
    SCOPE_REFUSE(scope, "a call with more than %d arguments", FORMULA_MAX_ARGS);
  if (statement->error->code) return NULL;
  bool constant = !(routine->flags & (ROUTINE_STABLE | ROUTINE_VOLATILE | ROUTINE_SET));
  for (size_t i = 0; i < count; i++) {
    if (pgexpr_is_null(args[i]) && !quantifier && !(routine->flags & ROUTINE_LAX))
      return pgexpr_constant(scope, type, NULL);
    constant &= args[i]->constant;
    flow_look_at(args[i]);
  }
  const PgExprCall *call = compose(scope, routine, type, quantifier, args, count);
  const Formula *formula = call->formula;
  if (constant) {
    PgError error = {0};
    Datum datum =
        formula_evaluate(formula, &(Evaluation){.pool = statement->pool, .error = &error});
    if (!error.code) return pgexpr_constant(scope, type, datum);
    if (!statement->unreached) *statement->error = error;
  }
  g_autoptr(GString) sql = g_string_new(NULL);
  bridge_open_formula(statement->bridge, sql, formula);
  for (size_t i = 0; i < formula->inputs; i++)
    g_string_append(g_string_append(sql, ", "), call->inputs[i]);
  PgExpr *expr = new_expr(scope, type, g_string_append_c(sql, ')')->str);
  if (expr) expr->call = call;
  return expr;
}

const PgExpr *pgexpr_apply(PgScope *scope, const PgRoutine *routine, const PgType *type,
                           const PgExpr *const *args, size_t count) {
  return apply(scope, routine, type, QUANTIFIER_NONE, args, count);
}

const PgExpr *pgexpr_apply_quantified(PgScope *scope, const PgRoutine *routine,
                                      Quantifier quantifier, const PgExpr *left,
                                      const PgExpr *array) {
  return apply(scope, routine, pgtype(PG_BOOL), quantifier, PGEXPR_ARGS(left, array));
}

const char *pgexpr_key(PgScope *scope, const PgExpr *expr) {
  expr = pgexpr_settle(scope, expr);
  if (!expr) return NULL;
  if (!pgtype_is_ordered(expr->type))
    return SCOPE_RAISE(scope, "42883", "could not identify an equality operator for type %s",
                       pgexpr_type_name(scope, expr->type));
  Arena *arena = scope->statement->arena;
  /* SQLite hands a collation up from any operand, so even plain text has to name its own. */
  if (bridge_collates(expr->type))
    return arena_format(arena, "%s COLLATE %s", expr->sql,
                        bridge_collation(scope->statement->bridge, expr->type));
  /* A bare integer in ORDER BY or GROUP BY would be taken for a column's number. */
  return expr->constant ? arena_format(arena, "ifnull(%s, NULL)", expr->sql) : expr->sql;
}

const char *pgexpr_join_keys(PgScope *scope, const PgExpr *const *exprs, size_t count) {
  const PgExpr **keys = SCOPE_NEW(scope, const PgExpr *, count);
  for (size_t i = 0; i < count; i++) {
    const char *key = pgexpr_key(scope, exprs[i]);
    if (!key) return NULL;
    keys[i] = pgexpr_sql(scope, exprs[i]->type, key);
  }
  return pgexpr_join(scope, keys, count, ", ");
}

bool pgexpr_sort_order(PgScope *scope, const PgExpr *expr, const PgQuery__SortBy *order,
                       SortKey *key) {
  if (!expr) return false;
  flow_look_at(expr);
  if (!pgtype_is_ordered(expr->type))
    return SCOPE_RAISE(scope, "42883", "could not identify an ordering operator for type %s",
                       pgexpr_type_name(scope, expr->type));
  if (order->n_use_op) return SCOPE_REFUSE(scope, "ORDER BY with USING");
  bool descending = order->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
  bool nulls_first =
      order->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST ||
      (descending && order->sortby_nulls != PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_LAST);
  *key = (SortKey){expr->type, descending, nulls_first};
  return true;
}

const char *pgexpr_sort_key(PgScope *scope, const PgExpr *expr, const PgQuery__SortBy *order) {
  SortKey key = {0};
  const char *sql = pgexpr_sort_order(scope, expr, order, &key) ? pgexpr_key(scope, expr) : NULL;
  if (!sql) return NULL;
  return arena_format(scope->statement->arena, "%s %s NULLS %s", sql,
                      key.descending ? "DESC" : "ASC", key.nulls_first ? "FIRST" : "LAST");
}
