#include "sim/stores/postgres/plan/select.h"

#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/from.h"
#include "sim/stores/postgres/plan/locking.h"
#include "sim/stores/postgres/plan/values.h"
#include "sim/stores/postgres/plan/variants.h"
#include "sim/stores/postgres/plan/where.h"
#include "sim/stores/postgres/plan/with.h"

/* An item of a select list, after `*` has been expanded. */
typedef struct Target {
  const char *name;
  const Node *node;   /* or else... */
  const Field *field; /* ...a field, of `owner` */
  Scope *owner;
  const PgExpr *expr;
  bool is_volatile;
} Target;

typedef struct Select {
  Scope *scope;
  const PgQuery__SelectStmt *node;
  Typing typing;
  GPtrArray *targets;
  GPtrArray *sort_keys;     /* expressions */
  GPtrArray *distinct_keys; /* for DISTINCT ON */
  bool sorts_on_volatile;
  bool filters_on_volatile;
  size_t sort_start; /* in `tail` */
  bool grouped;
  const char *groups_descending; /* their keys, as an ORDER BY would list them; or NULL */
  size_t grouped_sets;           /* set-returning functions in GROUP BY, which run before it */
  GString *from;
  GString *tail; /* from WHERE on */
} Select;

static void add_target(Select *select, Target target) {
  Target *copy = SCOPE_NEW(select->scope, Target, 1);
  *copy = target;
  g_ptr_array_add(select->targets, copy);
}

static bool is_star(const Node *node) {
  return NODE_IS(node, COLUMN_REF) &&
         NODE_IS(node->column_ref->fields[node->column_ref->n_fields - 1], A_STAR);
}

static void add_fields(Select *select, const GPtrArray *fields, Scope *owner) {
  for (guint i = 0; i < fields->len; i++) {
    const Field *field = fields->pdata[i];
    add_target(select, (Target){field->name, .field = field, .owner = owner});
  }
}

static bool is_star_of_row(const Node *node) {
  return NODE_IS(node, A_INDIRECTION) &&
         NODE_IS(node->a_indirection->indirection[node->a_indirection->n_indirection - 1], A_STAR);
}

/* As in PostgreSQL, `(row).*` is short for `(row).a, (row).b`, and evaluates the row for each. */
static bool add_members(Select *select, const Node *star) {
  Scope *scope = select->scope;
  Arena *arena = scope->planner->plan->arena;
  Node *whole = node_copy(arena, star);
  size_t last = --whole->a_indirection->n_indirection;
  const PgExpr *row = pgexpr_translate(&scope->base, whole);
  if (!row || row->type->kind != PG_RECORD)
    return pgerror_raise(SCOPE_ERROR(scope), "42809", "only a row can be followed by .*");
  for (size_t i = 0; i < row->type->labels->length; i++) {
    const char *name = row->type->labels->items[i]->text;
    Node *member = node_copy(arena, star);
    member->a_indirection->indirection[last] = node_of_text(arena, name);
    add_target(select, (Target){name, .node = member});
  }
  return true;
}

static bool list_targets(Select *select, Node *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const PgQuery__ResTarget *item = nodes[i]->res_target;
    if (is_star_of_row(item->val)) {
      if (!add_members(select, item->val)) return false;
      continue;
    }
    if (!is_star(item->val)) {
      const char *name = *item->name ? item->name : pgexpr_column_name(item->val);
      add_target(select, (Target){name, .node = item->val});
      continue;
    }
    Scope *owner = NULL;
    const GPtrArray *fields = scope_star(select->scope, item->val->column_ref, &owner);
    if (!fields) return false;
    add_fields(select, fields, owner);
  }
  return true;
}

static const PgExpr *translate_target(Scope *scope, Target *target) {
  if (target->expr) return target->expr;
  size_t calls = scope->planner->volatile_calls;
  target->expr = target->node ? pgexpr_translate(&scope->base, target->node)
                              : scope_use(scope, target->owner, target->field);
  target->is_volatile = scope->planner->volatile_calls > calls;
  return target->expr;
}

static bool translate_targets(Select *select) {
  for (guint i = 0; i < select->targets->len; i++) {
    if (!translate_target(select->scope, select->targets->pdata[i])) return false;
  }
  return true;
}

/* The output that a term of ORDER BY or GROUP BY names or numbers. NULL if it is an expression. */
static Target *find_target(Select *select, const Node *term, bool prefers_input) {
  Scope *scope = select->scope;
  if (NODE_IS(term, A_CONST)) {
    bool numbered = term->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL;
    int position = numbered ? term->a_const->ival->ival : 0;
    if (position >= 1 && (guint)position <= select->targets->len)
      return select->targets->pdata[position - 1];
    return pgerror_raise(SCOPE_ERROR(scope), "42P10",
                         "a constant in %s must be a position in the select list",
                         scope->base.clause);
  }
  if (!NODE_IS(term, COLUMN_REF) || term->column_ref->n_fields != 1) return NULL;
  const char *name = node_text(term->column_ref->fields[0]);
  if (!name || (prefers_input && scope_find_field(scope, name))) return NULL;
  Target *found = NULL;
  for (guint i = 0; i < select->targets->len; i++) {
    Target *target = select->targets->pdata[i];
    if (!g_str_equal(target->name, name) || !translate_target(scope, target)) continue;
    if (found && !g_str_equal(found->expr->sql, target->expr->sql))
      return pgerror_raise(SCOPE_ERROR(scope), "42702", "%s \"%s\" is ambiguous",
                           scope->base.clause, name);
    found = target;
  }
  return found;
}

static const PgExpr *translate_term(Select *select, const Node *term, bool prefers_input) {
  Scope *scope = select->scope;
  Target *target = find_target(select, term, prefers_input);
  if (SCOPE_ERROR(scope)->code) return NULL;
  if (!target) return pgexpr_settle(&scope->base, pgexpr_translate(&scope->base, term));
  target->expr = pgexpr_settle(&scope->base, translate_target(scope, target));
  select->sorts_on_volatile |= target->is_volatile;
  return target->expr;
}

static bool plan_groups(Select *select) {
  Scope *scope = select->scope;
  size_t count = select->node->n_group_clause;
  const PgExpr **groups = SCOPE_NEW(scope, const PgExpr *, count);
  PgScope *base = scope_clause(scope, "GROUP BY");
  base->allows_sets = true;
  for (size_t i = 0; i < count; i++) {
    if (NODE_IS(select->node->group_clause[i], GROUPING_SET))
      return pgerror_refuse(SCOPE_ERROR(scope), "GROUPING SETS, ROLLUP or CUBE");
    size_t volatile_calls = scope->planner->volatile_calls;
    groups[i] = translate_term(select, select->node->group_clause[i], true);
    /* SQLite would call it again for the select list. */
    if (scope->planner->volatile_calls > volatile_calls)
      return pgerror_refuse(SCOPE_ERROR(scope), "a volatile function in GROUP BY");
    const char *key = groups[i] ? pgexpr_key(base, groups[i]) : NULL;
    if (!key) return false;
    flow_group(groups[i]);
    /* SQLite would take a number for a position. */
    g_string_append_printf(select->tail, "%s%s", i ? ", " : " GROUP BY ",
                           groups[i]->constant ? "NULL" : key);
    select->groups_descending =
        SCOPE_FORMAT(scope, "%s%s%s DESC", i ? select->groups_descending : "", i ? ", " : "",
                     groups[i]->constant ? "NULL" : key);
  }
  select->grouped_sets = count ? pgexpr_set_count(base) : 0;
  base->groups = groups;
  base->group_count = count;
  base->ungrouped = NULL;
  return true;
}

static bool plan_having(Select *select) {
  if (!select->node->having_clause) return true;
  PgScope *base = scope_clause(select->scope, "HAVING");
  base->allows_aggregates = true;
  const PgExpr *condition = pgexpr_condition(base, select->node->having_clause);
  if (condition) g_string_append_printf(select->tail, " HAVING %s", condition->sql);
  return condition;
}

static PgScope *output_clause(Scope *scope, const char *clause) {
  PgScope *base = scope_clause(scope, clause);
  base->allows_aggregates = base->allows_windows = base->allows_sets = true;
  return base;
}

static bool holds_expr(const GPtrArray *exprs, const PgExpr *expr) {
  for (guint i = 0; i < exprs->len; i++) {
    if (g_str_equal(((const PgExpr *)exprs->pdata[i])->sql, expr->sql)) return true;
  }
  return false;
}

static bool plan_order(Select *select) {
  PgScope *base = output_clause(select->scope, "ORDER BY");
  const char *separator = " ORDER BY ";
  select->sort_start = select->tail->len;
  for (size_t i = 0; i < select->node->n_sort_clause; i++) {
    const PgQuery__SortBy *order = select->node->sort_clause[i]->sort_by;
    const PgExpr *expr = translate_term(select, order->node, false);
    const char *key = expr ? pgexpr_sort_key(base, expr, order) : NULL;
    if (!key) return false;
    g_ptr_array_add(select->sort_keys, (void *)expr);
    if (expr->constant) continue;
    g_string_append_printf(select->tail, "%s%s", separator, key);
    separator = ", ";
  }
  return true;
}

static bool has_distinct_on(const PgQuery__SelectStmt *node) {
  return node->n_distinct_clause && !NODE_IS(node->distinct_clause[0], _NOT_SET);
}

static bool plan_distinct_on(Select *select) {
  output_clause(select->scope, "DISTINCT ON");
  for (size_t i = 0; has_distinct_on(select->node) && i < select->node->n_distinct_clause; i++) {
    const PgExpr *expr = translate_term(select, select->node->distinct_clause[i], false);
    if (!expr) return false;
    if (!holds_expr(select->distinct_keys, expr))
      g_ptr_array_add(select->distinct_keys, (void *)expr);
  }
  for (guint i = 0; i < MIN(select->distinct_keys->len, select->sort_keys->len); i++) {
    if (!holds_expr(select->distinct_keys, select->sort_keys->pdata[i]))
      return pgerror_raise(
          SCOPE_ERROR(select->scope), "42P10",
          "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
  }
  return true;
}

static bool check_grouping(Select *select) {
  const PgScope *base = &select->scope->base;
  select->grouped = base->has_aggregates || base->group_count || select->node->having_clause;
  if (select->grouped && base->ungrouped)
    return pgerror_raise(SCOPE_ERROR(select->scope), "42803",
                         "column \"%s\" must appear in the GROUP BY clause or be used in an "
                         "aggregate function",
                         base->ungrouped);
  if (pgexpr_set_count(base) > select->grouped_sets && (select->grouped || base->has_windows))
    return pgerror_refuse(SCOPE_ERROR(select->scope),
                          "a set-returning function beside an aggregate or a window");
  return true;
}

static PlanQuery *plan_limits(Scope *scope, const PgQuery__SelectStmt *node) {
  Scope *bare = scope_bare(scope);
  PgScope *base = scope_clause(bare, "LIMIT");
  const Node *clauses[] = {node->limit_offset, node->limit_count};
  GPtrArray *exprs = scope_array(scope);
  for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
    const PgExpr *expr = clauses[i] ? pgexpr_translate(base, clauses[i])
                                    : pgexpr_constant(base, pgtype(PG_INT8), NULL);
    g_ptr_array_add(exprs, (void *)pgexpr_coerce(base, expr, pgtype(PG_INT8), CAST_ASSIGNMENT));
  }
  return scope_select(bare, exprs, "");
}

bool select_can_compare(Scope *scope, const PlanQuery *query, ColumnSpan columns) {
  for (size_t i = columns.first; i < columns.first + columns.count; i++) {
    if (!pgtype_is_ordered(query->types[i]))
      return pgerror_raise(SCOPE_ERROR(scope), "42883",
                           "could not identify an equality operator for type %s",
                           pgtype_name(SCOPE_POOL(scope), query->types[i]));
  }
  return true;
}

/* Assembly ----------------------------------------------------------------------------------- */

/* The targets' expressions. Those that go into `untyped` are NULL in the query itself. */
static GPtrArray *output_exprs(const Select *select, const PgExpr **untyped) {
  Scope *scope = select->scope;
  GPtrArray *exprs = scope_array(scope);
  for (guint i = 0; i < select->targets->len; i++) {
    const PgExpr *expr = ((const Target *)select->targets->pdata[i])->expr;
    if (select->typing == SELECT_UNTYPED && expr->type->kind == PG_UNKNOWN) {
      untyped[i] = expr;
      expr = pgexpr_constant(&scope->base, pgtype(PG_TEXT), NULL);
    }
    g_ptr_array_add(exprs, (void *)expr);
  }
  return exprs;
}

static void name_columns(const Select *select, PlanQuery *query) {
  query->count = select->targets->len;
  query->names = SCOPE_NEW(select->scope, const char *, query->count);
  for (size_t i = 0; i < query->count; i++)
    query->names[i] = ((const Target *)select->targets->pdata[i])->name;
}

static bool is_row_by_row(const Select *select) {
  return !select->grouped && !select->scope->base.has_windows && !select->node->n_distinct_clause;
}

/* PostgreSQL calls a volatile function after the sort, and only for the rows that it gets to. */
static bool projects_late(const Select *select) {
  bool any_volatile = false;
  for (guint i = 0; i < select->targets->len; i++)
    any_volatile |= ((const Target *)select->targets->pdata[i])->is_volatile;
  return any_volatile && select->sort_keys->len && !select->sorts_on_volatile &&
         is_row_by_row(select) && !select->scope->base.sets;
}

static ColumnSpan append_keys(GPtrArray *exprs, GPtrArray *keys) {
  ColumnSpan span = {exprs->len, keys->len};
  g_ptr_array_extend(exprs, keys, NULL, NULL);
  return span;
}

static bool plan_locks(const Select *select, PlanQuery *query) {
  if (!is_row_by_row(select) || select->scope->base.sets)
    return pgerror_raise(SCOPE_ERROR(select->scope), "0A000",
                         "FOR UPDATE is not allowed with DISTINCT, GROUP BY, or aggregate, window "
                         "or set-returning functions");
  Scope *scope = select->scope;
  const PgQuery__SelectStmt *node = select->node;
  GPtrArray *marks = locking_marks(scope);
  if (!marks || marks->len == 0) return marks;
  query->marks = marks;
  query->partners = locking_partners(scope);
  /* PostgreSQL merges such a subquery with the query whose clause it is. */
  query->locks_later = !node->n_locking_clause && !node->n_sort_clause && !query->limits &&
                       !node->with_clause && scope->frame->captures->len == 0;
  ((RowMark *)marks->pdata[0])->flags |= locking_single_row_flags(scope);
  return true;
}

static bool check_distinct(const Select *select, PlanQuery *query, const GPtrArray *outputs) {
  query->deduplicates = select->node->n_distinct_clause;
  if (!query->deduplicates) return true;
  if (!has_distinct_on(select->node)) query->distinct = (ColumnSpan){0, query->count};
  for (guint i = 0; !has_distinct_on(select->node) && i < select->sort_keys->len; i++) {
    if (!holds_expr(outputs, select->sort_keys->pdata[i]))
      return pgerror_raise(SCOPE_ERROR(select->scope), "42P10",
                           "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
  }
  return select_can_compare(select->scope, query, query->distinct);
}

/* Fills in `order`, and returns the sort keys as columns that are each followed by a comma. */
static const char *plan_row_order(const Select *select, RowOrder *order) {
  Scope *scope = select->scope;
  const bool picks = has_distinct_on(select->node);
  *order = (RowOrder){.inputs = scope->leaves,
                      .key_types = SCOPE_NEW(scope, const PgType *, select->sort_keys->len),
                      .sorted = select->sort_keys->len > 0,
                      .hashed = select->grouped || (select->node->n_distinct_clause && !picks),
                      .folds = scope->base.folds_in_order,
                      .picks = picks};
  const char *columns = "";
  /* A volatile key must not be evaluated twice. Such a query makes its choice in its scans. */
  const bool volatile_keys = scope->frame->is_volatile && !projects_late(select);
  for (guint i = 0; !volatile_keys && i < select->sort_keys->len; i++) {
    const PgExpr *key = select->sort_keys->pdata[i];
    order->key_types[order->key_count++] = key->type;
    columns = SCOPE_FORMAT(scope, "%s%s, ", columns, key->sql);
  }
  return columns;
}

static PlanQuery *assemble(Select *select) {
  Scope *scope = select->scope;
  const PgQuery__SelectStmt *node = select->node;
  bool with_ties = node->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES;
  bool late = projects_late(select) && !with_ties;
  const PgExpr **untyped = SCOPE_NEW(scope, const PgExpr *, select->targets->len);
  GPtrArray *outputs = output_exprs(select, untyped);
  GPtrArray *exprs = late ? scope_array(scope) : outputs;
  ColumnSpan distinct = append_keys(exprs, select->distinct_keys);
  ColumnSpan ties = with_ties ? append_keys(exprs, select->sort_keys) : (ColumnSpan){0, 0};
  if (scope->base.sets)
    g_string_append_printf(select->from, "%s%s", select->from->len ? " CROSS JOIN " : " FROM ",
                           pgexpr_sets(&scope->base));
  bool may_be_partner = scope->outer && scope->outer->rechecks && is_row_by_row(select);
  bool has_handles =
      late || scope->rechecks || may_be_partner || (is_row_by_row(select) && !scope->base.sets);
  RowOrder order;
  const char *keys = plan_row_order(select, &order);
  /* The count makes it an aggregate query to SQLite wherever the aggregates are. */
  PlanQuery *query = scope_select(
      scope, exprs,
      SCOPE_FORMAT(scope, "%s%s%s%s%s", has_handles ? scope_handles(scope) : "", keys,
                   select->grouped ? "count(*)" : "1", select->from->str, select->tail->str));
  if (!query) return NULL;
  name_columns(select, query);
  query->leaves = has_handles ? scope->leaves : NULL;
  query->order = order;
  query->untyped = untyped;
  query->distinct = distinct;
  query->ties = ties;
  if (late) {
    query->projection = scope_select_pinned(scope, outputs, scope->leaves, NULL);
    if (!query->projection) return NULL;
    query->types = query->projection->types;
    query->outputs = query->projection->outputs;
  }
  if (node->limit_count || node->limit_offset) query->limits = plan_limits(scope, node);
  if (SCOPE_ERROR(scope)->code || !check_distinct(select, query, outputs)) return NULL;
  variants_plan_subqueries(scope, query);
  variants_plan_scans(scope, query);
  if (select->groups_descending) variants_plan_groups(scope, query, select->groups_descending);
  if (select->filters_on_volatile && select->sort_keys->len && is_row_by_row(select))
    variants_plan_index_order(scope, query, select->tail->str + select->sort_start,
                              select->sort_keys->pdata[0]);
  if (scope->rechecks && !plan_locks(select, query)) return NULL;
  if (select->sort_keys->len) variants_plan_early_stop(scope, query, select->sort_keys->pdata[0]);
  return query;
}

static bool plan_clauses(Select *select) {
  Scope *scope = select->scope;
  const PgQuery__SelectStmt *node = select->node;
  const size_t volatile_calls = scope->planner->volatile_calls;
  const char *where = where_plan(scope, node->where_clause);
  if (!where) return false;
  select->filters_on_volatile = scope->planner->volatile_calls > volatile_calls;
  g_string_append(select->tail, where);
  scope->base.windows = node->window_clause;
  scope->base.window_count = node->n_window_clause;
  output_clause(scope, "SELECT");
  if (!list_targets(select, node->target_list, node->n_target_list) || !plan_groups(select))
    return false;
  output_clause(scope, "SELECT");
  return translate_targets(select) && plan_having(select) && plan_order(select) &&
         plan_distinct_on(select) && check_grouping(select);
}

/* Whole queries ------------------------------------------------------------------------------ */

/* VALUES and set operations take their ORDER BY and LIMIT as a SELECT * around them would. */
static bool plan_compound(Select *select) {
  Scope *scope = select->scope;
  if (select->node->n_locking_clause || (scope->rechecks && select->node->larg))
    return pgerror_raise(SCOPE_ERROR(scope), "0A000",
                         "FOR UPDATE is not allowed with VALUES, UNION, INTERSECT or EXCEPT");
  PlanQuery *query = select->node->larg ? set_operation_plan(scope, select->node, NULL)
                                        : values_plan(scope, select->node);
  if (!query) return false;
  Source *source = scope_query_source(scope, query);
  add_fields(select, scope_add(scope, source, "", query->names)->fields, scope);
  g_string_printf(select->from, " FROM %s", scope_source_sql(scope, source));
  return true;
}

static PlanQuery *plan_level(Scope *scope, const PgQuery__SelectStmt *node, Typing typing) {
  g_autoptr(GString) from = g_string_new(NULL);
  g_autoptr(GString) tail = g_string_new(NULL);
  Select select = {
      scope,        node,        typing, scope_array(scope), scope_array(scope), scope_array(scope),
      .from = from, .tail = tail};
  if (node->into_clause) return pgerror_refuse(SCOPE_ERROR(scope), "SELECT INTO");
  for (size_t i = 0; i < node->n_locking_clause; i++)
    g_ptr_array_add(scope->locking, node->locking_clause[i]->locking_clause);
  scope->rechecks = scope->locking->len > 0;
  if (!with_plan(scope, node->with_clause)) return NULL;
  bool has_rows = node->larg || node->n_values_lists
                      ? plan_compound(&select)
                      : from_plan(scope, node->from_clause, node->n_from_clause, from);
  return has_rows && plan_clauses(&select) ? assemble(&select) : NULL;
}

static PlanQuery *plan_deeper(Scope *scope, const PgQuery__SelectStmt *select, Typing typing) {
  Planner *planner = scope->planner;
  if (planner->depth == MAX_QUERY_DEPTH)
    return pgerror_refuse(SCOPE_ERROR(scope), "nesting queries more than %d deep", MAX_QUERY_DEPTH);
  planner->depth++;
  PlanQuery *query = plan_level(scope, select, typing);
  planner->depth--;
  return query;
}

PlanQuery *select_plan(Scope *outer, const PgQuery__SelectStmt *select, Typing typing) {
  return plan_deeper(scope_inner(outer), select, typing);
}

PlanQuery *select_plan_locked(Scope *outer, const PgQuery__SelectStmt *select, GPtrArray *locking) {
  Scope *scope = scope_inner(outer);
  scope->locking = locking;
  return plan_deeper(scope, select, SELECT_TYPED);
}

GPtrArray *select_columns(Scope *scope, const Source *source) {
  GPtrArray *columns = scope_array(scope);
  const PgExpr **untyped = source->query->untyped;
  for (size_t i = 0; i < source->width; i++)
    g_ptr_array_add(columns,
                    (void *)(untyped[i] ? untyped[i] : scope_source_column(scope, source, i)));
  return columns;
}

PlanQuery *select_returning(Scope *scope, Node *const *targets, size_t count) {
  Select select = {scope, .targets = scope_array(scope)};
  scope_clause(scope, "RETURNING");
  if (!list_targets(&select, targets, count) || !translate_targets(&select)) return NULL;
  PlanQuery *query = scope_select_pinned(scope, output_exprs(&select, NULL), scope->leaves, NULL);
  if (query) name_columns(&select, query);
  return query;
}
