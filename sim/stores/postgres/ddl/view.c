/* Views. One is its query, which is translated again wherever it is used. */
#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/plan/select.h"

Plan *view_plan_new(Ddl *ddl, const Stored *query, PgError *error) {
  PlanContext context = exec_plan_context(ddl->exec);
  context.error = error;
  Scope *scope = planner_start(&context, 0);
  scope->names = query->names;
  scope->planner->plan->root = select_plan(scope, query->node->select_stmt, SELECT_TYPED);
  return planner_finish(scope);
}

const char *query_column_name(const PlanQuery *query, Node *const *aliases, size_t count,
                              size_t index) {
  return index < count ? node_text(aliases[index]) : query->names[index];
}

bool views_use(Ddl *ddl, Oid oid, int slot) {
  const riffle_value *item = slot == NO_SLOT ? riffle_null() : riffle_integer(ddl->pool, slot);
  g_autoptr(GPtrArray) views = catalog_dependents_new(ddl_catalog(ddl), oid, OBJECT_VIEW);
  for (guint i = 0; i < views->len; i++) {
    if (grid_get(((const PgView *)views->pdata[i])->query.uses, oid, item)) return true;
  }
  return false;
}

static size_t find_alias(const PgView *view, const char *name) {
  size_t index = 0;
  while (index < view->alias_count && !g_str_equal(node_text(view->aliases[index]), name)) index++;
  return index;
}

int view_require_column(Ddl *ddl, const PgView *view, const char *name) {
  size_t index = find_alias(view, name);
  if (index < view->alias_count) return (int)index;
  DDL_RAISE(ddl, "42703", "column \"%s\" does not exist", name);
  return NO_SLOT;
}

/* Every column gets an alias, so the view's names never have to be worked out from its query. */
static void name_columns(Ddl *ddl, PgView *view, const PgQuery__ViewStmt *create,
                         const PlanQuery *query) {
  if (create->n_aliases > query->count)
    DDL_RAISE(ddl, "42601", "CREATE VIEW specifies more column names than columns");
  Node **aliases = DDL_NEW(ddl, Node *, query->count);
  view->aliases = aliases;
  for (size_t i = 0; i < query->count; i++) {
    const char *name = query_column_name(query, create->aliases, create->n_aliases, i);
    if (find_alias(view, name) < i)
      DDL_RAISE(ddl, "42701", "column \"%s\" specified more than once", name);
    aliases[view->alias_count++] = node_of_text(pool_arena(ddl->pool), name);
  }
}

static void check_replacement(Ddl *ddl, const PgView *old, const PgView *view,
                              const PlanQuery *query) {
  g_autoptr(Plan) plan = view_plan_new(ddl, &old->query, &ddl->exec->error);
  if (query->count < old->alias_count) DDL_RAISE(ddl, "42P16", "cannot drop columns from view");
  for (size_t i = 0; i < old->alias_count && !ddl_failed(ddl); i++) {
    const char *name = node_text(old->aliases[i]);
    if (find_alias(view, name) != i || plan->root->types[i] != query->types[i])
      DDL_RAISE(ddl, "42P16", "cannot change name or data type of view column \"%s\"", name);
  }
  /* A `*` in the other view would come to mean more than it did. */
  if (query->count > old->alias_count && views_use(ddl, old->object.oid, NO_SLOT))
    DDL_REFUSE(ddl, "adding columns to a view that another view reads");
}

static const PgView *view_to_replace(Ddl *ddl, const PgQuery__ViewStmt *create) {
  QualifiedName name = name_of_range(create->view);
  if (!name.schema) name.schema = names_current_schema(ddl->pool, ddl->exec->names);
  bool may = create->replace && *create->view->relpersistence != 't';
  return may ? object_find(ddl, OBJECT_VIEW, name, true) : NULL;
}

/* The columns of such a view are unknown, and it depends on whatever relations it names. */
static void note_relations(Ddl *ddl, Stored *query) {
  g_autoptr(GPtrArray) ranges = nodes_within_new(query->node, NODE_KIND(RANGE_VAR));
  for (guint i = 0; i < ranges->len; i++) {
    const Object *used =
        relation_find(ddl, name_of_range(((const Node *)ranges->pdata[i])->range_var), true);
    if (used) query->uses = grid_put(ddl->pool, query->uses, used->oid, riffle_null(), MEMBER);
  }
}

void view_create(Ddl *ddl, const Node *statement) {
  const PgQuery__ViewStmt *create = statement->view_stmt;
  Stored *query = stored_new(ddl, NULL, create->query);
  g_autoptr(Plan) plan = view_plan_new(ddl, query, &ddl->exec->error);
  stored_defer_refusal(ddl, query);
  if (ddl_failed(ddl)) return;
  PgView *view = DDL_NEW(ddl, PgView, 1);
  if (plan) {
    if (plan->changes_rows)
      DDL_RAISE(ddl, "0A000", "views must not contain data-modifying statements in WITH");
    stored_add_uses(ddl, query, plan->uses);
    name_columns(ddl, view, create, plan->root);
  } else {
    note_relations(ddl, query);
  }
  view->query = *query;
  view_apply_options(view, create->options, create->n_options, false);
  const PgView *old = view_to_replace(ddl, create);
  if (old) {
    view->object = old->object;
    if (plan && !old->query.opaque) check_replacement(ddl, old, view, plan->root);
  }
  if (old || relation_begin(ddl, &view->object, OBJECT_VIEW, create->view, false))
    ddl_put(ddl, &view->object);
}

void view_rename_column(Ddl *ddl, const PgView *view, const char *from, const char *to) {
  if (view->query.opaque) return;
  int index = view_require_column(ddl, view, from);
  if (find_alias(view, to) < view->alias_count)
    DDL_RAISE(ddl, "42701", "column \"%s\" of relation \"%s\" already exists", to,
              view->object.name);
  if (views_use(ddl, view->object.oid, NO_SLOT))
    DDL_REFUSE(ddl, "renaming a column of a view that another view reads");
  if (ddl_failed(ddl)) return;
  Arena *arena = pool_arena(ddl->pool);
  Node **aliases = arena_copy(arena, view->aliases, view->alias_count * sizeof *aliases);
  aliases[index] = node_of_text(arena, to);
  ((PgView *)object_edit(ddl, &view->object))->aliases = aliases;
}
