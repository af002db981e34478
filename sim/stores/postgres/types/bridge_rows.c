/* The table-valued function that turns a list of rows into a table. */
#include "sim/stores/postgres/types/bridge_private.h"

enum { COLUMN_ITEM, COLUMN_ORDINAL, COLUMN_LIST };

/* The list and its items are tickets, whatever they hold. */
static const PgType ANY_LIST = {.kind = PG_ARRAY};

typedef struct RowsTable {
  sqlite3_vtab base;
  Bridge *bridge;
} RowsTable;

typedef struct RowsCursor {
  sqlite3_vtab_cursor base;
  Bridge *bridge;
  Datum list;
  size_t index;
} RowsCursor;

static int connect_table(sqlite3 *db, void *bridge, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED const char *const *words, sqlite3_vtab **table,
                         G_GNUC_UNUSED char **message) {
  *table = g_memdup2(&(RowsTable){.bridge = bridge}, sizeof(RowsTable));
  return sqlite3_declare_vtab(db, "CREATE TABLE x(item, ordinal, list HIDDEN)");
}

static int disconnect_table(sqlite3_vtab *table) {
  g_free(table);
  return SQLITE_OK;
}

/* Only a plan that has the list at hand will do. */
static int plan(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_index_info *index) {
  for (int i = 0; i < index->nConstraint; i++) {
    if (index->aConstraint[i].iColumn != COLUMN_LIST || !index->aConstraint[i].usable) continue;
    index->aConstraintUsage[i].argvIndex = 1;
    index->aConstraintUsage[i].omit = true;
    index->estimatedCost = 10;
    return SQLITE_OK;
  }
  return SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  *cursor = g_memdup2(&(RowsCursor){.bridge = ((RowsTable *)table)->bridge}, sizeof(RowsCursor));
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
  g_free(cursor);
  return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int plan_number,
                         G_GNUC_UNUSED const char *plan_text, G_GNUC_UNUSED int count,
                         sqlite3_value **values) {
  RowsCursor *cursor = (RowsCursor *)base;
  cursor->list = bridge_value(cursor->bridge, values[0], &ANY_LIST);
  cursor->index = 0;
  return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor) {
  ((RowsCursor *)cursor)->index++;
  return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base) {
  const RowsCursor *cursor = (RowsCursor *)base;
  return !riffle_item(cursor->list, cursor->index);
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const RowsCursor *cursor = (RowsCursor *)base;
  if (column == COLUMN_ORDINAL)
    sqlite3_result_int64(context, (int64_t)cursor->index + 1);
  else
    bridge_result(cursor->bridge, context, &ANY_LIST,
                  column == COLUMN_ITEM ? cursor->list->items[cursor->index] : cursor->list);
  return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = (int64_t)((RowsCursor *)cursor)->index;
  return SQLITE_OK;
}

void bridge_add_rows(Bridge *bridge) {
  static const sqlite3_module MODULE = {.xConnect = connect_table,
                                        .xDisconnect = disconnect_table,
                                        .xBestIndex = plan,
                                        .xOpen = open_cursor,
                                        .xClose = close_cursor,
                                        .xFilter = rewind_cursor,
                                        .xNext = advance,
                                        .xEof = is_at_end,
                                        .xColumn = read_column,
                                        .xRowid = read_rowid};
  sqlite3_create_module(bridge->db, BRIDGE_ROWS, &MODULE, bridge);
}
