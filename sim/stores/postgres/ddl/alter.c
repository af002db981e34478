/* ALTER TABLE, which also stands for the plainer forms of ALTER INDEX, SEQUENCE and VIEW. */
#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/sql/versions.h"

typedef PgQuery__AlterTableCmd Subcommand;

/* PostgreSQL takes the subcommands in these passes, whatever order they are written in. */
typedef enum Pass {
  PASS_DROP,
  PASS_TYPE,
  PASS_ADD,
  PASS_NOT_NULL,
  PASS_DEFAULT,
  PASS_LAST,
  PASS_NEVER /* for those that leave the rows alone */
} Pass;

static const char *unsupported_feature(const Subcommand *command) {
  if (alteration_newer_feature(command)) return alteration_newer_feature(command);
  switch (command->subtype) {
  case ALTERATION(AddInherit):
  case ALTERATION(DropInherit): return "table inheritance (INHERIT)";
  case ALTERATION(SetAccessMethod): return "SET ACCESS METHOD";
  default: return "a foreign table (OPTIONS)";
  }
}

static Pass pass_of(Ddl *ddl, const Subcommand *command) {
  switch (command->subtype) {
  case ALTERATION(DropColumn):
  case ALTERATION(DropConstraint):
  case ALTERATION(DropNotNull):
  case ALTERATION(DropIdentity):
  case ALTERATION(DropExpression): return PASS_DROP;
  case ALTERATION(AlterColumnType): return PASS_TYPE;
  case ALTERATION(AddColumn):
  case ALTERATION(AddConstraint): return PASS_ADD;
  case ALTERATION(SetNotNull): return PASS_NOT_NULL;
  case ALTERATION(ColumnDefault): return command->def ? PASS_DEFAULT : PASS_DROP;
  case ALTERATION(AddIdentity): return PASS_DEFAULT;
  case ALTERATION(SetIdentity):
  case ALTERATION(AlterConstraint):
  case ALTERATION(ValidateConstraint): return PASS_LAST;
  case ALTERATION(EnableRule):
  case ALTERATION(EnableAlwaysRule):
  case ALTERATION(EnableReplicaRule):
  case ALTERATION(DisableRule):
  case ALTERATION(AddOf):
  case ALTERATION(DropOf):
  case ALTERATION(AttachPartition):
  case ALTERATION(DetachPartition):
  case ALTERATION(DetachPartitionFinalize):
  case ALTERATION(ChangeOwner):
  case ALTERATION(SetStatistics):
  case ALTERATION(SetOptions):
  case ALTERATION(ResetOptions):
  case ALTERATION(SetStorage):
  case ALTERATION(SetCompression):
  case ALTERATION(ClusterOn):
  case ALTERATION(DropCluster):
  case ALTERATION(SetLogged):
  case ALTERATION(SetUnLogged):
  case ALTERATION(DropOids):
  case ALTERATION(SetTableSpace):
  case ALTERATION(SetRelOptions):
  case ALTERATION(ResetRelOptions):
  case ALTERATION(ReplicaIdentity):
  case ALTERATION(EnableTrig):
  case ALTERATION(EnableAlwaysTrig):
  case ALTERATION(EnableReplicaTrig):
  case ALTERATION(DisableTrig):
  case ALTERATION(DisableTrigAll):
  case ALTERATION(EnableRowSecurity):
  case ALTERATION(ForceRowSecurity):
  case ALTERATION(EnableTrigAll):
  case ALTERATION(EnableTrigUser):
  case ALTERATION(DisableTrigUser):
  case ALTERATION(DisableRowSecurity):
  case ALTERATION(NoForceRowSecurity): return PASS_NEVER;
  default: DDL_REFUSE(ddl, "%s", unsupported_feature(command)); return PASS_NEVER;
  }
}

static void add_column(Ddl *ddl, Draft *draft, const Subcommand *command, GPtrArray *constraints) {
  const PgQuery__ColumnDef *definition = command->def->column_def;
  if (command->missing_ok && table_find_column(draft->table, definition->colname) != NO_SLOT)
    return;
  g_autoptr(GPtrArray) own = g_ptr_array_new();
  int slot = column_define(ddl, draft->table, definition, own);
  columns_complete(ddl, draft->table, own);
  if (!ddl_failed(ddl)) column_fill(ddl, draft, slot);
  g_ptr_array_extend(constraints, own, NULL, NULL);
}

static void remove_constraint(Ddl *ddl, Draft *draft, const Subcommand *command) {
  bool was_refused = table_forget_refusal(ddl, draft->table->object.oid, command->name, false);
  if ((was_refused || command->missing_ok) && !constraint_find(draft->table, command->name)) return;
  const Constraint *constraint = constraint_require(ddl, draft->table, command->name);
  if (!constraint) return;
  drop_constraint(ddl, draft, constraint->oid);
  drop_dependents(ddl, command->behavior, "constraint", command->name);
}

static void retime_constraint(Ddl *ddl, const Table *table, const ConstraintNode *node) {
  Constraint *constraint = constraint_require(ddl, table, node->conname);
  if (!constraint) return;
  if (!foreign_key_find(table, constraint->oid))
    DDL_RAISE(ddl, "42809", "constraint \"%s\" is not a foreign key constraint", node->conname);
  constraint->deferrable = node->deferrable;
  constraint->deferred = node->initdeferred;
}

static void validate_constraint(Ddl *ddl, const Table *table, const char *name) {
  for (size_t i = 0; i < table->write_refusal_count; i++) {
    if (g_str_equal(table->write_refusals[i].name, name)) return;
  }
  Constraint *constraint = constraint_require(ddl, table, name);
  if (!constraint) return;
  if (table_find_index(table, constraint->oid) != NO_SLOT)
    DDL_RAISE(ddl, "42809", "constraint \"%s\" is not a foreign key or check constraint", name);
  constraint->unvalidated = false;
}

static void change_type(Ddl *ddl, const Table *table, const Subcommand *command) {
  g_autoptr(GPtrArray) tables = partition_tree_new(ddl_catalog(ddl), table);
  for (guint i = 0; i < tables->len && !ddl_failed(ddl); i++) {
    Draft *draft = draft_open(ddl, ((const Object *)tables->pdata[i])->oid);
    draft_cells(ddl, draft);
    column_alter(ddl, draft, command);
  }
}

static void perform(Ddl *ddl, Draft *draft, const Subcommand *command, GPtrArray *constraints) {
  Table *table = draft->table;
  switch (command->subtype) {
  case ALTERATION(AddColumn): add_column(ddl, draft, command, constraints); break;
  case ALTERATION(AddConstraint): g_ptr_array_add(constraints, command->def->constraint); break;
  case ALTERATION(DropConstraint): remove_constraint(ddl, draft, command); break;
  case ALTERATION(AlterConstraint): retime_constraint(ddl, table, command->def->constraint); break;
  case ALTERATION(ValidateConstraint): validate_constraint(ddl, table, command->name); break;
  case ALTERATION(AlterColumnType): change_type(ddl, table, command); break;
  default: column_alter(ddl, draft, command);
  }
}

/* The expressions and the foreign keys must still make sense with the new types. */
static void review_types(Ddl *ddl, const Table *table) {
  PgError error = {0};
  plan_free(table_plan_new(ddl, table, &error));
  if (!error.refused) ddl->exec->error = error;
  foreign_keys_review(ddl, table);
}

static void alter_in_passes(Ddl *ddl, Draft *draft, const PgQuery__AlterTableStmt *alter) {
  g_autoptr(GPtrArray) constraints = g_ptr_array_new();
  draft->only = !alter->relation->inh;
  draft_cells(ddl, draft);
  for (Pass pass = 0; pass < PASS_NEVER; pass++) {
    bool performed = false;
    for (size_t i = 0; i < alter->n_cmds && !ddl_failed(ddl); i++) {
      const Subcommand *command = alter->cmds[i]->alter_table_cmd;
      if (pass_of(ddl, command) != pass) continue;
      perform(ddl, draft, command, constraints);
      performed = true;
    }
    if (pass == PASS_TYPE && performed && !ddl_failed(ddl)) review_types(ddl, draft->table);
    if (pass == PASS_NOT_NULL) constraints_add(ddl, draft->table, constraints);
  }
}

void table_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterTableStmt *alter = statement->alter_table_stmt;
  ObjectKind kind = OBJECT_TABLE;
  object_kind_of(alter->objtype, &kind);
  QualifiedName name = name_of_range(alter->relation);
  if (kind == OBJECT_ENUM) {
    const Object *type = object_find(ddl, OBJECT_COMPOSITE, name, false);
    if (type) alter_in_passes(ddl, draft_open(ddl, type->oid), alter);
    return;
  }
  const Object *object = relation_find(ddl, name, alter->missing_ok);
  if (!object || (kind != OBJECT_TABLE && !object_find(ddl, kind, name, false))) return;
  for (size_t i = 0; i < alter->n_cmds; i++)
    code_alter_relation(ddl, object, alter->cmds[i]->alter_table_cmd, !alter->relation->inh);
  const Subcommand *first = alter->cmds[0]->alter_table_cmd;
  if (NODE_IS(first->def, PARTITION_CMD) && object->kind == OBJECT_INDEX)
    partition_attach_index(ddl, object, first->def->partition_cmd);
  else if (NODE_IS(first->def, PARTITION_CMD) && object_find(ddl, OBJECT_TABLE, name, false))
    partition_alter(ddl, (const Table *)object, first);
  bool matters = false;
  for (size_t i = 0; i < alter->n_cmds; i++)
    matters |= pass_of(ddl, alter->cmds[i]->alter_table_cmd) != PASS_NEVER;
  /* The defaults of a view serve only writes through it, which are refused. */
  if (object->kind == OBJECT_VIEW) return;
  if (matters && object_find(ddl, OBJECT_TABLE, name, false))
    alter_in_passes(ddl, draft_open(ddl, object->oid), alter);
}
