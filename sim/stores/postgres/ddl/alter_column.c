/* What ALTER TABLE does to one column. */
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/ddl/private.h"

typedef struct Target {
  Ddl *ddl;
  Draft *draft;
  const PgQuery__AlterTableCmd *command;
  int slot;
  Column *column;
} Target;

static bool complain(const Target *target, const char *code, const char *complaint) {
  return DDL_RAISE(target->ddl, code, "column \"%s\" of relation \"%s\" %s", target->column->name,
                   target->draft->table->object.name, complaint);
}

void column_fill(Ddl *ddl, Draft *draft, int slot) {
  const Column *column = &draft->table->columns[slot];
  if (column->fallback && column->fallback->opaque && draft->cells->len == 0) return;
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, NULL);
  trial_fill(&trial, draft, slot, schema_default(trial.scope, column));
}

static void set_default(const Target *target) {
  Column *column = target->column;
  const Node *value = target->command->def;
  if (column->identity) complain(target, "42601", "is an identity column");
  if (column->generated) complain(target, "42601", "is a generated column");
  column->sequence = NULL;
  column->fallback =
      value ? stored_expression(target->ddl, target->draft->table, value, PURPOSE_DEFAULT, column)
            : NULL;
}

static void drop_not_null(const Target *target) {
  const Table *table = target->draft->table;
  if (target->column->identity) complain(target, "42601", "is an identity column");
  for (size_t i = 0; i < table->index_count; i++) {
    if (table->indexes[i].primary && slots_hold(&table->indexes[i].columns, target->slot))
      complain(target, "42P16", "is in a primary key");
  }
  target->column->not_null = false;
}

static void drop_expression(const Target *target) {
  Column *column = target->column;
  if (column->generated)
    column->fallback = NULL;
  else if (!target->command->missing_ok)
    complain(target, "55000", "is not a stored generated column");
  column->generated = false;
}

/* Identity ----------------------------------------------------------------------------------- */

static void add_identity(const Target *target) {
  const Column *column = target->column;
  if (!column->not_null)
    complain(target, "55000", "must be declared NOT NULL before identity can be added");
  if (column->identity) complain(target, "55000", "is already an identity column");
  if (column->sequence || column->fallback)
    complain(target, "55000", "already has a default value");
  column_add_identity(target->ddl, target->draft->table, target->slot,
                      target->command->def->constraint);
}

static bool require_identity(const Target *target) {
  return target->column->identity ||
         (!target->command->missing_ok && complain(target, "55000", "is not an identity column"));
}

static void set_identity(const Target *target) {
  if (!require_identity(target)) return;
  const PgQuery__List *options = target->command->def->list;
  for (size_t i = 0; i < options->n_items; i++) {
    const PgQuery__DefElem *option = options->items[i]->def_elem;
    if (g_str_equal(option->defname, "generated"))
      target->column->identity = identity_of(option->arg->integer->ival);
  }
  sequence_change(target->ddl, target->column->sequence, options->items, options->n_items, NULL);
}

static void drop_identity(const Target *target) {
  if (!require_identity(target)) return;
  const Object *sequence = catalog_get(ddl_catalog(target->ddl), target->column->sequence);
  target->column->identity = IDENTITY_NONE;
  target->column->sequence = NULL;
  drop_object(target->ddl, sequence);
  drop_dependents(target->ddl, PG_QUERY__DROP_BEHAVIOR__DROP_RESTRICT, "sequence", sequence->name);
}

/* Types -------------------------------------------------------------------------------------- */

static void require_cast(const Target *target, const char *what, const PgType *from,
                         const PgType *to) {
  if (!cast_exists(from, to, CAST_ASSIGNMENT))
    DDL_RAISE(target->ddl, "42804", "%s \"%s\" cannot be cast automatically to type %s", what,
              target->column->name, pgtype_name(target->ddl->pool, to));
}

/* USING sees the table as it was before the statement. */
static void convert_cells(const Target *target, const PgType *type, const Node *using) {
  Ddl *ddl = target->ddl;
  const Table *original = target->draft->original;
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, original);
  const PgExpr *value =
      using ? trial_translate(&trial, stored_new(ddl, original, using), "transform expressions")
            : scope_source_column(trial.scope, trial.row, (size_t)target->slot);
  if (!value) return;
  require_cast(target, using ? "result of USING clause for column" : "column", value->type, type);
  trial_fill(&trial, target->draft, target->slot,
             pgexpr_coerce(&trial.scope->base, value, type, CAST_ASSIGNMENT));
}

/* A default that is a bare literal took the column's old type. */
static void check_default(const Target *target, const PgType *type) {
  const Column *column = target->column;
  if (column->sequence) require_cast(target, "default for column", pgtype(PG_INT8), type);
  if (!column->fallback || column->fallback->opaque || column->generated) return;
  g_auto(Trial) trial = {0};
  trial_open(&trial, target->ddl, NULL);
  const PgExpr *value = trial_translate(&trial, column->fallback, "DEFAULT expressions");
  if (!value || (value->constant && !value->datum)) return;
  require_cast(target, "default for column",
               value->type->kind == PG_UNKNOWN ? column->type : value->type, type);
}

static void check_unused(const Target *target) {
  Ddl *ddl = target->ddl;
  const Table *table = target->draft->table;
  if (views_use(ddl, table->object.oid, target->slot))
    DDL_RAISE(ddl, "0A000", "cannot alter type of a column used by a view or rule");
  for (size_t i = 0; i < table->column_count; i++) {
    if (stored_uses_column(ddl, table->columns[i].fallback, table, target->slot))
      DDL_RAISE(ddl, "0A000", "cannot alter type of a column used by a generated column");
  }
  if (target->column->type != target->draft->original->columns[target->slot].type)
    DDL_RAISE(ddl, "0A000", "cannot alter type of column \"%s\" twice", target->column->name);
}

static void set_type(const Target *target) {
  const PgQuery__ColumnDef *definition = target->command->def->column_def;
  Column *column = target->column;
  const PgType *type = column_type(target->ddl, definition);
  if (!type || !column_type_fits(target->ddl, target->draft->table, type)) return;
  if (column->generated && definition->raw_default)
    DDL_REFUSE(target->ddl, "USING for a generated column");
  if (column->identity) sequence_change(target->ddl, column->sequence, NULL, 0, type);
  convert_cells(target, type, definition->raw_default);
  check_default(target, type);
  check_unused(target);
  column->type = type;
}

void column_alter(Ddl *ddl, Draft *draft, const PgQuery__AlterTableCmd *command) {
  Table *table = draft->table;
  if (command->subtype == ALTERATION(DropColumn) && command->missing_ok &&
      table_find_column(table, command->name) == NO_SLOT)
    return;
  int slot = table_require_column(table, command->name, &ddl->exec->error);
  if (slot == NO_SLOT) return;
  Target target = {ddl, draft, command, slot, &table->columns[slot]};
  bool reshapes =
      command->subtype == ALTERATION(DropColumn) || command->subtype == ALTERATION(AlterColumnType);
  if (reshapes && table->partition_key &&
      index_uses_column(ddl, table, &table->partition_key->parts, slot))
    complain(&target, "42P16", "is part of the partition key");
  if (command->subtype == ALTERATION(DropColumn) && table->partition_bound)
    complain(&target, "42P16", "is inherited");
  switch (command->subtype) {
  case ALTERATION(ColumnDefault): set_default(&target); break;
  case ALTERATION(SetNotNull): target.column->not_null = true; break;
  case ALTERATION(DropNotNull): drop_not_null(&target); break;
  case ALTERATION(DropExpression): drop_expression(&target); break;
  case ALTERATION(AddIdentity): add_identity(&target); break;
  case ALTERATION(SetIdentity): set_identity(&target); break;
  case ALTERATION(DropIdentity): drop_identity(&target); break;
  case ALTERATION(AlterColumnType): set_type(&target); break;
  default:
    drop_column(ddl, draft, slot);
    drop_dependents(ddl, command->behavior, "column", command->name);
  }
}
