/* TRUNCATE. Actors run it too, so it reaches rows and locks only through effects. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/engine/counters.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/triggers.h"

static void add_table(Ddl *ddl, GPtrArray *tables, const Table *table, bool is_named) {
  if (!table || g_ptr_array_find(tables, table, NULL) ||
      !object_is_supported(&table->object, &ddl->exec->error))
    return;
  if (is_named)
    role_require(ddl_catalog(ddl), ddl->exec->names.role, PRIVILEGE_TRUNCATE, &table->object,
                 NO_SLOT, &ddl->exec->error);
  EXEC_EFFECT(ddl->exec, effect_lock_table, .table = table, .mode = LOCK_ACCESS_EXCLUSIVE);
  require_no_after_triggers(ddl, table, NULL);
  g_ptr_array_add(tables, (void *)table);
  g_autoptr(GPtrArray) partitions = partitions_new(ddl_catalog(ddl), table);
  for (guint i = 0; i < partitions->len; i++) add_table(ddl, tables, partitions->pdata[i], false);
}

/* Adds the tables that refer to a table's rows, which they may do through a table above it. */
static void add_children(Ddl *ddl, GPtrArray *tables, const Table *table,
                         PgQuery__DropBehavior behavior) {
  for (; table; table = partition_parent(ddl_catalog(ddl), table)) {
    g_autoptr(GPtrArray) others =
        catalog_dependents_new(ddl_catalog(ddl), table->object.oid, OBJECT_TABLE);
    for (guint i = 0; i < others->len; i++) {
      if (!table_refers_to(others->pdata[i], table->object.oid) ||
          g_ptr_array_find(tables, others->pdata[i], NULL))
        continue;
      if (!cascades(behavior))
        DDL_RAISE(ddl, "0A000", "cannot truncate a table referenced in a foreign key constraint");
      add_table(ddl, tables, others->pdata[i], true);
    }
  }
}

static void restart_sequences(Ddl *ddl, const Object *table) {
  PgStep *step = ddl->exec->step;
  g_autoptr(GPtrArray) sequences =
      catalog_dependents_new(ddl_catalog(ddl), table->oid, OBJECT_SEQUENCE);
  for (guint i = 0; i < sequences->len && !ddl_failed(ddl); i++) {
    const Sequence *sequence = sequences->pdata[i];
    if (sequence->object.owner != table->oid) continue;
    /* That would have to lock the sequence, and be undone by a rollback. */
    if (step->store_step->role != STORE_SETUP)
      DDL_REFUSE(ddl, "TRUNCATE with RESTART IDENTITY outside the setup");
    else
      counters_restart(step, sequence, sequence->start);
  }
}

void tables_truncate(Ddl *ddl, const Node *statement) {
  const PgQuery__TruncateStmt *truncate = statement->truncate_stmt;
  g_autoptr(GPtrArray) tables = g_ptr_array_new();
  for (size_t i = 0; i < truncate->n_relations; i++)
    add_table(
        ddl, tables,
        object_find(ddl, OBJECT_TABLE, name_of_range(truncate->relations[i]->range_var), false),
        true);
  for (guint i = 0; i < tables->len && !ddl_failed(ddl); i++)
    add_children(ddl, tables, tables->pdata[i], truncate->behavior);
  for (guint i = 0; i < tables->len; i++)
    triggers_begin_statement(ddl->exec, &(TableWrite){tables->pdata[i], .event = TRIGGER_TRUNCATE});
  for (guint i = 0; truncate->restart_seqs && i < tables->len; i++)
    restart_sequences(ddl, tables->pdata[i]);
  for (guint i = 0; i < tables->len; i++)
    EXEC_EFFECT(ddl->exec, effect_truncate, .table = tables->pdata[i]);
  for (guint i = 0; i < tables->len; i++)
    triggers_end_statement(ddl->exec, &(TableWrite){tables->pdata[i], .event = TRIGGER_TRUNCATE});
  after_triggers_fire(ddl->exec);
}
