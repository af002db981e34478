/* What all constraints have in common, and checks. */
#include "sim/stores/postgres/ddl/private.h"

#include <stdlib.h>
#include <string.h>

Constraint *constraint_find(const Table *table, const char *name) {
  const Constraint *found = table_find_constraint(table, name);
  int position = found ? table_find_index(table, found->oid) : NO_SLOT;
  return position == NO_SLOT || table->indexes[position].is_constraint ? (Constraint *)found : NULL;
}

Constraint *constraint_require(Ddl *ddl, const Table *table, const char *name) {
  Constraint *found = constraint_find(table, name);
  return found ? found
               : DDL_RAISE(ddl, "42704", "constraint \"%s\" of relation \"%s\" does not exist",
                           name, table->object.name);
}

bool constraint_claim_name(Ddl *ddl, const Table *table, const char *name) {
  ddl_link(ddl, riffle_string(ddl->pool, name), &table->object);
  return !constraint_find(table, name) ||
         DDL_RAISE(ddl, "42710", "constraint \"%s\" for relation \"%s\" already exists", name,
                   table->object.name);
}

bool slots_find(Ddl *ddl, const Table *table, Node *const *names, size_t count, Slots *slots) {
  if (count > MAX_KEY_COLUMNS)
    return DDL_RAISE(ddl, "54011", "cannot use more than %d columns in a key", MAX_KEY_COLUMNS);
  for (slots->count = 0; slots->count < count; slots->count++)
    slots->slots[slots->count] =
        table_require_column(table, node_text(names[slots->count]), &ddl->exec->error);
  return !ddl_failed(ddl);
}

static int order_checks(const void *a, const void *b) {
  return strcmp(((const Check *)a)->constraint.name, ((const Check *)b)->constraint.name);
}

void checks_sort(Table *table) {
  if (table->check_count) qsort(table->checks, table->check_count, sizeof(Check), order_checks);
}

/* A check is named after its column if it has just one. */
static const char *only_column(Ddl *ddl, const Table *table, const Stored *condition) {
  const char *name = NULL;
  for (size_t i = 0; i < table->column_count; i++) {
    if (!stored_uses_column(ddl, condition, table, (int)i)) continue;
    if (name) return NULL;
    name = table->columns[i].name;
  }
  return name;
}

void check_install(Ddl *ddl, Table *table, Check check) {
  Constraint *constraint = &check.constraint;
  if (!constraint->name)
    constraint->name = name_choose(ddl, table, only_column(ddl, table, check.condition), "check",
                                   AMONG_CONSTRAINTS);
  if (ddl_failed(ddl) || !constraint_claim_name(ddl, table, constraint->name)) return;
  constraint->oid = ddl_next_oid(ddl);
  DRAFT_APPEND(ddl, table->checks, table->check_count, check);
  checks_sort(table);
}

static void check_add(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint) {
  const Stored *condition = stored_expression(ddl, table, node->raw_expr, PURPOSE_CHECK, NULL);
  check_install(ddl, table, (Check){constraint, condition});
}

typedef void Adder(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint);

static void index_add(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint) {
  (node->contype == CONSTRAINT_KIND(EXCLUSION) ? index_add_exclusion
                                               : index_add_key)(ddl, table, node, constraint);
}

static Adder *adder_for(const ConstraintNode *node) {
  switch (node->contype) {
  case CONSTRAINT_KIND(CHECK): return check_add;
  case CONSTRAINT_KIND(PRIMARY):
  case CONSTRAINT_KIND(UNIQUE):
  case CONSTRAINT_KIND(EXCLUSION): return index_add;
  case CONSTRAINT_KIND(FOREIGN): return foreign_key_add;
  default: return NULL;
  }
}

void constraints_add(Ddl *ddl, Table *table, const GPtrArray *constraints) {
  static Adder *const ORDER[] = {check_add, index_add, foreign_key_add};
  for (size_t pass = 0; pass < G_N_ELEMENTS(ORDER); pass++) {
    for (guint i = 0; i < constraints->len && !ddl_failed(ddl); i++) {
      const ConstraintNode *node = constraints->pdata[i];
      if (adder_for(node) != ORDER[pass]) continue;
      const char *name = *node->conname ? ddl_keep(ddl, node->conname) : NULL;
      ORDER[pass](
          ddl, table, node,
          (Constraint){NULL, name, node->deferrable, node->initdeferred, node->skip_validation});
      if (ddl->exec->error.refused) constraint_set_aside(ddl, table, node, ddl_take_refusal(ddl));
    }
  }
}
