#include "sim/stores/postgres/plan/from.h"

#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/locking.h"
#include "sim/stores/postgres/plan/security.h"
#include "sim/stores/postgres/plan/select.h"
#include "sim/stores/postgres/plan/variables.h"
#include "sim/stores/postgres/plan/with.h"
#include "sim/stores/postgres/sql/versions.h"

static const char *entry_plan(Scope *scope, const Node *entry);

/* Applies an alias's column names, and returns the entry's SQL. */
static const char *finish_leaf(Scope *scope, PlanRelation *relation, const PgQuery__Alias *alias) {
  for (guint i = 0; i + 1 < scope->relations->len; i++) {
    const PlanRelation *other = scope->relations->pdata[i];
    bool apart = other->schema && relation->schema && !g_str_equal(other->schema, relation->schema);
    if (!apart && g_str_equal(other->name, relation->name))
      return pgerror_raise(SCOPE_ERROR(scope), "42712",
                           "table name \"%s\" specified more than once", relation->name);
  }
  if (alias && !scope_rename(scope, relation->fields, alias->colnames, alias->n_colnames))
    return NULL;
  return scope_source_sql(scope, relation->source);
}

static PlanRelation *add_query(Scope *scope, PlanQuery *query, const char *name) {
  return scope_add(scope, scope_query_source(scope, query), name, query->names);
}

static PlanRelation *add_view(Scope *scope, const PgView *view, const char *name) {
  if (!object_is_supported(&view->object, SCOPE_ERROR(scope))) return NULL;
  Scope *apart = scope_inner(scope);
  apart->outer = NULL;
  apart->names = view->query.names;
  apart->is_stored = true;
  const Names now = scope->planner->context->names;
  apart->user = view->is_invoker ? now.role : object_owner(now.catalog, &view->object);
  if (!scope->is_stored)
    role_require_schema(SCOPE_POOL(scope), now, &view->object, SCOPE_ERROR(scope));
  GPtrArray *locking = locking_inherited(scope, name);
  if (!security_require(scope, scope->user, PRIVILEGE_SELECT, &view->object, ANY_SLOT) ||
      (locking->len &&
       !security_require(scope, scope->user, PRIVILEGE_UPDATE, &view->object, ANY_SLOT)))
    return NULL;
  PlanQuery *query = select_plan_locked(apart, view->query.node->select_stmt, locking);
  if (!query) return NULL;
  scope_note_use(scope, view->object.oid, NO_SLOT);
  PlanRelation *relation = add_query(scope, query, name);
  relation->nested = true;
  relation->source->view = view;
  relation->source->user = scope->user;
  return scope_rename(scope, relation->fields, view->aliases, view->alias_count) ? relation : NULL;
}

static PlanRelation *add_sequence(Scope *scope, const Object *sequence, const char *alias) {
  static const char *const COLUMNS[] = {"last_value", "is_called"};
  if (!security_require(scope, scope->user, PRIVILEGE_SELECT, sequence, NO_SLOT)) return NULL;
  Scope *inner = scope_inner(scope);
  const PgExpr *name = pgexpr_constant(&inner->base, pgtype(PG_REGCLASS),
                                       object_full_name(SCOPE_POOL(scope), sequence));
  GPtrArray *exprs = scope_array(scope);
  g_ptr_array_add(exprs, (void *)pgexpr_function(&inner->base, "sequence value", &name, 1));
  g_ptr_array_add(exprs, (void *)pgexpr_function(&inner->base, "sequence called", &name, 1));
  PlanQuery *query = scope_select(inner, exprs, "");
  if (!query) return NULL;
  scope_note_use(scope, sequence->oid, NO_SLOT);
  PlanRelation *relation = scope_add(scope, scope_query_source(scope, query), alias, COLUMNS);
  /* Only a statement that reads the column in between is refused. */
  Field *log = SCOPE_NEW(scope, Field, 1);
  *log = (Field){"log_cnt", pgexpr_function(&scope->base, "sequence log", NULL, 0), NULL, NO_SLOT};
  g_ptr_array_insert(relation->fields, 1, log);
  g_ptr_array_insert(scope->fields, (int)scope->fields->len - 1, log);
  return relation;
}

static PlanRelation *add_system_table(Scope *scope, const SystemTable *table, const char *alias) {
  const PgType *row = system_table_type(SCOPE_POOL(scope), table);
  Source *source = scope_source(scope, row->labels->length, row->fields);
  source->system = table;
  const char **names = SCOPE_NEW(scope, const char *, source->width);
  for (size_t i = 0; i < source->width; i++) names[i] = row->labels->items[i]->text;
  return scope_add(scope, source, alias, names);
}

/* The rows get a query of their own, so that they too are a Source and can be pinned. */
static PlanRelation *add_rows(Scope *scope, Scope *inner, const PgRowSource *rows,
                              const char *name) {
  GPtrArray *columns = scope_array(scope);
  for (size_t i = 0; i < rows->count; i++) g_ptr_array_add(columns, (void *)rows->columns[i]);
  PlanQuery *query = scope_select(inner, columns, SCOPE_FORMAT(scope, "1 FROM %s", rows->sql));
  if (!query) return NULL;
  PlanRelation *relation = scope_add(scope, scope_query_source(scope, query), name, rows->names);
  relation->scalar = rows->scalar;
  return relation;
}

static PlanRelation *add_transition_table(Scope *scope, const PgExpr *records, const char *alias) {
  Scope *inner = scope_inner(scope);
  PgRowSource rows;
  return pgexpr_from_records(&inner->base, records, &rows) ? add_rows(scope, inner, &rows, alias)
                                                           : NULL;
}

static PlanRelation *add_named(Scope *scope, const PgQuery__RangeVar *range) {
  QualifiedName name = name_of_range(range);
  const char *alias = range->alias ? range->alias->aliasname : name.name;
  Cte *cte = name.schema ? NULL : with_find(scope, name.name);
  if (cte) return with_add(scope, cte, alias);
  const PgExpr *records = name.schema ? NULL : variables_table(scope, name.name);
  if (records) return add_transition_table(scope, records, alias);
  if (system_table_find(name)) return add_system_table(scope, system_table_find(name), alias);
  const Object *named = names_find(SCOPE_POOL(scope), scope->names, OBJECT_TABLE, name);
  const void *now = named ? catalog_get(scope->planner->context->names.catalog, named->oid) : NULL;
  if (now && named->kind == OBJECT_TABLE && ((const Table *)now)->partition_key && !range->inh)
    return pgerror_refuse(SCOPE_ERROR(scope), "ONLY for a partitioned table");
  if (now && named->kind == OBJECT_TABLE)
    return scope_add_table(scope, scope_table_source(scope, now, LOCK_ACCESS_SHARE),
                           (const Table *)named, range->alias);
  if (now && named->kind == OBJECT_VIEW) {
    PlanRelation *relation = add_view(scope, now, alias);
    if (relation && !range->alias) relation->schema = named->schema;
    return relation;
  }
  if (now && named->kind == OBJECT_SEQUENCE) return add_sequence(scope, now, alias);
  names_require(SCOPE_POOL(scope), scope->names, OBJECT_TABLE, name, SCOPE_ERROR(scope));
  return NULL;
}

static PlanRelation *add_subquery(Scope *scope, const PgQuery__RangeSubselect *range) {
  const PgQuery__SelectStmt *select = range->subquery->select_stmt;
  PlanQuery *query = select_plan_locked(range->lateral ? scope : scope_bare(scope), select,
                                        locking_inherited(scope, range->alias->aliasname));
  if (!query) return NULL;
  PlanRelation *relation = add_query(scope, query, range->alias->aliasname);
  relation->nested = true;
  return relation;
}

static PlanRelation *add_function(Scope *scope, const PgQuery__RangeFunction *range) {
  Scope *inner = scope_inner(scope);
  PgRowSource rows;
  if (!pgexpr_from_function(scope_clause(inner, "functions in FROM"), range, &rows)) return NULL;
  return add_rows(scope, inner, &rows, range->alias ? range->alias->aliasname : rows.name);
}

/* Joins -------------------------------------------------------------------------------------- */

typedef struct Join {
  const PgQuery__JoinExpr *node;
  GPtrArray *sides[2]; /* the fields of each that have not been merged */
  GPtrArray *merged;
  GString *condition;
} Join;

static Field *take_field(Scope *scope, GPtrArray *side, const char *name) {
  Scope within = {.planner = scope->planner, .fields = side};
  Field *field = (Field *)scope_find_field(&within, name);
  if (!field)
    return pgerror_raise(SCOPE_ERROR(scope), "42703",
                         "column \"%s\" specified in USING clause does not exist", name);
  g_ptr_array_remove(side, field);
  return field;
}

static bool merge_column(Scope *scope, Join *join, const char *name) {
  PgScope *base = scope_clause(scope, "JOIN conditions");
  Field *left = take_field(scope, join->sides[0], name);
  Field *right = take_field(scope, join->sides[1], name);
  if (!left || !right) return false;
  const PgExpr *both[] = {scope_use(scope, scope, left), scope_use(scope, scope, right)};
  const PgExpr *equal = pgexpr_operator(base, "=", both[0], both[1]);
  const PgType *type = pgexpr_unify(base, "JOIN/USING", both, 2);
  if (!equal || !type) return false;
  g_string_append_printf(join->condition, "%s%s", join->merged->len ? " AND " : "", equal->sql);
  bool from_right = join->node->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT;
  Field *field = SCOPE_NEW(scope, Field, 1);
  *field = from_right ? *right : *left;
  field->expr = both[from_right];
  if (join->node->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL) flow_look_at(both[0]);
  if (join->node->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL)
    *field = (Field){
        name,
        pgexpr_sql(base, type, SCOPE_FORMAT(scope, "coalesce(%s, %s)", both[0]->sql, both[1]->sql)),
        NULL, NO_SLOT};
  g_ptr_array_add(join->merged, field);
  return true;
}

static bool merge_columns(Scope *scope, Join *join) {
  for (size_t i = 0; i < join->node->n_using_clause; i++) {
    if (!merge_column(scope, join, node_text(join->node->using_clause[i]))) return false;
  }
  Scope right = {.planner = scope->planner, .fields = join->sides[1]};
  for (guint i = 0; join->node->is_natural && i < join->sides[0]->len;) {
    const char *name = ((const Field *)join->sides[0]->pdata[i])->name;
    if (!scope_find_field(&right, name))
      i++;
    else if (!merge_column(scope, join, name))
      return false;
  }
  return true;
}

static GPtrArray *fields_from(Scope *scope, guint first, guint end) {
  GPtrArray *fields = scope_array(scope);
  for (guint i = first; i < end; i++) g_ptr_array_add(fields, scope->fields->pdata[i]);
  return fields;
}

static void make_nullable(Scope *scope, guint first, guint end) {
  for (guint i = first; i < end; i++) ((PlanRelation *)scope->relations->pdata[i])->nullable = true;
}

static bool add_join_alias(Scope *scope, const PgQuery__Alias *alias, GPtrArray *fields) {
  PlanRelation *relation = SCOPE_NEW(scope, PlanRelation, 1);
  *relation = (PlanRelation){.name = alias->aliasname, .fields = fields};
  g_ptr_array_add(scope->relations, relation);
  return scope_rename(scope, fields, alias->colnames, alias->n_colnames);
}

/* Translates ON or USING, with only the join's own entries in sight. */
static bool join_condition(Scope *scope, Join *join, guint first_relation, guint first_field) {
  scope->first_relation = first_relation;
  scope->first_field = first_field;
  if (join->node->quals) {
    const PgExpr *on = pgexpr_condition(scope_clause(scope, "JOIN conditions"), join->node->quals);
    if (on) g_string_append(join->condition, on->sql);
    if (join->node->jointype == PG_QUERY__JOIN_TYPE__JOIN_INNER)
      scope_add_terms(scope, join->node->quals);
  }
  scope->first_relation = scope->first_field = 0;
  if (SCOPE_ERROR(scope)->code || !merge_columns(scope, join)) return false;
  g_ptr_array_set_size(scope->fields, (int)first_field);
  g_ptr_array_extend(scope->fields, join->merged, NULL, NULL);
  g_ptr_array_extend(scope->fields, join->sides[0], NULL, NULL);
  g_ptr_array_extend(scope->fields, join->sides[1], NULL, NULL);
  const PgQuery__JoinExpr *node = join->node;
  if (node->join_using_alias) return add_join_alias(scope, node->join_using_alias, join->merged);
  return !node->alias ||
         add_join_alias(scope, node->alias, fields_from(scope, first_field, scope->fields->len));
}

static const char *join_plan(Scope *scope, const PgQuery__JoinExpr *node) {
  guint relations[2] = {scope->relations->len};
  guint fields[2] = {scope->fields->len};
  const char *left = entry_plan(scope, node->larg);
  relations[1] = scope->relations->len;
  fields[1] = scope->fields->len;
  const char *right = left ? entry_plan(scope, node->rarg) : NULL;
  if (!right) return NULL;
  bool full = node->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL;
  bool keeps_left = full || node->jointype == PG_QUERY__JOIN_TYPE__JOIN_LEFT;
  bool keeps_right = full || node->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT;
  g_autoptr(GString) condition = g_string_new(NULL);
  Join join = {
      node,
      {fields_from(scope, fields[0], fields[1]), fields_from(scope, fields[1], scope->fields->len)},
      scope_array(scope),
      condition};
  if (!join_condition(scope, &join, relations[0], fields[0])) return NULL;
  if (keeps_right) make_nullable(scope, relations[0], relations[1]);
  if (keeps_left) make_nullable(scope, relations[1], scope->relations->len);
  if (NODE_IS(node->rarg, JOIN_EXPR)) right = SCOPE_FORMAT(scope, "(%s)", right);
  return SCOPE_FORMAT(scope, "%s %s%sJOIN %s ON %s", left, keeps_left ? "LEFT " : "",
                      keeps_right ? "RIGHT " : "", right, condition->len ? condition->str : "1");
}

static const char *entry_plan(Scope *scope, const Node *entry) {
  PlanRelation *relation = NULL;
  switch (entry->node_case) {
  case NODE_KIND(JOIN_EXPR): return join_plan(scope, entry->join_expr);
  case NODE_KIND(RANGE_VAR):
    relation = add_named(scope, entry->range_var);
    return relation ? finish_leaf(scope, relation, entry->range_var->alias) : NULL;
  case NODE_KIND(RANGE_SUBSELECT):
    relation = add_subquery(scope, entry->range_subselect);
    return relation ? finish_leaf(scope, relation, entry->range_subselect->alias) : NULL;
  case NODE_KIND(RANGE_FUNCTION):
    relation = add_function(scope, entry->range_function);
    return relation ? finish_leaf(scope, relation, NULL) : NULL;
  case NODE_KIND(RANGE_TABLE_SAMPLE): return pgerror_refuse(SCOPE_ERROR(scope), "TABLESAMPLE");
  default:
    return pgerror_refuse(SCOPE_ERROR(scope), "%s",
                          node_newer_feature(entry) ? node_newer_feature(entry) : "XMLTABLE");
  }
}

/* To SQLite a comma binds as tightly as JOIN, which matters only for these. */
static bool keeps_right_side(const Node *entry) {
  if (!NODE_IS(entry, JOIN_EXPR)) return false;
  const PgQuery__JoinExpr *join = entry->join_expr;
  return join->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT ||
         join->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL || keeps_right_side(join->larg);
}

bool from_plan(Scope *scope, Node *const *entries, size_t count, GString *sql) {
  for (size_t i = 0; i < count; i++) {
    const char *entry = entry_plan(scope, entries[i]);
    if (!entry) return false;
    if (sql->len == 0)
      g_string_append_printf(sql, " FROM %s", entry);
    else
      g_string_append_printf(sql, keeps_right_side(entries[i]) ? ", (%s)" : ", %s", entry);
  }
  scope->planner->plan->joins |= scope->leaves->len > 1;
  return true;
}
