#include "sim/stores/postgres/plan/scope.h"

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/variables.h"

#include <inttypes.h>
#include <string.h>

GPtrArray *scope_array(const Scope *scope) {
  GPtrArray *array = g_ptr_array_new();
  g_ptr_array_add(scope->planner->plan->arrays, array);
  return array;
}

Scope *scope_bare(Scope *scope) {
  Scope *bare = SCOPE_NEW(scope, Scope, 1);
  *bare = (Scope){.base.statement = &scope->planner->statement,
                  .planner = scope->planner,
                  .outer = scope->outer,
                  .frame = scope->frame,
                  .names = scope->names,
                  .ctes = scope->ctes,
                  .relations = scope_array(scope),
                  .fields = scope_array(scope),
                  .leaves = scope_array(scope),
                  .subqueries = scope_array(scope),
                  .locking = scope_array(scope),
                  .terms = scope_array(scope),
                  .is_stored = scope->is_stored,
                  .user = scope->user};
  return bare;
}

Scope *scope_inner(Scope *outer) {
  Scope *scope = scope_bare(outer);
  scope->outer = outer;
  scope->ctes = scope_array(outer);
  scope->frame = SCOPE_NEW(outer, Frame, 1);
  scope->frame->captures = scope_array(outer);
  return scope;
}

PgScope *scope_clause(Scope *scope, const char *clause) {
  PgScope *base = &scope->base;
  base->clause = clause;
  base->allows_aggregates = base->allows_windows = base->allows_sets = false;
  return base;
}

void scope_add_terms(Scope *scope, const Node *condition) {
  Scope *sight = arena_copy(scope->planner->plan->arena, scope, sizeof *scope);
  sight->fields = scope_array(scope);
  g_ptr_array_extend(sight->fields, scope->fields, NULL, NULL);
  g_autoptr(GPtrArray) nodes = g_ptr_array_new();
  node_add_conjuncts(nodes, condition);
  for (guint i = 0; i < nodes->len; i++) {
    PlanTerm *term = SCOPE_NEW(scope, PlanTerm, 1);
    *term = (PlanTerm){sight, nodes->pdata[i]};
    g_ptr_array_add(scope->terms, term);
  }
}

const PgExpr *term_condition(const PlanTerm *term) {
  return pgexpr_condition(&term->scope->base, term->node);
}

/* Queries ------------------------------------------------------------------------------------ */

PlanQuery *scope_query(Scope *scope, QueryKind kind) {
  PlanQuery *query = SCOPE_NEW(scope, PlanQuery, 1);
  *query = (PlanQuery){.kind = kind, .plan = scope->planner->plan, .frame = scope->frame};
  g_ptr_array_add(query->plan->queries, query);
  return query;
}

const char *scope_handles(const Scope *scope) {
  const char *columns = "";
  for (guint i = 0; i < scope->leaves->len; i++)
    columns = SCOPE_FORMAT(scope, "%s%s." SOURCE_HANDLE ", ", columns,
                           ((Source *)scope->leaves->pdata[i])->name);
  return columns;
}

PlanQuery *scope_select(Scope *scope, const GPtrArray *exprs, const char *rest) {
  PlanQuery *query = scope_query(scope, QUERY_SELECT);
  query->count = query->width = exprs->len;
  query->types = SCOPE_NEW(scope, const PgType *, exprs->len);
  query->outputs = SCOPE_NEW(scope, FlowUse *, exprs->len);
  g_autoptr(GString) columns = g_string_new(NULL);
  for (guint i = 0; i < exprs->len; i++) {
    const PgExpr *expr = pgexpr_settle(&scope->base, exprs->pdata[i]);
    if (!expr) return NULL;
    query->types[i] = expr->type;
    query->outputs[i] = flow_use_of(&scope->base, expr);
    g_string_append_printf(columns, "%s, ", expr->sql);
  }
  query->sql = SCOPE_FORMAT(scope, "SELECT %s%s", columns->str, *rest ? rest : "1");
  return query;
}

PlanQuery *scope_select_pinned(Scope *scope, const GPtrArray *exprs, GPtrArray *leaves,
                               const PgExpr *condition) {
  g_autoptr(GString) rest = g_string_new("1");
  for (guint i = 0; i < leaves->len; i++)
    g_string_append_printf(rest, "%s%s", i ? ", " : " FROM ", ((Source *)leaves->pdata[i])->name);
  if (condition) g_string_append_printf(rest, " WHERE %s", condition->sql);
  PlanQuery *query = scope_select(scope, exprs, rest->str);
  if (query) query->leaves = leaves;
  return query;
}

/* Sources ------------------------------------------------------------------------------------ */

Source *scope_source(Scope *scope, size_t width, const PgType *const *types) {
  Plan *plan = scope->planner->plan;
  Source *source = SCOPE_NEW(scope, Source, 1);
  uint64_t number = ++*scope->planner->context->source_count;
  *source =
      (Source){SCOPE_FORMAT(scope, "s%" PRIu64, number), plan, .width = width, .types = types};
  g_ptr_array_add(plan->sources, source);
  return source;
}

Source *scope_table_source(Scope *scope, const Table *table, unsigned table_lock) {
  const PgType **types = SCOPE_NEW(scope, const PgType *, table->column_count);
  for (size_t i = 0; i < table->column_count; i++) types[i] = table->columns[i].type;
  Source *source = scope_source(scope, table->column_count, types);
  source->table = table;
  object_is_supported(&table->object, SCOPE_ERROR(scope));
  source->table_lock = table_lock;
  source->user = scope->user;
  source->frame = scope->frame;
  if (table_lock && !scope->is_stored)
    role_require_schema(SCOPE_POOL(scope), scope->names, &table->object, SCOPE_ERROR(scope));
  scope_note_use(scope, table->object.oid, NO_SLOT);
  return source;
}

Source *scope_query_source(Scope *scope, PlanQuery *query) {
  Source *source = scope_source(scope, query->count, query->types);
  source->query = query;
  for (size_t i = 0; query->outputs && i < query->count; i++)
    flow_link(query->outputs[i], query->outputs[i]);
  scope->frame->is_volatile |= query->frame->is_volatile;
  if (query->frame->recursion) scope->frame->recursion = query->frame->recursion;
  return source;
}

Source *scope_find_subquery(const Scope *scope, const PgQuery__SelectStmt *select) {
  for (guint i = 0; i < scope->subqueries->len; i++) {
    Source *source = scope->subqueries->pdata[i];
    if (source->written == select) return source;
  }
  return NULL;
}

/* An expression of the frame `owner`, as `scope` must write it. */
static const PgExpr *reach(Scope *scope, const Frame *owner, const PgExpr *expr) {
  if (scope->frame == owner) return expr;
  GPtrArray *captures = scope->frame->captures;
  guint index = 0;
  for (; index < captures->len; index++) {
    const Capture *known = captures->pdata[index];
    if (known->owner == owner && g_str_equal(known->expr->sql, expr->sql)) break;
  }
  if (index == captures->len) {
    Capture *capture = SCOPE_NEW(scope, Capture, 1);
    *capture = (Capture){owner, expr};
    g_ptr_array_add(captures, capture);
  }
  const char *sql = SCOPE_FORMAT(scope, "?%zu", scope->planner->plan->parameter_count + index + 1);
  return flow_passing(&scope->base, pgexpr_sql(&scope->base, expr->type, sql), expr->use);
}

const char *scope_source_sql(Scope *scope, const Source *source) {
  const GPtrArray *captures = source->query ? source->query->frame->captures : NULL;
  if (!captures || captures->len == 0) return source->name;
  g_autoptr(GString) arguments = g_string_new(NULL);
  for (guint i = 0; i < captures->len; i++) {
    const Capture *capture = captures->pdata[i];
    g_string_append_printf(arguments, ", %s", reach(scope, capture->owner, capture->expr)->sql);
  }
  return SCOPE_FORMAT(scope, "%s(" SOURCE_PACK "(%s%s))", source->name, source->name + 1,
                      arguments->str);
}

const PgExpr *scope_source_column(Scope *scope, const Source *source, size_t index) {
  PgScope *base = &scope->base;
  const PgExpr *column = pgexpr_sql(base, source->types[index],
                                    SCOPE_FORMAT(scope, "%s.c%zu", source->name, index + 1));
  if (source->table) return flow_from(base, column, FLOW_COLUMN, source->table->object.oid, index);
  const PlanQuery *query = source->query;
  return flow_copy(base, column, query && query->outputs ? query->outputs[index] : NULL);
}

PlanRelation *scope_add(Scope *scope, Source *source, const char *name,
                        const char *const *columns) {
  PlanRelation *relation = SCOPE_NEW(scope, PlanRelation, 1);
  *relation = (PlanRelation){.name = name, .fields = scope_array(scope), .source = source};
  for (size_t i = 0; i < source->width; i++) {
    if (!columns[i]) continue;
    Field *field = SCOPE_NEW(scope, Field, 1);
    *field =
        (Field){columns[i], flow_ignore(scope_source_column(scope, source, i)), source, (int)i};
    g_ptr_array_add(relation->fields, field);
    g_ptr_array_add(scope->fields, field);
  }
  g_ptr_array_add(scope->relations, relation);
  g_ptr_array_add(scope->leaves, source);
  return relation;
}

PlanRelation *scope_add_table(Scope *scope, Source *source, const Table *as_named,
                              const PgQuery__Alias *alias) {
  const char **columns = SCOPE_NEW(scope, const char *, source->width);
  for (size_t i = 0; i < as_named->column_count; i++) columns[i] = as_named->columns[i].name;
  PlanRelation *relation =
      scope_add(scope, source, alias ? alias->aliasname : as_named->object.name, columns);
  if (!alias) relation->schema = as_named->object.schema;
  return relation;
}

bool scope_rename(Scope *scope, GPtrArray *fields, Node *const *names, size_t count) {
  if (count > fields->len)
    return pgerror_raise(SCOPE_ERROR(scope), "42P10",
                         "%u columns are available but %zu columns are specified", fields->len,
                         count);
  for (size_t i = 0; i < count; i++) ((Field *)fields->pdata[i])->name = node_text(names[i]);
  return true;
}

void scope_flow_into(Scope *scope, FlowUse *value, const Table *table, size_t slot) {
  if (!flow_follows(table->columns[slot].type)) return;
  PgScope *base = &scope->base;
  const PgExpr column = {.type = table->columns[slot].type};
  flow_link(value, flow_from(base, &column, FLOW_COLUMN, table->object.oid, slot)->use);
}

void scope_note_use(Scope *scope, Oid oid, int slot) {
  riffle_pool *pool = SCOPE_POOL(scope);
  Plan *plan = scope->planner->plan;
  const riffle_value *item = slot == NO_SLOT ? riffle_null() : riffle_integer(pool, slot);
  if (!grid_get(plan->uses, oid, item)) plan->uses = grid_put(pool, plan->uses, oid, item, MEMBER);
}

void scope_note_read(Scope *scope, Source *source, int slot) {
  riffle_pool *pool = SCOPE_POOL(scope);
  if (source->table) scope_note_use(scope, source->table->object.oid, slot);
  if (source->user)
    source->slots_read = tree_put(pool, source->slots_read, riffle_integer(pool, slot), MEMBER);
}

/* Columns ------------------------------------------------------------------------------------ */

static bool is_group(const Scope *scope, const PgExpr *expr) {
  for (size_t i = 0; i < scope->base.group_count; i++) {
    if (g_str_equal(scope->base.groups[i]->sql, expr->sql)) return true;
  }
  return false;
}

/* Grouping by a table's primary key settles its other columns too. */
static bool is_grouped(Scope *scope, const Field *field) {
  if (is_group(scope, field->expr)) return true;
  const Table *table = field->source ? field->source->table : NULL;
  const Index *key = table && scope->base.group_count ? table_identity(table) : NULL;
  if (!key || !key->primary) return false;
  for (size_t i = 0; i < key->columns.count; i++) {
    const size_t slot = (size_t)key->columns.slots[i];
    if (!is_group(scope, flow_ignore(scope_source_column(scope, field->source, slot))))
      return false;
  }
  return true;
}

const PgExpr *scope_use(Scope *scope, Scope *owner, const Field *field) {
  if (field->source && (field->source->table || field->source->view))
    scope_note_read(scope, field->source, field->slot);
  owner->base.own_columns++;
  scope->base.outer_columns += scope != owner;
  if (!owner->base.ungrouped && !is_grouped(owner, field)) owner->base.ungrouped = field->name;
  return reach(scope, owner->frame,
               flow_copy(&scope->base, field->expr, field->expr ? field->expr->use : NULL));
}

static const Field *find_among(Scope *scope, const GPtrArray *fields, size_t first,
                               const char *name) {
  const Field *found = NULL;
  for (size_t i = first; i < fields->len; i++) {
    const Field *field = fields->pdata[i];
    if (!g_str_equal(field->name, name)) continue;
    if (found)
      return pgerror_raise(SCOPE_ERROR(scope), "42702", "column reference \"%s\" is ambiguous",
                           name);
    found = field;
  }
  return found;
}

const Field *scope_find_field(Scope *scope, const char *name) {
  return find_among(scope, scope->fields, scope->first_field, name);
}

const Field *scope_field_of(Scope *scope, const Node *node) {
  const PgQuery__ColumnRef *column = NODE_IS(node, COLUMN_REF) ? node->column_ref : NULL;
  const char *name = column ? node_text(column->fields[column->n_fields - 1]) : NULL;
  return name ? scope_find_field(scope, name) : NULL;
}

static const PlanRelation *find_relation(Scope *scope, QualifiedName name, Scope **owner) {
  for (*owner = scope; *owner; *owner = (*owner)->outer) {
    const GPtrArray *relations = (*owner)->relations;
    for (size_t i = (*owner)->first_relation; i < relations->len; i++) {
      const PlanRelation *relation = relations->pdata[i];
      if (g_strcmp0(relation->name, name.name) == 0 &&
          (!name.schema || g_strcmp0(relation->schema, name.schema) == 0))
        return relation;
    }
  }
  return NULL;
}

/* The relation that all but the last part of a reference name. */
static const PlanRelation *qualifier_of(Scope *scope, const PgQuery__ColumnRef *reference,
                                        Scope **owner) {
  QualifiedName name = name_of_parts(reference->fields, reference->n_fields - 1);
  const PlanRelation *relation = find_relation(scope, name, owner);
  if (!relation)
    pgerror_raise(SCOPE_ERROR(scope), "42P01", "missing FROM-clause entry for table \"%s\"",
                  name.name);
  return relation;
}

const GPtrArray *scope_star(Scope *scope, const PgQuery__ColumnRef *star, Scope **owner) {
  *owner = scope;
  if (star->n_fields == 1 && scope->leaves->len == 0)
    return pgerror_raise(SCOPE_ERROR(scope), "42601",
                         "SELECT * with no tables specified is not valid");
  if (star->n_fields == 1) return scope->fields;
  const GPtrArray *members = scope_has_column(scope, star) ? NULL : variables_star(scope, star);
  if (members || SCOPE_ERROR(scope)->code) return members;
  const PlanRelation *relation = qualifier_of(scope, star, owner);
  return relation ? relation->fields : NULL;
}

static const PgExpr *whole_row(Scope *scope, Scope *owner, const PlanRelation *relation) {
  const GPtrArray *fields = relation->fields;
  if (relation->scalar) return scope_use(scope, owner, fields->pdata[0]);
  const char **names = SCOPE_NEW(scope, const char *, fields->len);
  const PgExpr **exprs = SCOPE_NEW(scope, const PgExpr *, fields->len);
  for (guint i = 0; i < fields->len; i++) {
    names[i] = ((const Field *)fields->pdata[i])->name;
    exprs[i] = scope_use(scope, owner, fields->pdata[i]);
  }
  const PgExpr *row = pgexpr_row(&scope->base, names, exprs, fields->len);
  if (!row || !relation->nullable || !relation->source) return row;
  /* Where an outer join found no row, the row itself is NULL and not only its fields. */
  const PgExpr *handle =
      pgexpr_sql(&scope->base, pgtype(PG_INT8),
                 SCOPE_FORMAT(scope, "(%s." SOURCE_HANDLE " IS NOT NULL)", relation->source->name));
  return pgexpr_sql(&scope->base, row->type,
                    SCOPE_FORMAT(scope, "(CASE WHEN %s THEN %s END)",
                                 reach(scope, owner->frame, handle)->sql, row->sql));
}

static const PgExpr *missing_column(Scope *scope, const char *name) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is always a scope
  const PlanRelation *first = scope->relations->len ? scope->relations->pdata[0] : NULL;
  if (first && first->xmax && g_str_equal(name, "xmax")) return first->xmax;
  const GPtrArray *sources = scope->planner->plan->sources;
  for (guint i = 0; i < sources->len; i++) {
    if (((const Source *)sources->pdata[i])->system)
      return pgerror_refuse(SCOPE_ERROR(scope), "the column %s of a system catalog, if it exists,",
                            name);
  }
  if (column_is_system(name))
    return pgerror_refuse(SCOPE_ERROR(scope), "the system column %s", name);
  return pgerror_raise(SCOPE_ERROR(scope), "42703", "column \"%s\" does not exist", name);
}

bool scope_has_column(Scope *scope, const PgQuery__ColumnRef *reference) {
  Scope *owner = scope;
  const char *name = node_text(reference->fields[reference->n_fields - 1]);
  if (reference->n_fields > 1) {
    const PlanRelation *relation =
        find_relation(scope, name_of_parts(reference->fields, reference->n_fields - 1), &owner);
    return relation && (!name || find_among(scope, relation->fields, 0, name));
  }
  for (; name && owner; owner = owner->outer) {
    if (scope_find_field(owner, name)) return true;
  }
  return name && find_relation(scope, (QualifiedName){NULL, name}, &owner);
}

const PgExpr *scope_column(PgScope *base, const PgQuery__ColumnRef *reference) {
  Scope *scope = (Scope *)base;
  Scope *owner = scope;
  const char *name = node_text(reference->fields[reference->n_fields - 1]);
  if (reference->n_fields > 1) {
    const PlanRelation *relation = qualifier_of(scope, reference, &owner);
    if (!relation || !name) return relation ? whole_row(scope, owner, relation) : NULL;
    const Field *field = find_among(scope, relation->fields, 0, name);
    return field ? scope_use(scope, owner, field) : missing_column(scope, name);
  }
  if (!name) return pgerror_raise(SCOPE_ERROR(scope), "42601", "improper use of \"*\"");
  for (; owner && !SCOPE_ERROR(scope)->code; owner = owner->outer) {
    const Field *field = scope_find_field(owner, name);
    if (field) return scope_use(scope, owner, field);
  }
  const PlanRelation *relation = find_relation(scope, (QualifiedName){NULL, name}, &owner);
  return relation ? whole_row(scope, owner, relation) : missing_column(scope, name);
}
