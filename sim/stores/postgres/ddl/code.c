/* The statements for objects of any kind, as they apply to functions, triggers and policies. */
#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/catalog/partition.h"

static bool is_function(PgQuery__ObjectType type) {
  return type == OBJECT_TYPE(FUNCTION) || type == OBJECT_TYPE(PROCEDURE) ||
         type == OBJECT_TYPE(ROUTINE);
}

static bool is_on_table(PgQuery__ObjectType type) {
  return type == OBJECT_TYPE(TRIGGER) || type == OBJECT_TYPE(POLICY);
}

/* A trigger or a policy, in the draft of its table. */
typedef struct Member {
  Table *table; /* NULL if there is no such member */
  size_t position;
} Member;

/* The triggers of a view are not kept, so any name will do there. */
static Member member_find(Ddl *ddl, PgQuery__ObjectType type, QualifiedName relation,
                          const char *name, bool missing_ok) {
  const Object *holder = relation_find(ddl, relation, missing_ok);
  if (!holder || holder->kind != OBJECT_TABLE) return (Member){0};
  bool is_trigger = type == OBJECT_TYPE(TRIGGER);
  int position = (is_trigger ? trigger_position : policy_position)((const Table *)holder, name);
  if (position != NO_SLOT) return (Member){draft_open(ddl, holder->oid)->table, (size_t)position};
  if (!missing_ok)
    DDL_RAISE(ddl, "42704", "%s \"%s\" for table \"%s\" does not exist",
              is_trigger ? "trigger" : "policy", name, holder->name);
  return (Member){0};
}

static void drop_members(Ddl *ddl, const PgQuery__DropStmt *drop) {
  const PgQuery__List *parts = drop->objects[0]->list;
  Member member =
      member_find(ddl, drop->remove_type, name_of_parts(parts->items, parts->n_items - 1),
                  node_text(parts->items[parts->n_items - 1]), drop->missing_ok);
  if (!member.table) return;
  if (drop->remove_type == OBJECT_TYPE(TRIGGER))
    DRAFT_REMOVE(member.table->triggers, member.table->trigger_count, member.position);
  else
    DRAFT_REMOVE(member.table->policies, member.table->policy_count, member.position);
}

static void drop_functions(Ddl *ddl, const PgQuery__DropStmt *drop) {
  const PgFunction *last = NULL;
  for (size_t i = 0; i < drop->n_objects; i++) {
    const PgFunction *function =
        function_find(ddl, drop->objects[i]->object_with_args, drop->missing_ok);
    if (function) drop_object(ddl, &(last = function)->object);
  }
  if (last) drop_dependents(ddl, drop->behavior, "function", last->object.name);
}

static void rename_member(Ddl *ddl, const PgQuery__RenameStmt *rename) {
  QualifiedName relation = name_of_range(rename->relation);
  Member member =
      member_find(ddl, rename->rename_type, relation, rename->subname, rename->missing_ok);
  if (!member.table) return;
  if (member_find(ddl, rename->rename_type, relation, rename->newname, true).table) {
    DDL_RAISE(ddl, "42710", "\"%s\" for relation \"%s\" already exists", rename->newname,
              relation.name);
  } else if (rename->rename_type == OBJECT_TYPE(POLICY)) {
    member.table->policies[member.position].name = ddl_keep(ddl, rename->newname);
  } else {
    member.table->triggers[member.position].constraint.name = ddl_keep(ddl, rename->newname);
    triggers_sort(member.table);
  }
}

/* One of `schema` and `name` is NULL, and stays as it is. */
static void move_function(Ddl *ddl, const Node *written, const char *schema, const char *name) {
  const PgFunction *function = function_find(ddl, written->object_with_args, false);
  if (!function || g_strcmp0(schema, function->object.schema) == 0) return;
  if (schema && !object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, schema}, false)) return;
  function_move(ddl, function, schema ? schema : function->object.schema,
                name ? name : function->object.name);
}

bool code_drop_or_move(Ddl *ddl, const Node *statement) {
  const PgQuery__DropStmt *drop = NODE_IS(statement, DROP_STMT) ? statement->drop_stmt : NULL;
  const PgQuery__RenameStmt *rename =
      NODE_IS(statement, RENAME_STMT) ? statement->rename_stmt : NULL;
  const PgQuery__AlterObjectSchemaStmt *move =
      NODE_IS(statement, ALTER_OBJECT_SCHEMA_STMT) ? statement->alter_object_schema_stmt : NULL;
  if (drop && is_function(drop->remove_type))
    drop_functions(ddl, drop);
  else if (drop && is_on_table(drop->remove_type))
    drop_members(ddl, drop);
  else if (rename && is_function(rename->rename_type))
    move_function(ddl, rename->object, NULL, rename->newname);
  else if (rename && is_on_table(rename->rename_type))
    rename_member(ddl, rename);
  else if (move && is_function(move->object_type))
    move_function(ddl, move->object, move->newschema, NULL);
  else
    return false;
  return true;
}

/* ALTER TABLE ---------------------------------------------------------------------------------- */

/* Switches the copies that a table's partitions have of one of its row triggers. */
static void switch_copies(Ddl *ddl, const Table *parent, const char *name, TriggerMode mode) {
  g_autoptr(GPtrArray) partitions = partitions_new(ddl_catalog(ddl), parent);
  for (guint i = 0; i < partitions->len; i++) {
    Table *table = draft_open(ddl, ((const Object *)partitions->pdata[i])->oid)->table;
    int position = trigger_position(table, name);
    if (position != NO_SLOT) table->triggers[position].mode = mode;
    switch_copies(ddl, table, name, mode);
  }
}

static void switch_triggers(Ddl *ddl, Oid oid, const PgQuery__AlterTableCmd *command, bool only,
                            TriggerMode mode) {
  Table *table = draft_open(ddl, oid)->table;
  if (*command->name && trigger_position(table, command->name) == NO_SLOT)
    DDL_RAISE(ddl, "42704", "trigger \"%s\" for table \"%s\" does not exist", command->name,
              table->object.name);
  for (size_t i = 0; i < table->trigger_count; i++) {
    PgTrigger *trigger = &table->triggers[i];
    if (*command->name && !g_str_equal(trigger->constraint.name, command->name)) continue;
    trigger->mode = mode;
    if (trigger->for_each_row && !only) switch_copies(ddl, table, trigger->constraint.name, mode);
  }
  if (command->subtype == ALTERATION(EnableTrigAll) ||
      command->subtype == ALTERATION(DisableTrigAll))
    table->skips_foreign_keys = mode == TRIGGER_DISABLED;
}

static void alter_table(Ddl *ddl, Oid oid, const PgQuery__AlterTableCmd *command, bool only) {
  switch (command->subtype) {
  case ALTERATION(EnableTrig):
  case ALTERATION(EnableTrigUser):
  case ALTERATION(EnableTrigAll):
    switch_triggers(ddl, oid, command, only, TRIGGER_ON_ORIGIN);
    break;
  case ALTERATION(EnableAlwaysTrig):
    switch_triggers(ddl, oid, command, only, TRIGGER_ALWAYS);
    break;
  case ALTERATION(EnableReplicaTrig):
    switch_triggers(ddl, oid, command, only, TRIGGER_ON_REPLICA);
    break;
  case ALTERATION(DisableTrig):
  case ALTERATION(DisableTrigUser):
  case ALTERATION(DisableTrigAll):
    switch_triggers(ddl, oid, command, only, TRIGGER_DISABLED);
    break;
  case ALTERATION(EnableRowSecurity):
  case ALTERATION(DisableRowSecurity):
    draft_open(ddl, oid)->table->has_row_security =
        command->subtype == ALTERATION(EnableRowSecurity);
    break;
  case ALTERATION(ForceRowSecurity):
  case ALTERATION(NoForceRowSecurity):
    draft_open(ddl, oid)->table->forces_row_security =
        command->subtype == ALTERATION(ForceRowSecurity);
    break;
  default: break;
  }
}

void code_alter_relation(Ddl *ddl, const Object *relation, const PgQuery__AlterTableCmd *command,
                         bool only) {
  bool resets = command->subtype == ALTERATION(ResetRelOptions);
  if (command->subtype == ALTERATION(ChangeOwner))
    owner_set(ddl, relation, command->newowner);
  else if (relation->kind == OBJECT_TABLE)
    alter_table(ddl, relation->oid, command, only);
  else if (relation->kind == OBJECT_VIEW &&
           (resets || command->subtype == ALTERATION(SetRelOptions)))
    view_apply_options(object_edit(ddl, catalog_get(ddl_catalog(ddl), relation->oid)),
                       command->def->list->items, command->def->list->n_items, resets);
}

/* Sweeping ------------------------------------------------------------------------------------- */

static bool use_stands(void *ddl, Oid oid, const riffle_value *slot,
                       G_GNUC_UNUSED const void *entry) {
  const Table *used = catalog_get(ddl_catalog(ddl), oid);
  return used && (slot == riffle_null() || used->columns[slot->integer].name);
}

static bool dangles(Ddl *ddl, const Stored *stored) {
  return stored && !grid_each(stored->uses, use_stands, ddl);
}

static bool column_stands(void *table, const riffle_value *slot, G_GNUC_UNUSED const void *entry) {
  return ((const Table *)table)->columns[slot->integer].name;
}

bool code_sweep(Ddl *ddl, const Table *table) {
  Table *draft = NULL;
  for (size_t i = table->trigger_count; i-- > 0;) {
    const PgTrigger *trigger = &table->triggers[i];
    bool has_function = !trigger->function || catalog_get(ddl_catalog(ddl), trigger->function);
    if (has_function && !dangles(ddl, trigger->condition) &&
        tree_each(trigger->columns, NULL, column_stands, (void *)table))
      continue;
    draft = draft_open(ddl, table->object.oid)->table;
    DRAFT_REMOVE(draft->triggers, draft->trigger_count, i);
  }
  for (size_t i = table->policy_count; i-- > 0;) {
    if (!dangles(ddl, table->policies[i].visible) && !dangles(ddl, table->policies[i].allowed))
      continue;
    draft = draft_open(ddl, table->object.oid)->table;
    DRAFT_REMOVE(draft->policies, draft->policy_count, i);
  }
  return draft;
}
