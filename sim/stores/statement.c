#include "sim/stores/statement.h"

#include <glib.h>

const riffle_value *statement_shown_parameters(riffle_pool *pool, const riffle_request *request) {
  const riffle_value *given = request->argument;
  if (!given || !request_is_from_wire(request)) return given;
  g_autofree const riffle_value **texts = g_new(const riffle_value *, given->length);
  for (size_t i = 0; i < given->length; i++) texts[i] = given->items[i]->items[PARAMETER_TEXT];
  return riffle_list(pool, texts, given->length);
}

static const riffle_value *shown_cell(riffle_pool *pool, const riffle_value *column,
                                      const riffle_value *cell) {
  enum { OID_BOOL = 16, OID_INT8 = 20, OID_INT2 = 21, OID_INT4 = 23 };
  if (cell == riffle_null()) return NULL;
  switch (column->items[COLUMN_OID]->integer) {
  case OID_BOOL: return riffle_boolean(*cell->text == 't');
  case OID_INT2:
  case OID_INT4:
  case OID_INT8: return riffle_integer(pool, g_ascii_strtoll(cell->text, NULL, 10));
  default: return cell;
  }
}

const riffle_value *statement_shown_result(riffle_pool *pool, const riffle_answer *answer) {
  if (answer->code) return NULL;
  const riffle_value *columns = riffle_find(answer->value, "columns");
  const riffle_value *rows = riffle_find(answer->value, "rows");
  if (!rows || !columns)
    return riffle_is(answer->value, RIFFLE_MAP) ? riffle_find(answer->value, "count")
                                                : answer->value;
  g_autofree const riffle_value **shown = g_new(const riffle_value *, rows->length);
  g_autofree riffle_field *fields = g_new(riffle_field, columns->length);
  for (size_t i = 0; i < rows->length; i++) {
    for (size_t j = 0; j < columns->length; j++) {
      const riffle_value *name = columns->items[j]->items[COLUMN_NAME];
      for (size_t k = 0; k < j; k++) {
        if (fields[k].key == name) name = riffle_format(pool, "%s (%zu)", name->text, j + 1);
      }
      fields[j] =
          (riffle_field){name, shown_cell(pool, columns->items[j], rows->items[i]->items[j])};
    }
    shown[i] = riffle_map(pool, fields, columns->length);
  }
  return riffle_list(pool, shown, rows->length);
}

const char *statement_setting_title(const char *name) {
  static const char *const TITLES[] = {"TimeZone", "DateStyle", "IntervalStyle"};
  for (size_t i = 0; i < G_N_ELEMENTS(TITLES); i++) {
    if (g_ascii_strcasecmp(name, TITLES[i]) == 0) return TITLES[i];
  }
  return name;
}
