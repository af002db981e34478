/*
 * Changing tables. A statement works on its own copy of each. At its end the rows are written
 * again, which gives them their keys and holds them to the constraints as they now stand.
 */
#include "sim/stores/postgres/ddl/code.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/write.h"

#include <string.h>

/* An array has room up to the next power of two above its count. */
static void *copy_items(Ddl *ddl, const void *items, size_t count, size_t size) {
  if (count == 0) return NULL;
  void *copy = arena_alloc(pool_arena(ddl->pool), (size_t)1 << g_bit_storage(count), size);
  return memcpy(copy, items, count * size);
}

void *draft_grow(Ddl *ddl, void *items, size_t count, size_t size) {
  if (count == 0) return arena_alloc(pool_arena(ddl->pool), 1, size);
  return count & (count - 1) ? items : copy_items(ddl, items, count, size);
}

void draft_shrink(void *items, size_t *count, size_t size, size_t position) {
  char *place = (char *)items + position * size;
  memmove(place, place + size, (--*count - position) * size);
}

static Draft *add_draft(Ddl *ddl, Table *table, const Table *original) {
  Draft *draft = ARENA_NEW(ddl->scratch, Draft, 1);
  *draft = (Draft){table, original, NULL, false};
  g_ptr_array_add(ddl->drafts, draft);
  ddl_put(ddl, &table->object);
  return draft;
}

Draft *draft_create(Ddl *ddl, const Object *object) {
  Table *table = DDL_NEW(ddl, Table, 1);
  table->object = *object;
  return add_draft(ddl, table, table);
}

Draft *draft_open(Ddl *ddl, Oid oid) {
  for (guint i = 0; i < ddl->drafts->len; i++) {
    Draft *draft = ddl->drafts->pdata[i];
    if (draft->table->object.oid == oid) return draft;
  }
  const Table *old = catalog_get(ddl_catalog(ddl), oid);
  Table *table = arena_copy(pool_arena(ddl->pool), old, sizeof *old);
  table->columns = copy_items(ddl, old->columns, old->column_count, sizeof(Column));
  table->indexes = copy_items(ddl, old->indexes, old->index_count, sizeof(Index));
  table->write_refusals =
      copy_items(ddl, old->write_refusals, old->write_refusal_count, sizeof(WriteRefusal));
  table->checks = copy_items(ddl, old->checks, old->check_count, sizeof(Check));
  table->foreign_keys =
      copy_items(ddl, old->foreign_keys, old->foreign_key_count, sizeof(ForeignKey));
  table->triggers = copy_items(ddl, old->triggers, old->trigger_count, sizeof(PgTrigger));
  table->policies = copy_items(ddl, old->policies, old->policy_count, sizeof(Policy));
  return add_draft(ddl, table, old);
}

/* An after trigger with an old row is owed for a row of the parent, and any other for one of its
 * table. */
static const void *effect_find_after_trigger(PgStep *step, const Effect *effect) {
  for (const AfterTrigger *trigger = step->self.transaction.work.deferred; trigger;
       trigger = trigger->older) {
    if (trigger->constraint == effect->value) return MEMBER;
    if (effect->value) continue;
    const Table *holder = catalog_get(step->database.catalog, trigger->table);
    const ForeignKey *key = trigger->before ? foreign_key_find(holder, trigger->constraint) : NULL;
    Oid changed = key ? key->parent : trigger->table;
    if (changed == effect->table->object.oid) return MEMBER;
  }
  return NULL;
}

bool require_no_after_triggers(Ddl *ddl, const Table *table, Oid constraint) {
  if (EXEC_EFFECT(ddl->exec, effect_find_after_trigger, .table = table, .value = constraint))
    DDL_RAISE(ddl, "55006", "cannot change table \"%s\" because it has pending trigger events",
              table->object.name);
  if (command_outer_uses(ddl->exec, table->object.oid))
    DDL_RAISE(
        ddl, "55006",
        "cannot change table \"%s\" because it is being used by active queries in this session",
        table->object.name);
  return !ddl_failed(ddl);
}

static bool add_cells(void *cells, G_GNUC_UNUSED const riffle_value *id, const void *row) {
  g_ptr_array_add(cells, (void *)((const Row *)row)->cells);
  return true;
}

static void read_cells(Ddl *ddl, const Table *table, GPtrArray *cells) {
  tree_each(tree_get(ddl->exec->step->database.tables, table->object.oid), NULL, add_cells, cells);
}

GPtrArray *draft_cells(Ddl *ddl, Draft *draft) {
  if (draft->cells) return draft->cells;
  require_no_after_triggers(ddl, draft->table, NULL);
  draft->cells = g_ptr_array_new();
  read_cells(ddl, draft->table, draft->cells);
  return draft->cells;
}

GPtrArray *draft_first_cells_new(Ddl *ddl, const Draft *draft) {
  GPtrArray *cells = g_ptr_array_new();
  read_cells(ddl, draft->table, cells);
  return cells;
}

void draft_set_cell(Ddl *ddl, Draft *draft, guint row, int slot, Datum value) {
  Datum old = draft->cells->pdata[row];
  Datum *cells = g_newa0(Datum, draft->table->column_count);
  for (size_t i = 0; i < old->length; i++) cells[i] = old->items[i];
  cells[slot] = value;
  draft->cells->pdata[row] = (void *)riffle_list(ddl->pool, cells, draft->table->column_count);
}

static void rewrite(Ddl *ddl, const Draft *draft) {
  PgExec *exec = ddl->exec;
  Database *database = &exec->step->database;
  database->tables = tree_put(ddl->pool, database->tables, draft->table->object.oid, NULL);
  for (guint i = 0; i < draft->cells->len && !ddl_failed(ddl); i++) {
    const Row *row = row_build(exec, draft->table, draft->cells->pdata[i], NULL);
    if (row) write_row(exec, draft->table, NULL, row, NULL);
  }
}

void drafts_finish(Ddl *ddl) {
  if (ddl->drafts->len == 0) return;
  PgExec *exec = ddl->exec;
  for (guint i = 0; i < ddl->drafts->len && !ddl_failed(ddl); i++) {
    const Draft *draft = ddl->drafts->pdata[i];
    partitions_follow(ddl, draft);
    type_refresh_users(ddl, draft->table->object.oid, false);
  }
  pg_executor_forget_tables(exec->executor, exec->step);
  exec->rebuilding = true;
  for (guint i = 0; i < ddl->drafts->len; i++) {
    Draft *draft = ddl->drafts->pdata[i];
    if (!draft->cells) continue;
    if (catalog_get(ddl_catalog(ddl), draft->table->object.oid) && !draft->table->object.refusal)
      rewrite(ddl, draft);
    g_ptr_array_unref(draft->cells);
  }
  after_triggers_fire(exec);
  exec->rebuilding = false;
  g_ptr_array_set_size(ddl->drafts, 0);
}
