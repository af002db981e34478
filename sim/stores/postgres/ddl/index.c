/*
 * Indexes, and the constraints that have one. An index's method, operator classes, collations and
 * directions are not kept: none of those that PostgreSQL comes with changes which rows are equal.
 */
#include "sim/stores/postgres/ddl/private.h"

bool index_uses_column(Ddl *ddl, const Table *table, const Index *index, int slot) {
  bool uses = slots_hold(&index->columns, slot) || slots_hold(&index->included, slot) ||
              stored_uses_column(ddl, index->predicate, table, slot);
  for (size_t i = 0; i < index->columns.count; i++)
    uses |= stored_uses_column(ddl, index->expressions[i], table, slot);
  return uses;
}

static bool make_primary(Ddl *ddl, Table *table, Index *index) {
  for (size_t i = 0; i < table->index_count; i++) {
    if (table->indexes[i].primary)
      return DDL_RAISE(ddl, "42P16", "multiple primary keys for table \"%s\" are not allowed",
                       table->object.name);
  }
  for (size_t i = 0; i < index->columns.count; i++)
    table->columns[index->columns.slots[i]].not_null = true;
  return index->primary = true;
}

void index_install(Ddl *ddl, Table *table, Index *index) {
  if (ddl_failed(ddl) || !partition_key_allows(ddl, table, index) ||
      (index->primary && !make_primary(ddl, table, index)))
    return;
  Constraint *constraint = &index->constraint;
  const char *name = constraint->name ? constraint->name : name_for_index(ddl, table, index);
  Object *object = DDL_NEW(ddl, Object, 1);
  if (!object_begin(ddl, object, OBJECT_INDEX, (QualifiedName){table->object.schema, name},
                    false) ||
      (index->is_constraint && !constraint_claim_name(ddl, table, name)))
    return;
  object->owner = table->object.oid;
  ddl_put(ddl, object);
  constraint->oid = object->oid;
  constraint->name = object->name;
  DRAFT_APPEND(ddl, table->indexes, table->index_count, *index);
}

static void require_order(Ddl *ddl, const Column *column) {
  if (!pgtype_is_ordered(column->type))
    DDL_RAISE(ddl, "42704",
              "data type %s has no default operator class for access method \"btree\"",
              pgtype_name(ddl->pool, column->type));
}

/* Constraints -------------------------------------------------------------------------------- */

/* USING INDEX makes a constraint of an index that is there. */
static void adopt(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint) {
  QualifiedName name = {table->object.schema, node->indexname};
  const Object *object = object_find(ddl, OBJECT_INDEX, name, false);
  if (!object) return;
  int position = table_find_index(table, object->oid);
  Index *index = position == NO_SLOT ? NULL : &table->indexes[position];
  if (!index || index->is_constraint) {
    DDL_RAISE(ddl, "55000", "index \"%s\" belongs to another table or constraint", name.name);
    return;
  }
  if (!index_is_plain_key(index)) {
    DDL_RAISE(ddl, "42809", "\"%s\" is not a unique index on columns alone", name.name);
    return;
  }
  if (constraint.deferrable) DDL_REFUSE(ddl, "a deferrable constraint USING INDEX");
  if (node->contype == CONSTRAINT_KIND(PRIMARY)) make_primary(ddl, table, index);
  if (constraint.name && !g_str_equal(constraint.name, name.name))
    object_move(ddl, object, name.schema, constraint.name);
  index->is_constraint = constraint_claim_name(ddl, table, index->constraint.name);
}

void index_add_key(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint) {
  if (*node->indexname) {
    adopt(ddl, table, node, constraint);
    return;
  }
  Index index = {constraint, .unique = true, .primary = node->contype == CONSTRAINT_KIND(PRIMARY),
                 .nulls_equal = node->nulls_not_distinct, .is_constraint = true};
  if (!slots_find(ddl, table, node->keys, node->n_keys, &index.columns) ||
      !slots_find(ddl, table, node->including, node->n_including, &index.included))
    return;
  for (Slots before = index.columns; before.count > 0;) {
    int slot = before.slots[--before.count];
    if (slots_hold(&before, slot))
      DDL_RAISE(ddl, "42701", "column \"%s\" appears twice in a key", table->columns[slot].name);
    require_order(ddl, &table->columns[slot]);
  }
  index_install(ddl, table, &index);
}

/* CREATE INDEX ------------------------------------------------------------------------------- */

/* An index that is not unique decides no outcome, so riffle need not be able to evaluate it. */
static const Stored *index_expression(Ddl *ddl, const Table *table, Index *index, const Node *node,
                                      Purpose purpose) {
  if (ddl_failed(ddl)) return NULL;
  Stored *stored = stored_new(ddl, table, node);
  stored_check(ddl, stored, table, purpose, NULL);
  index->opaque |= stored->opaque && !index->unique && !index->is_constraint;
  return stored;
}

/* The column that an element is, even in parentheses, or NULL. */
static const char *element_column(const PgQuery__IndexElem *element) {
  const Node *expr = element->expr;
  if (NODE_IS(expr, COLLATE_CLAUSE)) expr = expr->collate_clause->arg;
  if (!NODE_IS(expr, COLUMN_REF)) return text_or_null(element->name);
  return node_text(expr->column_ref->fields[expr->column_ref->n_fields - 1]);
}

void index_add_element(Ddl *ddl, const Table *table, Index *index,
                       const PgQuery__IndexElem *element) {
  const char *column = element_column(element);
  int slot = column ? table_require_column(table, column, &ddl->exec->error) : NO_SLOT;
  if (slot != NO_SLOT) require_order(ddl, &table->columns[slot]);
  if (!column)
    index->expressions[index->columns.count] =
        index_expression(ddl, table, index, element->expr, PURPOSE_INDEX);
  index->columns.slots[index->columns.count++] = slot;
}

static void add_elements(Ddl *ddl, const Table *table, Index *index,
                         const PgQuery__IndexStmt *create) {
  PgError *error = &ddl->exec->error;
  for (size_t i = 0; i < create->n_index_params; i++)
    index_add_element(ddl, table, index, create->index_params[i]->index_elem);
  for (size_t i = 0; i < create->n_index_including_params; i++) {
    const PgQuery__IndexElem *element = create->index_including_params[i]->index_elem;
    if (element->expr) DDL_RAISE(ddl, "0A000", "expressions are not supported in included columns");
    index->included.slots[index->included.count++] =
        table_require_column(table, element->name, error);
  }
}

static bool check_method(Ddl *ddl, const PgQuery__IndexStmt *create) {
  if (create->unique && !g_str_equal(create->access_method, "btree"))
    return DDL_RAISE(ddl, "0A000", "access method \"%s\" does not support unique indexes",
                     create->access_method);
  return create->n_index_params + create->n_index_including_params <= MAX_KEY_COLUMNS ||
         DDL_RAISE(ddl, "54011", "cannot use more than %d columns in an index", MAX_KEY_COLUMNS);
}

void index_create(Ddl *ddl, const Node *statement) {
  const PgQuery__IndexStmt *create = statement->index_stmt;
  const Table *table = object_find(ddl, OBJECT_TABLE, name_of_range(create->relation), false);
  if (!table || !check_method(ddl, create)) return;
  Index index = {.constraint.name = text_or_null(create->idxname),
                 .unique = create->unique,
                 .nulls_equal = create->nulls_not_distinct};
  add_elements(ddl, table, &index, create);
  if (create->where_clause)
    index.predicate = index_expression(ddl, table, &index, create->where_clause, PURPOSE_PREDICATE);
  if (create->if_not_exists &&
      relation_find(ddl, (QualifiedName){table->object.schema, create->idxname}, true))
    return;
  Draft *draft = draft_open(ddl, table->object.oid);
  draft->only = !create->relation->inh;
  draft_cells(ddl, draft);
  index_install(ddl, draft->table, &index);
}

/* EXCLUDE -------------------------------------------------------------------------------------- */

static ExclusionOperator operator_for(Ddl *ddl, const char *name, const PgType *type) {
  bool is_range = type->kind == PG_RANGE;
  if (g_str_equal(name, "=")) return EXCLUDE_EQUAL;
  if (g_str_equal(name, "<>")) return EXCLUDE_UNEQUAL;
  if (g_str_equal(name, "&&") && (is_range || pgtype_is_network(type))) return EXCLUDE_OVERLAP;
  if (g_str_equal(name, "-|-") && is_range) return EXCLUDE_ADJACENT;
  DDL_REFUSE(ddl, "an exclusion constraint with the operator %s on %s", name,
             pgtype_name(ddl->pool, type));
  return EXCLUDE_NONE;
}

void index_add_exclusion(Ddl *ddl, Table *table, const ConstraintNode *node,
                         Constraint constraint) {
  Index index = {constraint, .is_constraint = true};
  if (node->n_exclusions + node->n_including > MAX_KEY_COLUMNS)
    DDL_RAISE(ddl, "54011", "cannot use more than %d columns in an index", MAX_KEY_COLUMNS);
  for (size_t i = 0; i < node->n_exclusions && !ddl_failed(ddl); i++) {
    Node *const *pair = node->exclusions[i]->list->items;
    index_add_element(ddl, table, &index, pair[0]->index_elem);
    if (ddl_failed(ddl)) return;
    g_auto(Trial) trial = {0};
    trial_open(&trial, ddl, table);
    const PgExpr *part = schema_index_part(trial.scope, trial.row, &index, i);
    if (part)
      index.operators[i] = (uint8_t)operator_for(ddl, name_of_node(pair[1]).name, part->type);
  }
  if (node->where_clause)
    index.predicate = index_expression(ddl, table, &index, node->where_clause, PURPOSE_PREDICATE);
  if (slots_find(ddl, table, node->including, node->n_including, &index.included))
    index_install(ddl, table, &index);
}
