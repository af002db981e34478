#include "sim/stores/postgres/exec/triggers.h"

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/exec/after_triggers.h"

/* The rows of one kind of write to one table, until a trigger has been shown them. */
typedef struct Transition {
  Oid table;
  TriggerEvent event;
  bool has_begun; /* its BEFORE STATEMENT triggers have fired */
  bool is_closed;
  GPtrArray *old_rows, *new_rows;
} Transition;

static void transition_free(void *item) {
  Transition *transition = item;
  g_ptr_array_unref(transition->old_rows);
  g_ptr_array_unref(transition->new_rows);
  g_free(transition);
}

/* The position among the command's of the one that is open, which this makes if need be. */
static guint transition_position(PgExec *exec, const TableWrite *write) {
  GPtrArray **transitions = &exec->command->transitions;
  if (!*transitions) *transitions = g_ptr_array_new_with_free_func(transition_free);
  for (guint i = (*transitions)->len; i-- > 0;) {
    const Transition *known = (*transitions)->pdata[i];
    if (known->table == write->table->object.oid && known->event == write->event &&
        !known->is_closed)
      return i;
  }
  Transition made = {write->table->object.oid, write->event,     false, false,
                     g_ptr_array_new(),        g_ptr_array_new()};
  g_ptr_array_add(*transitions, g_memdup2(&made, sizeof made));
  return (*transitions)->len - 1;
}

static Transition *transition_at(const PgExec *exec, guint position) {
  return exec->command->transitions->pdata[position];
}

/* Which fire ----------------------------------------------------------------------------------- */

typedef struct ColumnSearch {
  riffle_pool *pool;
  const TableWrite *write;
} ColumnSearch;

static bool is_left_alone(void *context, const riffle_value *slot,
                          G_GNUC_UNUSED const void *entry) {
  const ColumnSearch *search = context;
  const TableWrite *write = search->write;
  const Column *column = &write->table->columns[slot->integer];
  /* A BEFORE trigger could change anything, so then every generated column counts as set. */
  if (column->generated && triggers_precede_rows(write)) return false;
  for (size_t i = 0; i < write->slot_count; i++) {
    const riffle_value *set = riffle_integer(search->pool, write->slots[i]);
    if (set == slot ||
        (column->generated && grid_get(column->fallback->uses, write->table->object.oid, set)))
      return false;
  }
  return true;
}

static bool is_due(PgExec *exec, const TableWrite *write, const TriggerCall *call, bool is_before,
                   bool for_row) {
  const PgTrigger *trigger = call->trigger;
  unsigned mode = exec->names.is_replica ? TRIGGER_ON_REPLICA : TRIGGER_ON_ORIGIN;
  if (trigger->is_before != is_before || trigger->for_each_row != for_row ||
      !(trigger->events & write->event) || !(trigger->mode & mode) || exec_failed(exec))
    return false;
  if (write->event == TRIGGER_UPDATE && trigger->columns &&
      tree_each(trigger->columns, NULL, is_left_alone, &(ColumnSearch){exec->pool, write}))
    return false;
  return !trigger->condition || exec->executor->language->test(exec, call);
}

static AfterTrigger queued_for(const TableWrite *write, const PgTrigger *trigger,
                               guint transition) {
  bool has_tables = trigger->old_table || trigger->new_table;
  return (AfterTrigger){.kind = AFTER_TRIGGER_DEFINED,
                        .event = (uint16_t)write->event,
                        .transition = has_tables ? transition : 0,
                        .table = write->table->object.oid,
                        .constraint = trigger->constraint.oid};
}

/* Statements ----------------------------------------------------------------------------------- */

void triggers_begin_statement(PgExec *exec, const TableWrite *write) {
  const Table *table = write->table;
  if (table->trigger_count == 0) return;
  Transition *transition = transition_at(exec, transition_position(exec, write));
  if (transition->has_begun) return;
  transition->has_begun = true;
  for (size_t i = 0; i < table->trigger_count; i++) {
    TriggerCall call = {table, &table->triggers[i], .event = write->event};
    if (is_due(exec, write, &call, true, false)) exec->executor->language->fire(exec, &call);
  }
}

void triggers_end_statement(PgExec *exec, const TableWrite *write) {
  const Table *table = write->table;
  GArray *queue = exec->command->after_triggers;
  for (size_t i = 0; i < table->trigger_count; i++) {
    TriggerCall call = {table, &table->triggers[i], .event = write->event};
    if (!is_due(exec, write, &call, false, false)) continue;
    AfterTrigger queued = queued_for(write, call.trigger, transition_position(exec, write));
    for (guint j = queue->len; j-- > 0;) {
      AfterTrigger *earlier = &g_array_index(queue, AfterTrigger, j);
      if (memcmp(earlier, &queued, sizeof queued) != 0) continue;
      earlier->kind = AFTER_TRIGGER_DONE;
      break;
    }
    g_array_append_val(queue, queued);
  }
}

/* Rows ----------------------------------------------------------------------------------------- */

bool triggers_precede_rows(const TableWrite *write) {
  for (size_t i = 0; i < write->table->trigger_count; i++) {
    const PgTrigger *trigger = &write->table->triggers[i];
    if (trigger->is_before && trigger->for_each_row && trigger->events & write->event) return true;
  }
  return false;
}

Datum triggers_before_row(PgExec *exec, const TableWrite *write, const Row *before, Datum cells) {
  const Table *table = write->table;
  bool deletes = write->event == TRIGGER_DELETE;
  for (size_t i = 0; cells && i < table->trigger_count; i++) {
    TriggerCall call = {table, &table->triggers[i], .event = write->event,
                        before ? before->cells : NULL, deletes ? NULL : cells};
    if (!is_due(exec, write, &call, true, true)) continue;
    Datum returned = exec->executor->language->fire(exec, &call);
    if (!returned || !deletes) cells = returned;
  }
  return exec_failed(exec) ? NULL : cells;
}

void triggers_note_transition(PgExec *exec, const TableWrite *write, Datum old_cells,
                              Datum new_cells) {
  if (write->table->trigger_count == 0) return;
  const Transition *transition = transition_at(exec, transition_position(exec, write));
  if (old_cells) g_ptr_array_add(transition->old_rows, (void *)old_cells);
  if (new_cells) g_ptr_array_add(transition->new_rows, (void *)new_cells);
}

void triggers_after_row(PgExec *exec, const TableWrite *write, const Row *before, const Row *after,
                        guint first) {
  const Table *table = write->table;
  if (table->trigger_count == 0) return;
  guint position = transition_position(exec, write);
  triggers_note_transition(exec, write, before ? before->cells : NULL, after ? after->cells : NULL);
  GArray *queue = exec->command->after_triggers;
  for (size_t i = 0; i < table->trigger_count; i++) {
    TriggerCall call = {table, &table->triggers[i], .event = write->event,
                        before ? before->cells : NULL, after ? after->cells : NULL};
    if (!is_due(exec, write, &call, false, true)) continue;
    AfterTrigger queued = queued_for(write, call.trigger, position);
    queued.before = before;
    queued.after = after;
    /* The triggers of foreign keys take their turn by name too. */
    bool precedes_keys = strcmp(call.trigger->constraint.name, "RI_ConstraintTrigger") < 0;
    g_array_insert_val(queue, precedes_keys ? first++ : queue->len, queued);
  }
}

void triggers_fire_queued(PgExec *exec, const Table *table, const PgTrigger *trigger,
                          const AfterTrigger *queued) {
  TriggerCall call = {table, trigger, .event = queued->event,
                      queued->before ? queued->before->cells : NULL,
                      queued->after ? queued->after->cells : NULL};
  if (trigger->old_table || trigger->new_table) {
    Transition *transition = transition_at(exec, queued->transition);
    transition->is_closed = true;
    call.old_rows = transition->old_rows;
    call.new_rows = transition->new_rows;
  }
  exec->executor->language->fire(exec, &call);
}
