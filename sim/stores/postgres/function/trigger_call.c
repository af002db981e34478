/* Calls the functions of triggers, and tests their conditions. */
#include "sim/stores/postgres/function/private.h"

#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/exec/write.h"

/* Rows ----------------------------------------------------------------------------------------- */

/* A record lacks the slots of dropped columns. */
static Datum record_of(riffle_pool *pool, const Table *table, Datum cells) {
  if (!cells) return NULL;
  Datum *fields = g_newa(Datum, table->column_count + 1);
  size_t count = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    if (table->columns[i].name) fields[count++] = datum_item(cells, i);
  }
  return count == cells->length ? cells : riffle_list(pool, fields, count);
}

static Datum cells_of(riffle_pool *pool, const Table *table, Datum record) {
  Datum *cells = g_newa0(Datum, table->column_count + 1);
  for (size_t i = 0, field = 0; i < table->column_count; i++) {
    if (table->columns[i].name) cells[i] = datum_item(record, field++);
  }
  return riffle_list(pool, cells, table->column_count);
}

/* WHEN ----------------------------------------------------------------------------------------- */

/* The row as the condition knew it, whatever its columns have been called since. */
static Typed row_as_written(riffle_pool *pool, const TriggerCall *trigger, Datum cells) {
  const Table *table = trigger->table;
  const riffle_value *written = trigger->trigger->condition->columns;
  const riffle_value **names = g_newa(const riffle_value *, table->column_count + 1);
  const PgType **types = g_newa(const PgType *, table->column_count + 1);
  size_t count = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    if (!table->columns[i].name) continue;
    names[count] = i < written->length ? written->items[i] : riffle_string(pool, "");
    types[count++] = table->columns[i].type;
  }
  return (Typed){pgtype_record(pool, riffle_list(pool, names, count), types),
                 record_of(pool, table, cells)};
}

bool trigger_test(PgExec *exec, const TriggerCall *trigger) {
  g_auto(Activation) call = {0};
  activation_open(&call, exec, NULL, trigger->trigger->constraint.name);
  call.is_read_only = true;
  variable_add(&call, "new", NULL, row_as_written(exec->pool, trigger, trigger->new_cells));
  variable_add(&call, "old", NULL, row_as_written(exec->pool, trigger, trigger->old_cells));
  Typed holds = piece_evaluate(&call, piece_of_stored(&call, trigger->trigger->condition));
  return value_convert(&call, holds, pgtype(PG_BOOL)) == riffle_boolean(true);
}

/* Functions ------------------------------------------------------------------------------------ */

static void add_text(Activation *call, const char *name, const char *text) {
  variable_add(call, name, NULL, (Typed){pgtype(PG_TEXT), riffle_string(call->exec->pool, text)});
}

static void add_transition_table(Activation *call, const Table *table, const char *name,
                                 const GPtrArray *rows) {
  if (!name) return;
  riffle_pool *pool = call->exec->pool;
  g_autoptr(GPtrArray) records = g_ptr_array_new();
  for (guint i = 0; rows && i < rows->len; i++)
    datum_append(records, record_of(pool, table, rows->pdata[i]));
  Typed value = {pgtype_array(pool, call->result_type),
                 datum_list(pool, records, &call->exec->error)};
  variable_at(call, variable_add(call, name, NULL, value))->is_table = true;
}

/* A BEFORE trigger finds NULL in the generated columns, which are computed after it. */
static Datum new_record(PgExec *exec, const TriggerCall *trigger) {
  const Table *table = trigger->table;
  Datum cells = trigger->new_cells;
  for (int i = 0; cells && trigger->trigger->is_before && i < (int)table->column_count; i++) {
    if (table->columns[i].generated) cells = cells_with(exec, cells, &i, &(Datum){NULL}, 1);
  }
  return record_of(exec->pool, table, cells);
}

void trigger_add_variables(Activation *call, const TriggerCall *trigger) {
  static const char *const EVENTS[] = {[TRIGGER_INSERT] = "INSERT",
                                       [TRIGGER_UPDATE] = "UPDATE",
                                       [TRIGGER_DELETE] = "DELETE",
                                       [TRIGGER_TRUNCATE] = "TRUNCATE"};
  riffle_pool *pool = call->exec->pool;
  const Table *table = trigger->table;
  const PgTrigger *defined = trigger->trigger;
  const riffle_value *arguments = defined->arguments;
  const PgType *row = call->result_type = object_type(pool, &table->object);
  variable_add(call, "new", call->name, (Typed){row, new_record(call->exec, trigger)});
  variable_add(call, "old", call->name, (Typed){row, record_of(pool, table, trigger->old_cells)});
  add_text(call, "tg_name", defined->constraint.name);
  add_text(call, "tg_when", defined->is_before ? "BEFORE" : "AFTER");
  add_text(call, "tg_level", defined->for_each_row ? "ROW" : "STATEMENT");
  add_text(call, "tg_op", EVENTS[trigger->event]);
  add_text(call, "tg_relname", table->object.name);
  add_text(call, "tg_table_name", table->object.name);
  add_text(call, "tg_table_schema", table->object.schema);
  variable_add(call, "tg_relid", NULL,
               (Typed){pgtype(PG_REGCLASS), object_type_name(pool, &table->object)});
  variable_add(call, "tg_nargs", NULL,
               (Typed){pgtype(PG_INT4), riffle_integer(pool, (int64_t)arguments->length)});
  variable_add(call, "tg_argv", NULL,
               (Typed){pgtype_array(pool, pgtype(PG_TEXT)), arguments->length ? arguments : NULL});
  add_transition_table(call, table, defined->old_table, trigger->old_rows);
  add_transition_table(call, table, defined->new_table, trigger->new_rows);
  if (defined->old_table || defined->new_table) call->variant = defined;
}

/* A function of PostgreSQL's own, or of an extension. */
static Datum fire_provided(PgExec *exec, const TriggerCall *trigger) {
  const PgTrigger *defined = trigger->trigger;
  const Table *table = trigger->table;
  bool precedes_update = defined->is_before && trigger->new_cells && trigger->old_cells;
  if (precedes_update && g_str_equal(defined->function_name, "suppress_redundant_updates_trigger"))
    return trigger->new_cells == trigger->old_cells ? NULL : trigger->new_cells;
  if (!precedes_update || !g_str_equal(defined->function_name, "moddatetime") ||
      defined->arguments->length != 1)
    return pgerror_refuse(&exec->error, "the trigger function %s, which %s calls,",
                          defined->function_name, defined->constraint.name);
  int slot = table_require_column(table, defined->arguments->items[0]->text, &exec->error);
  if (slot == NO_SLOT) return NULL;
  g_auto(Activation) call = {0};
  activation_open(&call, exec, NULL, defined->function_name);
  Datum now = value_convert(
      &call, (Typed){pgtype(PG_TIMESTAMPTZ), EXEC_EFFECT(exec, effect_transaction_time)},
      table->columns[slot].type);
  return cells_with(exec, trigger->new_cells, &slot, &now, 1);
}

Datum trigger_fire(PgExec *exec, const TriggerCall *trigger) {
  if (!trigger->trigger->function) return fire_provided(exec, trigger);
  const PgFunction *function = catalog_get(exec->names.catalog, trigger->trigger->function);
  if (!function || (!function->is_plpgsql && !function->object.refusal))
    return pgerror_refuse(&exec->error, "the function of the trigger %s",
                          trigger->trigger->constraint.name);
  g_auto(Activation) call = {0};
  activation_open(&call, exec, function, function->object.name);
  trigger_add_variables(&call, trigger);
  exec->trigger_depth++;
  if (!call_failed(&call)) activation_run(&call);
  exec->trigger_depth--;
  return call.result && !call_failed(&call) ? cells_of(exec->pool, trigger->table, call.result)
                                            : NULL;
}
