/* CREATE TABLE, and CREATE TABLE AS. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/ddl/like.h"
#include "sim/stores/postgres/exec/stream.h"

/* CREATE TABLE ------------------------------------------------------------------------------- */

static bool same_names(Node *const *a, size_t a_count, Node *const *b, size_t b_count) {
  for (size_t i = 0; a_count == b_count && i < a_count; i++) {
    if (!g_str_equal(node_text(a[i]), node_text(b[i]))) return false;
  }
  return a_count == b_count;
}

static bool repeats_key(const ConstraintNode *later, const ConstraintNode *key) {
  return later->contype == CONSTRAINT_KIND(UNIQUE) &&
         (key->contype == CONSTRAINT_KIND(UNIQUE) || key->contype == CONSTRAINT_KIND(PRIMARY)) &&
         later->deferrable == key->deferrable && later->initdeferred == key->initdeferred &&
         later->nulls_not_distinct == key->nulls_not_distinct &&
         same_names(later->keys, later->n_keys, key->keys, key->n_keys) &&
         same_names(later->including, later->n_including, key->including, key->n_including);
}

static int primary_first(const void *a, const void *b) {
  return ((*(const ConstraintNode *const *)b)->contype == CONSTRAINT_KIND(PRIMARY)) -
         ((*(const ConstraintNode *const *)a)->contype == CONSTRAINT_KIND(PRIMARY));
}

/* The primary key comes first, and a key that repeats another only lends it its name. */
static void merge_keys(GPtrArray *constraints) {
  g_ptr_array_sort(constraints, primary_first);
  for (guint i = 0; i < constraints->len; i++) {
    ConstraintNode *key = constraints->pdata[i];
    for (guint j = i + 1; j < constraints->len; j++) {
      const ConstraintNode *later = constraints->pdata[j];
      if (!repeats_key(later, key)) continue;
      if (!*key->conname) key->conname = later->conname;
      g_ptr_array_remove_index(constraints, j--);
    }
  }
}

static void add_constraint(Ddl *ddl, const ConstraintNode *node, GPtrArray *constraints) {
  ConstraintNode *copy = arena_copy(ddl->scratch, node, sizeof *node);
  copy->skip_validation = false;
  if (*node->indexname) DDL_RAISE(ddl, "0A000", "cannot use an existing index in CREATE TABLE");
  g_ptr_array_add(constraints, copy);
}

static bool table_begin(Ddl *ddl, Object *object, const PgQuery__RangeVar *range,
                        const char *method, PgQuery__OnCommitAction on_commit, bool if_not_exists) {
  if (*method && !g_str_equal(method, "heap"))
    return DDL_REFUSE(ddl, "the table access method %s", method);
  if (on_commit > PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_NOOP && *range->relpersistence != 't')
    return DDL_RAISE(ddl, "42P16", "ON COMMIT can only be used on temporary tables");
  if (on_commit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DELETE_ROWS)
    return DDL_REFUSE(ddl, "ON COMMIT DELETE ROWS");
  if (on_commit == PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_DROP)
    return object_begin(ddl, object, OBJECT_TABLE,
                        (QualifiedName){TRANSACTION_SCHEMA, range->relname}, if_not_exists);
  return relation_begin(ddl, object, OBJECT_TABLE, range, if_not_exists);
}

/* The partitioned table or the composite type that gives a new table its columns, or NULL. */
static const Table *model_of(Ddl *ddl, const PgQuery__CreateStmt *create) {
  const PgQuery__TypeName *type = create->of_typename;
  const Table *model = NULL;
  if (create->partbound)
    model =
        object_find(ddl, OBJECT_TABLE, name_of_range(create->inh_relations[0]->range_var), false);
  else if (create->n_inh_relations)
    DDL_REFUSE(ddl, "table inheritance (INHERITS)");
  else if (type)
    model = object_find(ddl, OBJECT_COMPOSITE, name_of_parts(type->names, type->n_names), false);
  return model && object_is_supported(&model->object, &ddl->exec->error) ? model : NULL;
}

void table_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateStmt *create = statement->create_stmt;
  const Table *model = model_of(ddl, create);
  Object object;
  if (ddl_failed(ddl) || !table_begin(ddl, &object, create->relation, create->access_method,
                                      create->oncommit, create->if_not_exists))
    return;
  Table *table = draft_create(ddl, &object)->table;
  if (model) like_columns(ddl, &(Likeness){table, model, INCLUDING_DEFAULTS | INCLUDING_GENERATED});
  g_autoptr(GPtrArray) constraints = g_ptr_array_new();
  for (size_t i = 0; i < create->n_table_elts && !ddl_failed(ddl); i++) {
    const Node *element = create->table_elts[i];
    if (NODE_IS(element, COLUMN_DEF))
      column_define(ddl, table, element->column_def, constraints);
    else if (NODE_IS(element, CONSTRAINT))
      add_constraint(ddl, element->constraint, constraints);
    else
      like_apply(ddl, table, element->table_like_clause);
  }
  merge_keys(constraints);
  columns_complete(ddl, table, constraints);
  if (create->partspec && !ddl_failed(ddl)) partition_key_define(ddl, table, create->partspec);
  if (create->partbound && !ddl_failed(ddl)) partition_attach(ddl, model, table, create->partbound);
  constraints_add(ddl, table, constraints);
}

void foreign_table_create(Ddl *ddl, G_GNUC_UNUSED const Node *statement) {
  DDL_REFUSE(ddl, "a foreign table");
}

/* CREATE TABLE AS ---------------------------------------------------------------------------- */

static void fill_from_query(Ddl *ddl, const Object *object, const PgQuery__IntoClause *into,
                            const Plan *plan) {
  PlanQuery *query = plan->root;
  if (plan->changes_rows) DDL_REFUSE(ddl, "CREATE TABLE AS of a query that writes");
  if (into->n_col_names > query->count)
    DDL_RAISE(ddl, "42601", "too many column names were specified");
  Draft *draft = draft_create(ddl, object);
  for (size_t i = 0; i < query->count; i++)
    column_append(ddl, draft->table,
                  query_column_name(query, into->col_names, into->n_col_names, i), query->types[i]);
  if (ddl_failed(ddl) || into->skip_data) return;
  GPtrArray *cells = draft_cells(ddl, draft);
  exec_command(ddl->exec, 0);
  g_autoptr(Stream) stream = stream_new(ddl->exec, query, NULL);
  for (Datum row = stream_next(stream); row; row = stream_next(stream))
    g_ptr_array_add(cells, (void *)riffle_list(ddl->pool, row->items, query->count));
  ddl->affected = cells->len;
}

static void create_from_query(Ddl *ddl, const PgQuery__IntoClause *into, const Node *query,
                              bool if_not_exists) {
  Object object;
  if (!table_begin(ddl, &object, into->rel, into->access_method, into->on_commit, if_not_exists))
    return;
  PlanContext context = exec_plan_context(ddl->exec);
  Plan *plan = pg_executor_attach(ddl->exec->executor, plan_new(&context, query, 0));
  if (plan) fill_from_query(ddl, &object, into, plan);
  buffers_forget(ddl->exec);
  pg_executor_discard(ddl->exec->executor, plan);
}

void table_create_as(Ddl *ddl, const Node *statement) {
  if (NODE_IS(statement, SELECT_STMT)) {
    PgQuery__SelectStmt select = *statement->select_stmt;
    Node query = *statement;
    select.into_clause = NULL;
    query.select_stmt = &select;
    create_from_query(ddl, statement->select_stmt->into_clause, &query, false);
    return;
  }
  const PgQuery__CreateTableAsStmt *create = statement->create_table_as_stmt;
  if (create->objtype == OBJECT_TYPE(MATVIEW))
    DDL_REFUSE(ddl, "a materialized view (CREATE MATERIALIZED VIEW)");
  else if (!NODE_IS(create->query, SELECT_STMT))
    DDL_REFUSE(ddl, "CREATE TABLE AS EXECUTE");
  else
    create_from_query(ddl, create->into, create->query, create->if_not_exists);
}
