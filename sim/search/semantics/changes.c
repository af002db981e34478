#include "sim/search/semantics/changes.h"

#include "sim/base/ticks.h"
#include "sim/base/value_order.h"

#include <math.h>
#include <string.h>

/* Each puts in its one group what is left of a time without its tick. */
#define TICK_AS_FRACTION "((?::\\d\\d|\\b1\\d{9})\\.\\d{3})[1-4]\\d{0,2}0*(?!\\d)"
#define TICK_AFTER_MILLISECONDS "(\\b1\\d{12}\\.)[1-4]\\d*"
#define TICK_IN_PYTHON "(datetime\\((?:\\d+, ){6}\\d*)[1-4]\\d\\d(?!\\d)"

static const riffle_value *text_without_ticks(riffle_pool *pool, const riffle_value *value) {
  if (!strchr(value->text, '.') || strlen(value->text) != value->length) return value;
  g_autoptr(GRegex) regex =
      g_regex_new("(?|" TICK_AS_FRACTION "|" TICK_AFTER_MILLISECONDS "|" TICK_IN_PYTHON ")",
                  G_REGEX_RAW, 0, NULL);
  g_autofree char *plain = g_regex_replace(regex, value->text, -1, 0, "\\1", 0, NULL);
  return plain ? riffle_string(pool, plain) : value;
}

const riffle_value *changes_without_ticks(riffle_pool *pool, const riffle_value *value) {
  if (riffle_is(value, RIFFLE_STRING)) return text_without_ticks(pool, value);
  /* Seconds or milliseconds since 1970. */
  if (riffle_is(value, RIFFLE_FLOAT) && value->number > 1e9 && value->number < 2e9)
    return riffle_float(pool, round(value->number * 1000) / 1000);
  if (riffle_is(value, RIFFLE_FLOAT) && value->number > 1e12 && value->number < 2e12)
    return riffle_float(pool, round(value->number));
  if (riffle_is(value, RIFFLE_LIST)) {
    g_autofree const riffle_value **items = g_new(const riffle_value *, value->length);
    for (size_t i = 0; i < value->length; i++)
      items[i] = changes_without_ticks(pool, value->items[i]);
    return riffle_list(pool, items, value->length);
  }
  if (!riffle_is(value, RIFFLE_MAP)) return value_without_ticks(pool, value);
  g_autofree riffle_field *fields = g_new(riffle_field, value->length);
  for (size_t i = 0; i < value->length; i++)
    fields[i] =
        (riffle_field){value->fields[i].key, changes_without_ticks(pool, value->fields[i].value)};
  return riffle_map(pool, fields, value->length);
}

void facts_cancel(GPtrArray *one, GPtrArray *other) {
  value_sort((const riffle_value **)one->pdata, one->len);
  value_sort((const riffle_value **)other->pdata, other->len);
  guint kept[2] = {0};
  for (guint i = 0, j = 0; i < one->len || j < other->len;) {
    const int order = i == one->len     ? 1
                      : j == other->len ? -1
                                        : value_order(one->pdata[i], other->pdata[j]);
    if (order < 0) one->pdata[kept[0]++] = one->pdata[i];
    if (order > 0) other->pdata[kept[1]++] = other->pdata[j];
    i += order <= 0;
    j += order >= 0;
  }
  g_ptr_array_set_size(one, (gint)kept[0]);
  g_ptr_array_set_size(other, (gint)kept[1]);
}

/* Adds the rows that `other` does not have under the same key. */
static void add_rows(riffle_pool *pool, riffle_store store, const riffle_field *table,
                     const riffle_value *other, GPtrArray *rows) {
  const riffle_value *same = value_find(other, table->key->text, table->key->length);
  for (size_t i = 0; table->value != same && i < table->value->length; i++) {
    const riffle_field *row = &table->value->fields[i];
    if (same && value_find(same, row->key->text, row->key->length) == row->value) continue;
    const riffle_value *path = riffle_format(pool, "%s/%s", table->key->text, row->key->text);
    g_ptr_array_add(
        rows,
        (void *)(store == RIFFLE_FIRESTORE ? RIFFLE_LIST_OF(pool, path, row->value) : row->value));
  }
}

static const riffle_value *sorted_list(riffle_pool *pool, GPtrArray *rows) {
  const riffle_value **items = (const riffle_value **)rows->pdata;
  for (guint i = 0; i < rows->len; i++) items[i] = changes_without_ticks(pool, items[i]);
  value_sort(items, rows->len);
  return rows->len ? riffle_list(pool, items, rows->len) : NULL;
}

/* `name` is that of one table, or NULL for all the documents. */
static const riffle_value *changes_in(riffle_pool *pool, const riffle_value *name,
                                      const riffle_value *const sides[2]) {
  g_autoptr(GPtrArray) gone = g_ptr_array_new();
  g_autoptr(GPtrArray) added = g_ptr_array_new();
  for (size_t side = 0; side < 2; side++) {
    for (size_t i = 0; i < sides[side]->length; i++) {
      if (!name || sides[side]->fields[i].key == name)
        add_rows(pool, name ? RIFFLE_POSTGRES : RIFFLE_FIRESTORE, &sides[side]->fields[i],
                 sides[!side], side ? added : gone);
    }
  }
  facts_cancel(gone, added);
  if (!gone->len && !added->len) return NULL;
  return RIFFLE_MAP_OF(pool, {"new", sorted_list(pool, added)}, {"gone", sorted_list(pool, gone)});
}

const riffle_value *changes_between(riffle_pool *pool, riffle_store store,
                                    const riffle_value *before, const riffle_value *after) {
  const riffle_value *const sides[] = {before, after};
  if (store == RIFFLE_FIRESTORE)
    return RIFFLE_MAP_OF(pool, {"documents", changes_in(pool, NULL, sides)});
  g_autoptr(GArray) tables = g_array_new(false, false, sizeof(riffle_field));
  for (size_t side = 0; side < 2; side++) {
    for (size_t i = 0; i < sides[side]->length; i++) {
      const riffle_field *table = &sides[side]->fields[i];
      if (value_find(sides[!side], table->key->text, table->key->length) != table->value)
        g_array_append_vals(tables,
                            &(riffle_field){table->key, changes_in(pool, table->key, sides)}, 1);
    }
  }
  return riffle_map(pool, (const riffle_field *)tables->data, tables->len);
}

static void add_facts(riffle_pool *pool, const riffle_value *place, const riffle_value *list,
                      GPtrArray *facts) {
  for (size_t i = 0; list && i < list->length; i++)
    g_ptr_array_add(facts, (void *)RIFFLE_LIST_OF(pool, place, list->items[i]));
}

/* The place of a row is its table, and that of a document is its path. */
static void add_row_facts(riffle_pool *pool, const riffle_value *table, const char *verb,
                          const riffle_value *rows, GPtrArray *facts) {
  for (size_t i = 0; rows && i < rows->length; i++) {
    const riffle_value *row = rows->items[i];
    const bool is_document = row->type == RIFFLE_LIST;
    const riffle_value *place =
        riffle_format(pool, "%s %s", (is_document ? row->items[0] : table)->text, verb);
    g_ptr_array_add(facts, (void *)RIFFLE_LIST_OF(pool, place, is_document ? row->items[1] : row));
  }
}

GPtrArray *changes_to_new_facts(riffle_pool *pool, const riffle_value *changes,
                                const riffle_value *results) {
  GPtrArray *facts = g_ptr_array_new();
  for (size_t i = 0; results && i < results->length; i++)
    add_facts(pool, riffle_format(pool, "%s returns", results->fields[i].key->text),
              results->fields[i].value, facts);
  for (size_t i = 0; i < changes->length; i++) {
    const riffle_field *table = &changes->fields[i];
    add_row_facts(pool, table->key, "has", riffle_find(table->value, "new"), facts);
    add_row_facts(pool, table->key, "no longer has", riffle_find(table->value, "gone"), facts);
  }
  return facts;
}
