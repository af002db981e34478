#include "sim/stores/postgres/exec/source.h"

#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/exec/row_order.h"
#include "sim/stores/postgres/exec/stream.h"

#include <stdlib.h>
#include <string.h>

/*
 * What SQLite's planner is told. None of it depends on the data, so a statement always reads in
 * the same order. Two lookups by column cost more than a scan, so that IN and OR keep the order.
 */
enum { TABLE_ROWS = 1000, QUERY_ROWS = 100, MATCHING_ROWS = 10, COLUMN_LOOKUP_PERCENT = 60 };
static const double FORBIDDING_COST = 1e15;

/*
 * The plan for one scan, as idxNum: a ProbeKind, whether there is an argument, a bit for each of
 * the first parts of the key that comes as the whole list of an IN, and a position.
 */
enum {
  PLAN_KIND = 3,
  PLAN_ARGUMENT = 4,
  PLAN_FIRST_LIST = 8,
  MAX_LISTS = 8,
  PLAN_POSITION_SHIFT = 3 + MAX_LISTS
};

typedef struct Registration {
  PgExecutor *executor;
  Source *source;
} Registration;

typedef struct VirtualTable {
  sqlite3_vtab base;
  Registration of;
} VirtualTable;

typedef struct Cursor {
  sqlite3_vtab_cursor base;
  Registration of;
  GPtrArray *handles;      /* the rows, unless they come from... */
  Buffer *buffer;          /* ...a query */
  const GArray *positions; /* in the buffer, or NULL for all */
  OrderChoices choices;
  bool is_guarded; /* each row must pass the policy */
  size_t at;
  const void *handle; /* of the current row; NULL at the end */
} Cursor;

static int connect(sqlite3 *db, void *registration, G_GNUC_UNUSED int argc,
                   G_GNUC_UNUSED const char *const *argv, sqlite3_vtab **made,
                   G_GNUC_UNUSED char **error) {
  Registration of = *(Registration *)registration;
  g_autoptr(GString) sql = g_string_new("CREATE TABLE x(");
  for (size_t i = 0; i < of.source->width; i++)
    g_string_append_printf(sql, "c%zu COLLATE %s, ", i + 1,
                           bridge_collation(of.executor->bridge, of.source->types[i]));
  g_string_append(sql, SOURCE_HANDLE ", argument HIDDEN)");
  int status = sqlite3_declare_vtab(db, sql->str);
  if (status != SQLITE_OK) return status;
  VirtualTable *table = g_new0(VirtualTable, 1);
  table->of = of;
  *made = &table->base;
  return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *table) {
  g_free(table);
  return SQLITE_OK;
}

/* Planning ----------------------------------------------------------------------------------- */

/* The constraint that gives a column one value at a time, or -1. */
static int find_equality(Registration of, sqlite3_index_info *info, int column, bool accepts_in) {
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (constraint->iColumn != column || !constraint->usable ||
        constraint->op != SQLITE_INDEX_CONSTRAINT_EQ ||
        (!accepts_in && sqlite3_vtab_in(info, i, -1)))
      continue;
    const char *collation = bridge_collation(of.executor->bridge, of.source->types[column]);
    if (g_ascii_strcasecmp(sqlite3_vtab_collation(info, i), collation) == 0) return i;
  }
  return -1;
}

static bool chooses_order(const Source *source) {
  return source->scans_in_open_order || source->drives_variant;
}

static bool plan_by_key(Registration of, sqlite3_index_info *info, size_t position) {
  const Index *index = &of.source->table->indexes[position];
  if (!index_finds_one(index)) return false;
  int used[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < index->columns.count; i++) {
    used[i] = find_equality(of, info, index->columns.slots[i], true);
    if (used[i] < 0 || (i > 0 && used[i] == used[i - 1])) return false;
  }
  info->idxNum = PROBE_KEY | (int)position << PLAN_POSITION_SHIFT;
  for (size_t i = 0; i < index->columns.count; i++) {
    info->aConstraintUsage[used[i]].argvIndex = (int)i + 1;
    /* The rows of all the values must come in one scan, for their order to be a choice. */
    if (chooses_order(of.source) && i < MAX_LISTS && sqlite3_vtab_in(info, used[i], true))
      info->idxNum |= PLAN_FIRST_LIST << i;
  }
  info->estimatedCost = 1;
  info->estimatedRows = 1;
  return true;
}

static void plan_by_column(Registration of, sqlite3_index_info *info) {
  /* A partition key goes first, since it rules other partitions out. */
  const PartitionKey *key = of.source->table ? of.source->table->partition_key : NULL;
  int first = key ? MAX(key->parts.columns.slots[0], 0) : 0;
  for (int i = 0; !of.source->recursion && i < (int)of.source->width; i++) {
    int column = (first + i) % (int)of.source->width;
    int used = find_equality(of, info, column, false);
    if (used < 0 || (of.source->system && !system_table_has_key(of.source->system, (size_t)column)))
      continue;
    info->aConstraintUsage[used].argvIndex = 1;
    info->idxNum = PROBE_COLUMN | column << PLAN_POSITION_SHIFT;
    info->estimatedCost = info->estimatedCost * COLUMN_LOOKUP_PERCENT / 100;
    info->estimatedRows = MATCHING_ROWS;
    return;
  }
}

/* SQLite checks every constraint on a column again, so a scan may give rows that fail them. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
  Registration of = ((VirtualTable *)base)->of;
  const Table *table = of.source->table;
  info->estimatedRows = table ? TABLE_ROWS : QUERY_ROWS;
  info->estimatedCost = (double)info->estimatedRows;
  for (int i = 0; i < info->nConstraint; i++) {
    if (info->aConstraint[i].iColumn != (int)of.source->width + 1) continue;
    info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
    info->idxNum = PLAN_ARGUMENT;
    return info->aConstraint[i].usable ? SQLITE_OK : SQLITE_CONSTRAINT;
  }
  if (of.source->place == PLACE_OUTERMOST) {
    info->estimatedCost = 1;
    info->estimatedRows = 1;
    return SQLITE_OK;
  }
  for (size_t i = 0; table && i < table->index_count; i++) {
    if (plan_by_key(of, info, i)) return SQLITE_OK;
  }
  plan_by_column(of, info);
  /* Only an inner loop has a value to look up. */
  if (of.source->place == PLACE_INNERMOST) info->estimatedCost = info->idxNum ? 1 : FORBIDDING_COST;
  return SQLITE_OK;
}

/* Reading ------------------------------------------------------------------------------------ */

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made) {
  Cursor *cursor = g_new0(Cursor, 1);
  cursor->of = ((VirtualTable *)table)->of;
  cursor->handles = g_ptr_array_new();
  *made = &cursor->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  buffer_release(cursor->buffer);
  g_ptr_array_unref(cursor->handles);
  g_free(cursor);
  return SQLITE_OK;
}

static size_t position_of(const Cursor *cursor) {
  return cursor->positions ? g_array_index(cursor->positions, guint, cursor->at) : cursor->at;
}

bool source_shows(PgExec *exec, const Source *source, const void *handle) {
  return !source->policy || query_evaluate(exec, source->policy, NULL, &handle);
}

static int settle(Cursor *cursor) {
  while (cursor->is_guarded && cursor->at < cursor->handles->len &&
         !source_shows(cursor->of.executor->exec, cursor->of.source,
                       cursor->handles->pdata[cursor->at]))
    cursor->at++;
  while (cursor->positions && cursor->at == cursor->positions->len &&
         buffer_extend(cursor->buffer)) {
  }
  if (!cursor->buffer)
    cursor->handle = cursor->at < cursor->handles->len ? cursor->handles->pdata[cursor->at] : NULL;
  else if (cursor->positions && cursor->at == cursor->positions->len)
    cursor->handle = NULL;
  else
    cursor->handle = buffer_row(cursor->buffer, position_of(cursor));
  return exec_failed(cursor->of.executor->exec) ? SQLITE_ERROR : SQLITE_OK;
}

/* Reads the key of a probe from SQLite's values. False if one is NULL, and so matches nothing. */
static bool read_key(const Cursor *cursor, sqlite3_value **values, Probe *probe) {
  const Source *source = cursor->of.source;
  PgExecutor *executor = cursor->of.executor;
  if (probe->kind == PROBE_ALL) return true;
  g_assert(source->table || probe->kind != PROBE_KEY);
  const Index *index = probe->kind == PROBE_KEY ? &source->table->indexes[probe->position] : NULL;
  Slots columns = index ? index->columns : (Slots){1, {(int)probe->position}};
  Datum datums[MAX_KEY_COLUMNS] = {NULL};
  const PgType *types[MAX_KEY_COLUMNS] = {NULL};
  for (size_t i = 0; i < columns.count; i++) {
    types[i] = source->types[columns.slots[i]];
    datums[i] = bridge_value(executor->bridge, values[i], types[i]);
    if (!datums[i]) return false;
  }
  probe->key = index ? exec_key(executor->exec, index->constraint.oid, datums, types, columns.count)
                     : datum_key(executor->pool, types[0], datums[0]);
  return true;
}

static Probe probe_of(int plan) {
  return (Probe){plan & PLAN_KIND, (size_t)plan >> PLAN_POSITION_SHIFT, NULL};
}

bool source_may_stop(const PgExec *exec, const Source *source) {
  return source->may_stop_early && step_explores(exec->step, ASSUME_SIMPLE_PLANS);
}

/* Adds the table's rows for each value of each list among the parts of the key from `part` on. */
static void read_table(Cursor *cursor, int plan, sqlite3_value **values, int part) {
  const Source *source = cursor->of.source;
  PgExec *exec = cursor->of.executor->exec;
  while (part < MAX_LISTS && !(plan & PLAN_FIRST_LIST << part)) part++;
  if (part == MAX_LISTS) {
    Probe probe = probe_of(plan);
    if (!read_key(cursor, values, &probe)) return;
    g_autoptr(GPtrArray) more = cursor->handles->len ? g_ptr_array_new() : NULL;
    const unsigned flags = (source->plan->joins ? EFFECT_WIDE : 0U) |
                           (source_may_stop(exec, source) ? EFFECT_MAY_STOP : 0U);
    exec_read(exec, source->table, probe, flags, more ? more : cursor->handles);
    if (more) g_ptr_array_extend(cursor->handles, more, NULL, NULL);
    return;
  }
  sqlite3_value *list = values[part];
  for (int status = sqlite3_vtab_in_first(list, &values[part]);
       status == SQLITE_OK && !exec_failed(exec);
       status = sqlite3_vtab_in_next(list, &values[part]))
    read_table(cursor, plan, values, part + 1);
  values[part] = list;
}

static int filter(sqlite3_vtab_cursor *base, int plan, G_GNUC_UNUSED const char *text,
                  G_GNUC_UNUSED int count, sqlite3_value **values) {
  Cursor *cursor = (Cursor *)base;
  const Source *source = cursor->of.source;
  PgExec *exec = cursor->of.executor->exec;
  Probe probe = probe_of(plan);
  buffer_release(g_steal_pointer(&cursor->buffer));
  g_ptr_array_set_size(cursor->handles, 0);
  cursor->positions = NULL;
  cursor->at = 0;
  cursor->is_guarded = source->policy && !source->pinned;
  if (source->pinned) {
    if (source->pin) g_ptr_array_add(cursor->handles, (void *)source->pin);
  } else if (source->recursion) {
    g_ptr_array_extend(cursor->handles, (GPtrArray *)source->recursion->round, NULL, NULL);
  } else if (source->table) {
    read_table(cursor, plan, values, 0);
    if (chooses_order(source)) row_order_scan(exec, source, &cursor->choices, cursor->handles);
  } else if (read_key(cursor, values, &probe)) {
    if (source->system) {
      system_table_read(exec->pool, exec->names.catalog, source->system, probe.position, probe.key,
                        cursor->handles);
    } else {
      Datum arguments = plan & PLAN_ARGUMENT ? handle_of(sqlite3_value_int64(values[0])) : NULL;
      cursor->buffer = buffer_acquire(exec, source->query, arguments);
      if (probe.key) cursor->positions = buffer_match(cursor->buffer, probe.position, probe.key);
    }
  }
  return settle(cursor);
}

static int next(sqlite3_vtab_cursor *base) {
  ((Cursor *)base)->at++;
  return settle((Cursor *)base);
}

static int at_end(sqlite3_vtab_cursor *base) {
  return !((Cursor *)base)->handle;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index) {
  const Cursor *cursor = (Cursor *)base;
  const Source *source = cursor->of.source;
  Datum cells = source->table ? ((const Row *)cursor->handle)->cells : cursor->handle;
  if ((size_t)index >= source->width)
    sqlite3_result_int64(context, (intptr_t)cursor->handle);
  else
    bridge_result(cursor->of.executor->bridge, context, source->types[index],
                  datum_item(cells, (size_t)index));
  return SQLITE_OK;
}

static int row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
  const Cursor *cursor = (Cursor *)base;
  *id = cursor->of.source->table || cursor->of.source->system ? (intptr_t)cursor->handle
                                                              : (sqlite3_int64)position_of(cursor);
  return SQLITE_OK;
}

/* Registration ------------------------------------------------------------------------------- */

static void *number_of(const Source *source) {
  return (void *)handle_of(strtoll(source->name + 1, NULL, 10));
}

void source_register(PgExecutor *executor, Source *source) {
  static const sqlite3_module MODULE = {.xConnect = connect,
                                        .xBestIndex = best_index,
                                        .xDisconnect = disconnect,
                                        .xOpen = open_cursor,
                                        .xClose = close_cursor,
                                        .xFilter = filter,
                                        .xNext = next,
                                        .xEof = at_end,
                                        .xColumn = column,
                                        .xRowid = row_id};
  Registration *registration = ARENA_NEW(source->plan->arena, Registration, 1);
  *registration = (Registration){executor, source};
  sqlite3_create_module(executor->db, source->name, &MODULE, registration);
  g_hash_table_insert(executor->sources, number_of(source), source);
}

void source_unregister(PgExecutor *executor, const Source *source) {
  sqlite3_create_module(executor->db, source->name, NULL, NULL);
  g_hash_table_remove(executor->sources, number_of(source));
}

static void pack(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values) {
  PgExecutor *executor = sqlite3_user_data(context);
  const Source *source =
      g_hash_table_lookup(executor->sources, handle_of(sqlite3_value_int64(values[0])));
  const GPtrArray *captures = source->query->frame->captures;
  g_autofree Datum *datums = g_new(Datum, captures->len);
  for (guint i = 0; i < captures->len; i++)
    datums[i] = bridge_value(executor->bridge, values[i + 1],
                             ((const Capture *)captures->pdata[i])->expr->type);
  sqlite3_result_int64(context, (intptr_t)riffle_list(executor->pool, datums, captures->len));
}

void sources_install(PgExecutor *executor) {
  sqlite3_create_function(executor->db, SOURCE_PACK, -1, SQLITE_UTF8, executor, pack, NULL, NULL);
}
