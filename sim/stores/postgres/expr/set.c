/*
 * Set-returning functions. Each gives a list. Those that run side by side are zipped into one list
 * of rows, which BRIDGE_ROWS turns into a table.
 */
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/builtin.h"

#include <string.h>

typedef struct PgSets {
  const char *alias;
  const PgExpr *lists[FORMULA_MAX_ARGS];
  size_t count;
} PgSets;

/* The columns of a function in FROM, as they are gathered. */
typedef struct Columns {
  PgScope *scope;
  PgSets sets;
  GPtrArray *exprs, *names;
  bool scalar;
} Columns;

static Datum zip(const RoutineCall *call) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (size_t index = 0;; index++) {
    Datum row[FORMULA_MAX_ARGS];
    bool any = false;
    for (size_t i = 0; i < call->count; i++) {
      row[i] = riffle_item(call->args[i], index);
      any |= row[i] != NULL;
    }
    if (!any) return result_list(call, rows);
    datum_append(rows, riffle_list(call->pool, row, call->count));
  }
}

static Datum items_or_null(const RoutineCall *call) {
  return call->args[0] ? call->args[0] : RIFFLE_LIST_OF(call->pool, NULL);
}

/* Stands for rows and lists of rows, which are only ever taken apart. */
static const PgType *opaque_list(PgScope *scope) {
  return pgtype_array(scope->statement->pool, pgtype(PG_VOID));
}

static const char *new_alias(PgScope *scope) {
  return arena_format(scope->statement->arena, "set%d", ++scope->statement->aliases);
}

/* Adds a list, unless it is there, and gives its item in the row in hand. */
static const PgExpr *add_list(PgScope *scope, PgSets *sets, const PgExpr *list) {
  if (!list) return NULL;
  size_t index = 0;
  while (index < sets->count && strcmp(sets->lists[index]->sql, list->sql) != 0) index++;
  if (index == FORMULA_MAX_ARGS)
    return SCOPE_REFUSE(scope, "more than %d set-returning functions side by side",
                        FORMULA_MAX_ARGS);
  if (index == sets->count) sets->lists[sets->count++] = list;
  return pgexpr_member(scope, pgexpr_format(scope, opaque_list(scope), "%s.item", sets->alias),
                       index, list->type->element);
}

static const char *table_of(PgScope *scope, const PgSets *sets) {
  static const PgRoutine ZIP = {.body = zip, .flags = ROUTINE_LAX | ROUTINE_SET};
  const PgExpr *rows = pgexpr_apply(scope, &ZIP, opaque_list(scope), sets->lists, sets->count);
  if (!rows) return NULL;
  return arena_format(scope->statement->arena, BRIDGE_ROWS "(%s) AS %s", rows->sql, sets->alias);
}

const char *pgexpr_items_query(PgScope *scope, const PgExpr *array) {
  static const PgRoutine ITEMS = {.body = items_or_null, .flags = ROUTINE_LAX};
  /* The alias is fixed, so that the same expression has the same text. */
  PgSets sets = {.alias = "items"};
  const PgExpr *item = add_list(scope, &sets, pgexpr_apply(scope, &ITEMS, array->type, &array, 1));
  const char *table = table_of(scope, &sets);
  return table ? arena_format(scope->statement->arena, "SELECT %s FROM %s", item->sql, table)
               : NULL;
}

const PgExpr *pgexpr_select_from_set(PgScope *scope, const PgExpr *list) {
  if (!list) return NULL;
  if (!scope->allows_sets)
    return SCOPE_RAISE(scope, "0A000", "set-returning functions are not allowed in %s",
                       scope->clause ? scope->clause : "this context");
  if (scope->has_aggregates || scope->has_windows || scope->set_calls)
    return SCOPE_REFUSE(scope, "an aggregate, a window or a set inside a set-returning function");
  if (!scope->sets) {
    scope->sets = SCOPE_NEW(scope, PgSets, 1);
    scope->sets->alias = new_alias(scope);
  }
  scope->set_calls++;
  return add_list(scope, scope->sets, list);
}

const char *pgexpr_sets(PgScope *scope) {
  return table_of(scope, scope->sets);
}

size_t pgexpr_set_count(const PgScope *scope) {
  return scope->sets ? scope->sets->count : 0;
}

static const PgType *defined_record(PgScope *scope, Node *const *definitions, size_t count) {
  riffle_pool *pool = scope->statement->pool;
  const PgType **types = SCOPE_NEW(scope, const PgType *, count);
  const riffle_value **names = SCOPE_NEW(scope, const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    names[i] = riffle_string(pool, definitions[i]->column_def->colname);
    types[i] = pgexpr_type(scope, definitions[i]->column_def->type_name);
    if (!types[i]) return NULL;
  }
  return pgtype_record(pool, riffle_list(pool, names, count), types);
}

static void add_column(Columns *columns, const PgExpr *expr, const char *name) {
  g_ptr_array_add(columns->exprs, (void *)expr);
  g_ptr_array_add(columns->names, (void *)name);
}

/* Adds the columns of one function, whose result is a list of rows or, if not `is_set`, one row. */
static bool add_result(Columns *columns, const PgExpr *result, bool is_set, const char *name) {
  PgScope *scope = columns->scope;
  if (result && !is_set)
    result = pgexpr_list(scope, pgtype_array(scope->statement->pool, result->type), &result, 1);
  const PgExpr *item = add_list(scope, &columns->sets, result);
  if (!item) return false;
  const PgType *type = item->type;
  columns->scalar = type->kind != PG_RECORD;
  if (columns->scalar) add_column(columns, item, name);
  for (size_t i = 0; !columns->scalar && i < type->labels->length; i++)
    add_column(columns, pgexpr_member(scope, item, i, type->fields[i]),
               type->labels->items[i]->text);
  return true;
}

static bool add_function(Columns *columns, const Node *node, const PgType *defined,
                         const char *label) {
  PgScope *scope = columns->scope;
  const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
  PgDefinedCall own = {.columns = defined};
  if (call) scope->statement->hooks->defined(scope, call, &own);
  if (own.result || scope->statement->error->code)
    return add_result(columns, own.result, own.is_set, own.column ? own.column : label);
  if (!call || call->func_variadic || call->over || call->agg_filter || call->agg_distinct ||
      call->n_agg_order)
    return add_result(columns, pgexpr_settle(scope, pgexpr_translate(scope, node)), false, label);
  const char *name = pgexpr_builtin_name(scope, call->funcname, call->n_funcname);
  const PgExpr **args = pgexpr_translate_all(scope, call->args, call->n_args);
  if (!args) return false;
  /* unnest(a, b) is short for ROWS FROM (unnest(a), unnest(b)). */
  bool spreads = call->n_args > 1 && strcmp(name, "unnest") == 0;
  size_t count = spreads ? 1 : call->n_args;
  for (size_t i = 0; i < (spreads ? call->n_args : 1); i++) {
    Overload overload;
    if (!pgexpr_bind_function(scope, name, args + i, count, &overload)) return false;
    unsigned flags = overload.routine->flags;
    if (flags & (ROUTINE_AGGREGATE | ROUTINE_WINDOW))
      return SCOPE_RAISE(scope, "42803",
                         "aggregate functions are not allowed in functions in FROM");
    if (defined && overload.result)
      return SCOPE_RAISE(
          scope, "42601",
          "a column definition list is only allowed for functions returning \"record\"");
    if (defined) overload.result = defined;
    if (!add_result(columns, pgexpr_invoke(scope, &overload, args + i, count), flags & ROUTINE_SET,
                    overload.column ? overload.column
                    : spreads       ? name
                                    : label))
      return false;
  }
  return true;
}

static bool add_functions(Columns *columns, const PgQuery__RangeFunction *range) {
  for (size_t i = 0; i < range->n_functions; i++) {
    Node *const *pair = range->functions[i]->list->items;
    const PgQuery__List *own = NODE_IS(pair[1], LIST) ? pair[1]->list : NULL;
    size_t count = own ? own->n_items : range->n_coldeflist;
    const PgType *defined =
        count ? defined_record(columns->scope, own ? own->items : range->coldeflist, count) : NULL;
    const char *label = range->alias && range->n_functions == 1 ? range->alias->aliasname
                                                                : pgexpr_column_name(pair[0]);
    if (!add_function(columns, pair[0], defined, label)) return false;
  }
  return true;
}

static bool finish_source(const Columns *columns, const char *name, PgRowSource *source) {
  Arena *arena = columns->scope->statement->arena;
  size_t count = columns->exprs->len;
  *source =
      (PgRowSource){.sql = table_of(columns->scope, &columns->sets),
                    .name = name,
                    .scalar = columns->scalar && count == 1,
                    .count = count,
                    .columns = arena_copy(arena, columns->exprs->pdata, count * sizeof(void *)),
                    .names = arena_copy(arena, columns->names->pdata, count * sizeof(void *))};
  return source->sql != NULL;
}

bool pgexpr_from_records(PgScope *scope, const PgExpr *records, PgRowSource *source) {
  g_autoptr(GPtrArray) exprs = g_ptr_array_new();
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  Columns columns = {
      .scope = scope, .sets.alias = new_alias(scope), .exprs = exprs, .names = names};
  return add_result(&columns, records, true, NULL) && finish_source(&columns, NULL, source);
}

bool pgexpr_from_function(PgScope *scope, const PgQuery__RangeFunction *range,
                          PgRowSource *source) {
  g_autoptr(GPtrArray) exprs = g_ptr_array_new();
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  Columns columns = {
      .scope = scope, .sets.alias = new_alias(scope), .exprs = exprs, .names = names};
  if (!add_functions(&columns, range)) return false;
  if (range->ordinality)
    add_column(&columns, pgexpr_format(scope, pgtype(PG_INT8), "%s.ordinal", columns.sets.alias),
               "ordinality");
  const PgQuery__Alias *alias = range->alias;
  if (alias && alias->n_colnames > names->len)
    return SCOPE_RAISE(scope, "42P10",
                       "table \"%s\" has %u columns available but %zu columns specified",
                       alias->aliasname, names->len, alias->n_colnames);
  for (size_t i = 0; alias && i < alias->n_colnames; i++)
    names->pdata[i] = alias->colnames[i]->string->sval;
  return finish_source(&columns, pgexpr_column_name(range->functions[0]->list->items[0]), source);
}
