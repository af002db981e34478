#include "sim/stores/postgres/contents.h"

#include "sim/stores/postgres/engine/rows.h"

#include <inttypes.h>

typedef struct Listing {
  riffle_pool *pool;
  const Table *table;
  GArray *rows; /* of riffle_field */
} Listing;

static void append_cell(GString *text, const Table *table, const Row *row, size_t slot) {
  Datum cell = datum_item(row->cells, slot);
  if (text->len) g_string_append(text, ", ");
  if (cell)
    datum_print(text, table->columns[slot].type, cell);
  else
    g_string_append(text, "NULL");
}

/* A row without a key goes by all that it holds, and by its number among equal rows. */
const riffle_value *contents_row_label(riffle_pool *pool, const Table *table, const Row *row) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (id_is_key(row->id)) {
    const Index *index = &table->indexes[table_find_index(table, row->id->items[0])];
    for (size_t i = 0; i < index->columns.count; i++)
      append_cell(text, table, row, (size_t)index->columns.slots[i]);
    if (index != table_identity(table))
      g_string_append_printf(text, " (%s)", index->constraint.name);
  } else {
    for (size_t i = 0; i < table->column_count; i++) {
      if (table->columns[i].name) append_cell(text, table, row, i);
    }
    int64_t number = row->id->items[1]->integer;
    if (number > 1) g_string_append_printf(text, " #%" PRId64, number);
  }
  return riffle_string(pool, text->str);
}

const riffle_value *contents_row_fields(riffle_pool *pool, const Table *table, const Row *row) {
  g_autofree riffle_entry *columns = g_new(riffle_entry, table->column_count);
  size_t count = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];
    if (column->name)
      columns[count++] = (riffle_entry){
          column->name, datum_to_result(pool, column->type, datum_item(row->cells, i))};
  }
  return riffle_with(pool, NULL, columns, count);
}

const riffle_value *contents_table_label(riffle_pool *pool, const Table *table) {
  const Object *object = &table->object;
  return g_str_equal(object->schema, "public") ? riffle_string(pool, object->name)
                                               : object_full_name(pool, object);
}

static bool list_row(void *context, G_GNUC_UNUSED const riffle_value *id, const void *row) {
  const Listing *listing = context;
  riffle_field field = {contents_row_label(listing->pool, listing->table, row),
                        contents_row_fields(listing->pool, listing->table, row)};
  g_array_append_val(listing->rows, field);
  return true;
}

const riffle_value *contents_of(riffle_pool *pool, const Database *database) {
  g_autoptr(GPtrArray) tables = catalog_list_new(database->catalog, OBJECT_TABLE);
  g_autofree riffle_field *fields = g_new(riffle_field, tables->len);
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(riffle_field));
    tree_each(tree_get(database->tables, table->object.oid), NULL, list_row,
              &(Listing){pool, table, rows});
    fields[i].key = contents_table_label(pool, table);
    fields[i].value = riffle_map(pool, (const riffle_field *)rows->data, rows->len);
  }
  return riffle_map(pool, fields, tables->len);
}
