/* CREATE TABLE, with LIKE and AS. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/exec/stream.h"

/* LIKE --------------------------------------------------------------------------------------- */

/* The bits of INCLUDING, which the parse tree has as a plain number. */
typedef enum Including {
  INCLUDING_CONSTRAINTS = 1 << 2,
  INCLUDING_DEFAULTS = 1 << 3,
  INCLUDING_GENERATED = 1 << 4,
  INCLUDING_IDENTITY = 1 << 5,
  INCLUDING_INDEXES = 1 << 6
} Including;

typedef struct Likeness {
  Table *table;
  const Table *model;
  unsigned including;
} Likeness;

static int like_slot(const Likeness *like, int slot) {
  return slot == NO_SLOT ? slot : table_find_column(like->table, like->model->columns[slot].name);
}

static void like_slots(const Likeness *like, Slots *slots) {
  for (size_t i = 0; i < slots->count; i++) slots->slots[i] = like_slot(like, slots->slots[i]);
}

/* The model's expression over the new table, whose columns it knows by the names they once had. */
static const Stored *like_stored(Ddl *ddl, const Likeness *like, const Stored *stored,
                                 Purpose purpose) {
  if (!stored || ddl_failed(ddl)) return NULL;
  const Table *table = like->table;
  const riffle_value **names = g_newa0(const riffle_value *, table->column_count + 1);
  for (size_t i = 0; i < stored->columns->length; i++) {
    if (like->model->columns[i].name) names[like_slot(like, (int)i)] = stored->columns->items[i];
  }
  Stored *copy = stored_copy(ddl, stored);
  copy->columns = riffle_list(ddl->pool, names, table->column_count);
  copy->names.catalog = catalog_put(ddl->pool, stored->names.catalog, &table->object);
  copy->uses = tree_put(ddl->pool, stored->uses, like->model->object.oid, NULL);
  stored_check(ddl, copy, table, purpose, NULL);
  return copy;
}

static void like_columns(Ddl *ddl, const Likeness *like) {
  for (size_t i = 0; i < like->model->column_count; i++) {
    const Column *model = &like->model->columns[i];
    int slot = model->name ? column_append(ddl, like->table, model->name, model->type) : NO_SLOT;
    if (slot == NO_SLOT) continue;
    Column *column = &like->table->columns[slot];
    column->not_null = model->not_null;
    column->generated = model->generated && like->including & INCLUDING_GENERATED;
    if (model->identity && like->including & INCLUDING_IDENTITY) {
      column->identity = model->identity;
      sequence_create_for(ddl, like->table, slot, NULL, 0,
                          catalog_get(ddl_catalog(ddl), model->sequence));
    } else if (!model->identity && !model->generated && like->including & INCLUDING_DEFAULTS) {
      column->sequence = model->sequence;
      column->fallback = model->fallback;
    }
  }
  for (size_t i = 0; i < like->model->column_count && !ddl_failed(ddl); i++) {
    const Column *model = &like->model->columns[i];
    if (model->generated && like->including & INCLUDING_GENERATED)
      like->table->columns[like_slot(like, (int)i)].fallback =
          like_stored(ddl, like, model->fallback, PURPOSE_GENERATION);
  }
}

static void like_constraints(Ddl *ddl, const Likeness *like) {
  const Table *model = like->model;
  for (size_t i = 0; like->including & INCLUDING_CONSTRAINTS && i < model->check_count; i++) {
    Check check = model->checks[i];
    check.condition = like_stored(ddl, like, check.condition, PURPOSE_CHECK);
    check_install(ddl, like->table, check);
  }
  for (size_t i = 0; like->including & INCLUDING_INDEXES && i < model->index_count; i++) {
    Index index = model->indexes[i];
    index.constraint.name = NULL;
    like_slots(like, &index.columns);
    like_slots(like, &index.included);
    index.predicate = like_stored(ddl, like, index.predicate, PURPOSE_PREDICATE);
    for (size_t j = 0; j < index.columns.count; j++)
      index.expressions[j] = like_stored(ddl, like, index.expressions[j], PURPOSE_INDEX);
    index_install(ddl, like->table, &index);
  }
}

static void like_apply(Ddl *ddl, Table *table, const PgQuery__TableLikeClause *clause) {
  const Object *model = relation_find(ddl, name_of_range(clause->relation), false);
  if (model && model->kind != OBJECT_TABLE) DDL_REFUSE(ddl, "LIKE of anything but a table");
  if (model) object_is_supported(model, &ddl->exec->error);
  if (model == &table->object)
    DDL_RAISE(ddl, "42P01", "relation \"%s\" does not exist", model->name);
  if (!model || ddl_failed(ddl)) return;
  Likeness like = {table, (const Table *)model, clause->options};
  like_columns(ddl, &like);
  if (!ddl_failed(ddl)) like_constraints(ddl, &like);
}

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

static bool is_plain_storage(Ddl *ddl, const char *method, PgQuery__OnCommitAction on_commit) {
  if (*method && !g_str_equal(method, "heap"))
    return DDL_REFUSE(ddl, "the table access method %s", method);
  return on_commit <= PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_NOOP ||
         DDL_REFUSE(ddl, "a temporary table (ON COMMIT)");
}

void table_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateStmt *create = statement->create_stmt;
  if (create->partspec || create->partbound) DDL_REFUSE(ddl, "partitioning (PARTITION)");
  if (create->n_inh_relations) DDL_REFUSE(ddl, "table inheritance (INHERITS)");
  if (create->of_typename) DDL_REFUSE(ddl, "a typed table (CREATE TABLE OF)");
  Object object;
  if (ddl_failed(ddl) || !is_plain_storage(ddl, create->access_method, create->oncommit) ||
      !relation_begin(ddl, &object, OBJECT_TABLE, create->relation, create->if_not_exists))
    return;
  Table *table = draft_create(ddl, &object)->table;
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
  if (!is_plain_storage(ddl, into->access_method, into->on_commit) ||
      !relation_begin(ddl, &object, OBJECT_TABLE, into->rel, if_not_exists))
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
