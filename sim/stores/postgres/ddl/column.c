/* Column definitions, in CREATE TABLE and ADD COLUMN. */
#include "sim/stores/postgres/ddl/private.h"

bool column_name_is_free(Ddl *ddl, const Table *table, const char *name) {
  if (column_is_system(name))
    return DDL_RAISE(ddl, "42701", "column name \"%s\" conflicts with a system column name", name);
  return table_find_column(table, name) == NO_SLOT ||
         DDL_RAISE(ddl, "42701", "column \"%s\" of relation \"%s\" already exists", name,
                   table->object.name);
}

bool column_type_fits(Ddl *ddl, const Table *table, const PgType *type) {
  const PgType *item = type->element ? type->element : type;
  if (item->kind == PG_VOID || (item->kind == PG_RECORD && !item->oid) ||
      item->kind == PG_REGCLASS || item->kind == PG_ARRAY)
    return DDL_REFUSE(ddl, "a column of type %s", pgtype_name(ddl->pool, type));
  if (pgtype_contains(type, table->object.oid))
    return DDL_RAISE(ddl, "42P16", "composite type %s cannot be made a member of itself",
                     table->object.name);
  if (type_oid(type)) ddl_link(ddl, type_oid(type), &table->object);
  return true;
}

int column_append(Ddl *ddl, Table *table, const char *name, const PgType *type) {
  if (table->column_count == MAX_TABLE_COLUMNS)
    DDL_RAISE(ddl, "54011", "tables can have at most %d columns", MAX_TABLE_COLUMNS);
  if (ddl_failed(ddl) || !column_name_is_free(ddl, table, name) ||
      !column_type_fits(ddl, table, type))
    return NO_SLOT;
  Column column = {.name = ddl_keep(ddl, name), .type = type};
  DRAFT_APPEND(ddl, table->columns, table->column_count, column);
  return (int)table->column_count - 1;
}

const PgType *column_type(Ddl *ddl, const PgQuery__ColumnDef *definition) {
  static const char *const BYTE_ORDERS[] = {"default", "C", "POSIX", "ucs_basic", NULL};
  const PgQuery__CollateClause *clause = definition->coll_clause;
  const char *collation = clause ? name_of_parts(clause->collname, clause->n_collname).name : "C";
  if (!g_strv_contains(BYTE_ORDERS, collation))
    return DDL_REFUSE(ddl, "the collation \"%s\"", collation);
  return type_resolve(ddl, definition->type_name);
}

static const PgType *serial_type(Ddl *ddl, const PgQuery__TypeName *name) {
  static const struct {
    const char *name;
    PgKind kind;
  } SERIALS[] = {{"smallserial", PG_INT2}, {"serial2", PG_INT2},   {"serial", PG_INT4},
                 {"serial4", PG_INT4},     {"bigserial", PG_INT8}, {"serial8", PG_INT8}};
  for (size_t i = 0; name->n_names == 1 && i < G_N_ELEMENTS(SERIALS); i++) {
    if (!g_str_equal(SERIALS[i].name, node_text(name->names[0]))) continue;
    if (name->n_array_bounds) DDL_RAISE(ddl, "0A000", "array of serial is not implemented");
    if (name->n_typmods) DDL_RAISE(ddl, "42601", "type modifier is not allowed for a serial type");
    return pgtype(SERIALS[i].kind);
  }
  return NULL;
}

Identity identity_of(int letter) {
  return letter == 'a' ? IDENTITY_ALWAYS : IDENTITY_BY_DEFAULT;
}

void column_add_identity(Ddl *ddl, Table *table, int slot, const ConstraintNode *node) {
  table->columns[slot].identity = identity_of(*node->generated_when);
  sequence_create_for(ddl, table, slot, node->options, node->n_options, NULL);
}

/* The constraint as it would be written for the table, with the column named in it. */
static ConstraintNode *for_table(Ddl *ddl, const ConstraintNode *node, const char *column) {
  ConstraintNode *copy = arena_copy(ddl->scratch, node, sizeof *node);
  copy->keys = copy->fk_attrs = ARENA_NEW(ddl->scratch, Node *, 1);
  copy->keys[0] = node_of_text(ddl->scratch, column);
  copy->n_keys = copy->n_fk_attrs = 1;
  return copy;
}

/* The grammar gives DEFERRABLE and its like as entries after the constraint that they are for. */
static void apply_timing(Ddl *ddl, ConstraintNode *last, PgQuery__ConstrType timing) {
  if (!last ||
      (last->contype != CONSTRAINT_KIND(PRIMARY) && last->contype != CONSTRAINT_KIND(UNIQUE) &&
       last->contype != CONSTRAINT_KIND(FOREIGN))) {
    DDL_RAISE(ddl, "42601", "misplaced DEFERRABLE or INITIALLY clause");
    return;
  }
  if (timing == CONSTRAINT_KIND(ATTR_DEFERRED)) last->initdeferred = last->deferrable = true;
  if (timing == CONSTRAINT_KIND(ATTR_DEFERRABLE)) last->deferrable = true;
}

static void check_agreement(Ddl *ddl, const Column *column, const unsigned *counts, bool serial) {
  if (column->not_null && counts[CONSTRAINT_KIND(NULL)])
    DDL_RAISE(ddl, "42601", "conflicting NULL/NOT NULL declarations for column \"%s\"",
              column->name);
  if (serial + counts[CONSTRAINT_KIND(DEFAULT)] + counts[CONSTRAINT_KIND(IDENTITY)] +
          counts[CONSTRAINT_KIND(GENERATED)] >
      1)
    DDL_RAISE(ddl, "42601", "multiple default values specified for column \"%s\"", column->name);
}

static int append_defined(Ddl *ddl, Table *table, const PgQuery__ColumnDef *definition,
                          const PgType *serial) {
  const PgQuery__TypeName *name = definition->type_name;
  const PgType *type = serial ? serial : column_type(ddl, definition);
  /* The table is refused, but keeps its shape for the statements that follow. */
  object_take_refusal(ddl, &table->object);
  if (!type)
    type = pgtype_opaque(ddl->pool,
                         riffle_string(ddl->pool, name_of_parts(name->names, name->n_names).name));
  int slot = column_append(ddl, table, definition->colname, type);
  if (serial && slot != NO_SLOT) sequence_create_for(ddl, table, slot, NULL, 0, NULL);
  return slot;
}

int column_define(Ddl *ddl, Table *table, const PgQuery__ColumnDef *definition,
                  GPtrArray *constraints) {
  const PgType *serial = definition->type_name ? serial_type(ddl, definition->type_name) : NULL;
  int slot = definition->type_name
                 ? append_defined(ddl, table, definition, serial)
                 : table_require_column(table, definition->colname, &ddl->exec->error);
  if (slot == NO_SLOT) return NO_SLOT;
  Column *column = &table->columns[slot];
  unsigned counts[CONSTRAINT_KIND(ATTR_DEFERRABLE)] = {0};
  ConstraintNode *last = NULL;
  for (size_t i = 0; i < definition->n_constraints; i++) {
    const ConstraintNode *node = definition->constraints[i]->constraint;
    if (node->contype >= CONSTRAINT_KIND(ATTR_DEFERRABLE)) {
      apply_timing(ddl, last, node->contype);
      continue;
    }
    counts[node->contype]++;
    if (node->contype == CONSTRAINT_KIND(IDENTITY)) column_add_identity(ddl, table, slot, node);
    last = for_table(ddl, node, column->name);
    g_ptr_array_add(constraints, last);
  }
  column->generated |= counts[CONSTRAINT_KIND(GENERATED)] > 0;
  column->not_null |= serial || column->identity || counts[CONSTRAINT_KIND(NOTNULL)];
  if (counts[CONSTRAINT_KIND(DEFAULT)] && !definition->type_name) column->sequence = NULL;
  check_agreement(ddl, column, counts, serial);
  return ddl_failed(ddl) ? NO_SLOT : slot;
}

void columns_complete(Ddl *ddl, Table *table, const GPtrArray *constraints) {
  for (guint i = 0; i < constraints->len && !ddl_failed(ddl); i++) {
    const ConstraintNode *node = constraints->pdata[i];
    bool generates = node->contype == CONSTRAINT_KIND(GENERATED);
    if (!generates && node->contype != CONSTRAINT_KIND(DEFAULT)) continue;
    Column *column = &table->columns[table_find_column(table, node_text(node->keys[0]))];
    column->fallback = stored_expression(ddl, table, node->raw_expr,
                                         generates ? PURPOSE_GENERATION : PURPOSE_DEFAULT, column);
  }
}
