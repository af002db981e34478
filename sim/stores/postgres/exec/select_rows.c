#include "sim/stores/postgres/exec/select_rows.h"

#include "sim/stores/postgres/exec/id_flow.h"
#include "sim/stores/postgres/exec/language.h"
#include "sim/stores/postgres/exec/row_order.h"
#include "sim/stores/postgres/exec/source.h"
#include "sim/stores/postgres/plan/variants.h"

struct SelectRows {
  PgExec *exec;
  PlanQuery *query;
  sqlite3_stmt *statement;
  const PlanVariant *variant; /* NULL for the usual plan */
  /* The rest is for an open order. Rows that tie are read together, and one more to see the end. */
  GArray *ties; /* of PendingRow; NULL if the order is not a choice */
  guint next;
  PendingRow ahead;
  Datum ahead_key;
  bool exhausted;
  PgError failure; /* of the row without values */
  OrderChoices choices;
  Arena *arena;
  GHashTable *distinct; /* the rows so far, under DISTINCT */
};

/* SQLite's statements ------------------------------------------------------------------------ */

static sqlite3_stmt *start_statement(PgExec *exec, PlanQuery *query, Datum arguments,
                                     const PlanVariant *variant) {
  PgExecutor *executor = exec->executor;
  id_flow_note_plan(exec, query->plan);
  sqlite3_stmt *statement =
      query->idle_statements && !variant ? query->idle_statements->data : NULL;
  query->idle_statements = g_slist_remove(query->idle_statements, statement);
  if (!statement && sqlite3_prepare_v2(executor->db, variant ? variant->sql : query->sql, -1,
                                       &statement, NULL) != SQLITE_OK) {
    bridge_take_error(executor->bridge, &exec->error);
    return NULL;
  }
  size_t given = query->plan->parameter_count;
  size_t count = (size_t)sqlite3_bind_parameter_count(statement);
  for (size_t i = 0; i < MIN(count, given); i++) {
    const PgType *type = query->plan->parameter_types[i];
    if (type)
      bridge_bind(executor->bridge, statement, (int)i + 1, type, exec->command->parameters[i]);
  }
  for (size_t i = given; i < count; i++) {
    const Capture *capture = query->frame->captures->pdata[i - given];
    bridge_bind(executor->bridge, statement, (int)i + 1, capture->expr->type,
                datum_item(arguments, i - given));
  }
  return statement;
}

static void end_statement(PlanQuery *query, sqlite3_stmt *statement) {
  if (!statement) return;
  sqlite3_reset(statement);
  query->idle_statements = g_slist_prepend(query->idle_statements, statement);
}

static Datum step_statement(PgExec *exec, const PlanQuery *query, sqlite3_stmt *statement) {
  Bridge *bridge = exec->executor->bridge;
  int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
  int steps = statement ? sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true) : 0;
  if (exec->depth) exec->executor->work += (uint64_t)steps / SQLITE_STEPS_PER_WORK;
  if (status != SQLITE_ROW && status != SQLITE_DONE) {
    PgError error = {0};
    bridge_take_error(bridge, &error);
    if (!exec_failed(exec)) exec->error = error;
  }
  if (status != SQLITE_ROW) return NULL;
  Datum *cells = g_newa(Datum, query->width + 1);
  for (size_t i = 0; i < query->width; i++)
    cells[i] = bridge_column(bridge, statement, (int)i, query->types[i]);
  return riffle_list(exec->pool, cells, query->width);
}

Datum select_rows_first(PgExec *exec, PlanQuery *query, Datum arguments) {
  sqlite3_stmt *statement = start_statement(exec, query, arguments, NULL);
  Datum row = step_statement(exec, query, statement);
  end_statement(query, statement);
  return row;
}

/* Rows --------------------------------------------------------------------------------------- */

static size_t leaf_count(const PlanQuery *query) {
  return query->leaves ? query->leaves->len : 0;
}

static Datum read_row(SelectRows *rows, const void **handles) {
  const PlanQuery *query = rows->query;
  Datum row = step_statement(rows->exec, query, rows->statement);
  for (size_t i = 0; row && i < leaf_count(query); i++)
    handles[i] = handle_of(sqlite3_column_int64(rows->statement, (int)(query->width + i)));
  return row;
}

static Datum read_sort_key(const SelectRows *rows) {
  const PlanQuery *query = rows->query;
  Datum *keys = g_newa(Datum, query->order.key_count + 1);
  for (size_t i = 0; i < query->order.key_count; i++) {
    const PgType *type = query->order.key_types[i];
    Datum cell = bridge_column(rows->exec->executor->bridge, rows->statement,
                               (int)(query->width + leaf_count(query) + i), type);
    keys[i] = cell ? datum_key(rows->exec->pool, type, cell) : NULL;
  }
  return riffle_list(rows->exec->pool, keys, query->order.key_count);
}

static void read_ahead(SelectRows *rows) {
  rows->ahead.handles = ARENA_NEW(rows->arena, const void *, leaf_count(rows->query));
  do rows->ahead.values = read_row(rows, rows->ahead.handles);
  while (rows->ahead.values && rows->distinct &&
         !g_hash_table_add(rows->distinct, (void *)rows->ahead.values));
  rows->exhausted = !rows->ahead.values;
  if (!rows->exhausted) rows->ahead_key = read_sort_key(rows);
}

static void read_ties(SelectRows *rows) {
  PgExec *exec = rows->exec;
  g_array_set_size(rows->ties, rows->next = 0);
  if (!rows->ahead.values && !rows->exhausted) read_ahead(rows);
  for (Datum key = rows->ahead_key; !rows->exhausted && rows->ahead_key == key; read_ahead(rows))
    g_array_append_val(rows->ties, rows->ahead);
  /* A row that cannot be evaluated fails the statement only if it is reached. */
  if (exec_failed(exec) && exec->step->halt == HALT_NONE && !exec->error.refused &&
      !exec->error.place && !exec->is_interrupted) {
    rows->failure = exec->error;
    exec->error.code = NULL;
    g_array_append_val(rows->ties, (PendingRow){0});
  }
  if (!exec_failed(exec)) row_order_ties(exec, rows->query, &rows->choices, rows->ties);
}

Datum select_rows_next(SelectRows *rows, const void **handles) {
  if (!rows->ties) return read_row(rows, handles);
  if (rows->next == rows->ties->len) read_ties(rows);
  if (rows->next == rows->ties->len || exec_failed(rows->exec)) return NULL;
  const PendingRow *row = &g_array_index(rows->ties, PendingRow, rows->next++);
  if (!row->values) rows->exec->error = rows->failure;
  for (size_t i = 0; row->values && i < leaf_count(rows->query); i++) handles[i] = row->handles[i];
  return row->values;
}

/* Plans -------------------------------------------------------------------------------------- */

static const PlanVariant *choose_variant(PgExec *exec, const PlanQuery *query) {
  const GPtrArray *variants = query->order.variants;
  if (!variants || !step_explores(exec->step, ASSUME_SIMPLE_PLANS)) return NULL;
  Datum *sentences = g_newa(Datum, variants->len);
  for (guint i = 0; i < variants->len; i++)
    sentences[i] = riffle_string(exec->pool,
                                 variant_sentence(((const PlanVariant *)variants->pdata[i])->kind));
  /* Two runs of one statement must not come to lock in different orders. */
  const bool orders = variant_is_an_order(((const PlanVariant *)variants->pdata[0])->kind);
  if (orders && !step_explores(exec->step, ASSUME_KEY_ORDER)) return NULL;
  const int64_t taken = riffle_as_integer(
      EXEC_EFFECT(exec, effect_choose_plan,
                  .subject = orders ? row_order_name(exec, query->plan, query) : NULL,
                  .value = riffle_list(exec->pool, sentences, variants->len)),
      0);
  return taken ? variants->pdata[taken - 1] : NULL;
}

/* Tells the sources that the variant is in force, or that it is no longer. */
static void apply_variant(const PlanQuery *query, const PlanVariant *variant, bool in_force) {
  for (guint i = 0; i < query->order.inputs->len; i++)
    ((Source *)query->order.inputs->pdata[i])->drives_variant = in_force;
  Source *source = variant->source;
  if (!source) return;
  if (source->query) source->query->reruns = in_force && variant->kind == VARIANT_RERUN;
  const bool drives = variant->kind == VARIANT_OUTER || variant->kind == VARIANT_SCAN;
  source->place = drives ? PLACE_OUTERMOST : PLACE_INNERMOST;
  if (!in_force) source->place = PLACE_ANY;
}

SelectRows *select_rows_new(PgExec *exec, PlanQuery *query, Datum arguments, uint64_t bound) {
  SelectRows *rows = g_new0(SelectRows, 1);
  rows->choices.bound = bound;
  rows->exec = exec;
  rows->query = query;
  rows->variant = choose_variant(exec, query);
  if (rows->variant) apply_variant(query, rows->variant, true);
  rows->statement = start_statement(exec, query, arguments, rows->variant);
  if (query->order.is_choice && !rows->variant && row_order_is_open(exec)) {
    rows->ties = g_array_new(FALSE, FALSE, sizeof(PendingRow));
    rows->arena = arena_new();
    if (query->deduplicates && !query->order.picks) rows->distinct = g_hash_table_new(NULL, NULL);
  }
  return rows;
}

void select_rows_free(SelectRows *rows) {
  if (!rows) return;
  if (rows->variant) {
    apply_variant(rows->query, rows->variant, false);
    sqlite3_finalize(rows->statement);
  } else {
    end_statement(rows->query, rows->statement);
  }
  g_clear_pointer(&rows->ties, g_array_unref);
  g_clear_pointer(&rows->arena, arena_free);
  g_clear_pointer(&rows->distinct, g_hash_table_unref);
  g_free(rows);
}
