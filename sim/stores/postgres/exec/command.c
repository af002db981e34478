#include "sim/stores/postgres/exec/command.h"

#include "sim/stores/postgres/engine/command.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/stream.h"

void command_open(PgExec *exec, PgCommand *command) {
  *command = (PgCommand){.outer = exec->command,
                         .scans = g_hash_table_new(NULL, NULL),
                         .retired = g_hash_table_new(NULL, NULL),
                         .fresh = g_hash_table_new(NULL, NULL),
                         .buffered = g_ptr_array_new(),
                         .after_triggers = g_array_new(false, false, sizeof(AfterTrigger))};
  exec->command = command;
}

void command_close(PgExec *exec) {
  PgCommand *command = exec->command;
  buffers_forget(exec);
  if (command->outer && command->snapshots) {
    EXEC_EFFECT(exec, effect_pop_commands, .mode = 1);
    exec->pushes -= !exec_failed(exec);
  }
  g_hash_table_unref(command->scans);
  g_hash_table_unref(command->retired);
  g_hash_table_unref(command->fresh);
  g_ptr_array_unref(command->buffered);
  g_array_unref(command->after_triggers);
  g_clear_pointer(&command->transitions, g_ptr_array_unref);
  exec->command = command->outer;
}

void command_begin_plan(PgExec *exec, const Plan *plan) {
  exec->command->plan = plan;
  for (guint i = 0; i < plan->sources->len; i++) {
    const Source *source = plan->sources->pdata[i];
    if (source->table_lock)
      EXEC_EFFECT(exec, effect_lock_table, .table = source->table, .mode = source->table_lock);
  }
  if (plan->write_command)
    EXEC_EFFECT(exec, effect_allow_write, .subject = plan->write_command,
                .flags = plan->changes_rows ? EFFECT_LASTING : 0);
}

void command_finish_plan(PgExec *exec) {
  /* A CTE that writes runs to its end whether or not it was read, and the last one goes first. */
  const GPtrArray *ctes = exec->command->plan->writing_ctes;
  for (guint i = ctes->len; i-- > 0;) {
    Buffer *buffer = buffer_acquire(exec, ctes->pdata[i], NULL);
    buffer_row(buffer, SIZE_MAX);
    buffer_release(buffer);
  }
  after_triggers_fire(exec);
}

const PgCommand *command_with_snapshot(const PgExec *exec) {
  const PgCommand *command = exec->command;
  while (command && !command->snapshots) command = command->outer;
  return command;
}

bool command_outer_uses(const PgExec *exec, Oid table) {
  for (const PgCommand *command = exec->command->outer; command; command = command->outer) {
    for (guint i = 0; command->plan && i < command->plan->sources->len; i++) {
      const Source *source = command->plan->sources->pdata[i];
      if (source->table && source->table->object.oid == table) return true;
    }
  }
  return false;
}

/* Retired rows ----------------------------------------------------------------------------------
 */

/*
 * Rows have no versions, so the statement lists those that its inner commands retire. `retired_at`
 * gives each its latest place in the list, from 1.
 */
typedef struct Retirement {
  const Row *row;
  size_t earlier; /* its place before this, or 0 */
} Retirement;

static size_t place_of(const PgExec *exec, const Row *row) {
  return exec->retired_at ? GPOINTER_TO_SIZE(g_hash_table_lookup(exec->retired_at, row)) : 0;
}

static void set_place(PgExec *exec, const Row *row, size_t place) {
  g_hash_table_insert(exec->retired_at, (void *)row,
                      GSIZE_TO_POINTER(place)); // NOLINT(*-no-int-to-ptr)
}

void command_retire(PgExec *exec, const Row *row) {
  g_hash_table_add(exec->command->retired, (void *)row);
  if (!exec->command->outer) return;
  if (!exec->retirements) {
    exec->retirements = g_array_new(false, false, sizeof(Retirement));
    exec->retired_at = g_hash_table_new(NULL, NULL);
  }
  Retirement retirement = {row, place_of(exec, row)};
  g_array_append_val(exec->retirements, retirement);
  set_place(exec, row, exec->retirements->len);
}

bool command_lost_row(const PgExec *exec, const Row *row) {
  return place_of(exec, row) > exec->command->retirements &&
         !g_hash_table_contains(exec->command->retired, row);
}

/* Subtransactions -------------------------------------------------------------------------------
 */

Subtransaction subtransaction_begin(PgExec *exec) {
  EXEC_EFFECT(exec, effect_begin_subtransaction);
  return (Subtransaction){exec->pushes, exec->retirements ? exec->retirements->len : 0};
}

void subtransaction_commit(PgExec *exec) {
  EXEC_EFFECT(exec, effect_end_subtransaction, .mode = false);
}

bool subtransaction_abort(PgExec *exec, Subtransaction begun, PgError *error) {
  g_assert(exec_failed(exec));
  if (exec->step->halt != HALT_NONE || exec->error.refused) return false;
  *error = exec->error;
  exec->error.code = NULL;
  exec->is_interrupted = false;
  EXEC_EFFECT(exec, effect_pop_commands, .mode = exec->pushes - begun.pushes);
  exec->pushes = begun.pushes;
  EXEC_EFFECT(exec, effect_end_subtransaction, .mode = true);
  exec_refresh_names(exec);
  while (exec->retirements && exec->retirements->len > begun.retirements) {
    const Retirement *undone =
        &g_array_index(exec->retirements, Retirement, exec->retirements->len - 1);
    set_place(exec, undone->row, undone->earlier);
    g_array_set_size(exec->retirements, exec->retirements->len - 1);
  }
  return true;
}
