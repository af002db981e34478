/* Changing jsonb. */
#include "sim/base/value_order.h"
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/json.h"

typedef enum Change { REPLACE, REPLACE_OR_ADD, INSERT_BEFORE, INSERT_AFTER, REMOVE, ASSIGN } Change;

typedef struct Edit {
  const RoutineCall *call;
  Change change;
  Datum path;
  Datum value;
} Edit;

static bool is_container(Datum json) {
  return json->type == RIFFLE_LIST || json->type == RIFFLE_MAP;
}

/* Edits can nest a value in itself, so what they make has to pass the limits on input again. */
static Datum checked(const RoutineCall *call, Datum json) {
  if (call->error->code) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  jsonb_print(text, json);
  if (text->len > DATUM_MAX_BYTES) return result_text(call, text);
  return jsonb_parse(call->pool, text->str, call->error);
}

static Datum merged(riffle_pool *pool, Datum object, const riffle_field *fields, size_t count) {
  g_autoptr(GArray) all = g_array_new(false, false, sizeof *fields);
  g_array_append_vals(all, object->fields, (guint)object->length);
  g_array_append_vals(all, fields, (guint)count);
  return riffle_map(pool, (const riffle_field *)all->data, all->len);
}

static GPtrArray *add_items(GPtrArray *items, Datum json) {
  if (json->type != RIFFLE_LIST) datum_append(items, json);
  for (size_t i = 0; riffle_item(json, i); i++) datum_append(items, json->items[i]);
  return items;
}

static Datum concatenate(const RoutineCall *call) {
  Datum left = call->args[0];
  Datum right = call->args[1];
  if (left->type == RIFFLE_MAP && right->type == RIFFLE_MAP)
    return checked(call, merged(call->pool, left, right->fields, right->length));
  g_autoptr(GPtrArray) items = add_items(add_items(g_ptr_array_new(), left), right);
  return checked(call, result_list(call, items));
}

static Datum edit_at(const Edit *edit, Datum json, size_t level);

static Datum edit_object(const Edit *edit, Datum object, size_t level) {
  Datum key = edit->path->items[level];
  Datum value = value_find(object, key->text, key->length);
  if (level + 1 < edit->path->length)
    value = edit_at(edit, value, level + 1);
  else if (value && (edit->change == INSERT_BEFORE || edit->change == INSERT_AFTER))
    return pgerror_raise(edit->call->error, "22023", "cannot replace existing key");
  else if (value || edit->change != REPLACE)
    value = edit->value;
  return merged(edit->call->pool, object, &(riffle_field){key, value}, 1);
}

static Datum edit_array(const Edit *edit, Datum array, size_t level) {
  const RoutineCall *call = edit->call;
  const char *step = edit->path->items[level]->text;
  int64_t index = 0;
  if (!json_read_index(step, array->length, &index))
    return pgerror_raise(call->error, "22P02",
                         "path element at position %zu is not an integer: \"%s\"", level + 1, step);
  if (index < 0 && edit->change == ASSIGN)
    return pgerror_raise(call->error, "22023", "path element at position %zu is out of range",
                         level + 1);
  Datum old = riffle_item(array, (size_t)index);
  bool is_last = level + 1 == edit->path->length;
  Datum value = is_last ? edit->value : edit_at(edit, old, level + 1);
  if (!old && (!value || edit->change == REPLACE)) return array;
  g_autoptr(GPtrArray) items = add_items(g_ptr_array_new(), array);
  while (edit->change == ASSIGN && items->len < MIN(index, DATUM_MAX_ITEMS))
    datum_append(items, jsonb_null(call->pool));
  bool inserts = is_last && (edit->change == INSERT_BEFORE || edit->change == INSERT_AFTER);
  if (old && !inserts) g_ptr_array_remove_index(items, (guint)index);
  index += inserts && edit->change == INSERT_AFTER && old;
  if (value) g_ptr_array_insert(items, (gint)CLAMP(index, 0, (int64_t)items->len), (void *)value);
  return result_list(call, items);
}

/* `json` is NULL where the path has left the document. Only an assignment builds what is missing.
 */
static Datum edit_at(const Edit *edit, Datum json, size_t level) {
  const RoutineCall *call = edit->call;
  if (!json && edit->change != ASSIGN) return NULL;
  Datum step = datum_item(edit->path, level);
  if (!step)
    return pgerror_raise(call->error, "22004", "path element at position %zu is null", level + 1);
  if (level > JSON_MAX_DEPTH)
    return pgerror_refuse(call->error, "JSON nested more than %d deep", JSON_MAX_DEPTH);
  if (!json)
    json = json_read_index(step->text, 0, &(int64_t){0}) ? riffle_list(call->pool, NULL, 0)
                                                         : riffle_map(call->pool, NULL, 0);
  if (json->type == RIFFLE_MAP) return edit_object(edit, json, level);
  if (json->type == RIFFLE_LIST) return edit_array(edit, json, level);
  return edit->change == ASSIGN ? pgerror_raise(call->error, "22023", "cannot replace existing key")
                                : json;
}

static Datum edit_path(const RoutineCall *call) {
  Edit edit = {call, (Change)call->routine->variant, call->args[1], optional_arg(call, 2)};
  Datum json = call->args[0];
  Datum option = optional_arg(call, 3);
  if (edit.change == REPLACE_OR_ADD && option == riffle_boolean(false)) edit.change = REPLACE;
  if (edit.change == INSERT_BEFORE && option == riffle_boolean(true)) edit.change = INSERT_AFTER;
  if (!is_container(json))
    return pgerror_raise(call->error, "22023", "cannot %s path in scalar",
                         edit.value ? "set" : "delete");
  bool only_changes = edit.change == REPLACE || edit.change == REMOVE;
  if (!edit.path->length || (only_changes && !json->length)) return json;
  return checked(call, edit_at(&edit, json, 0));
}

static Datum assign(const RoutineCall *call) {
  Edit edit = {call, ASSIGN, call->args[1], call->args[2] ? call->args[2] : jsonb_null(call->pool)};
  return checked(call, edit_at(&edit, call->args[0], 0));
}

static Datum remove_members(const RoutineCall *call) {
  Datum json = call->args[0];
  Datum unwanted = call->args[1];
  if (!is_container(json)) return pgerror_raise(call->error, "22023", "cannot delete from scalar");
  if (unwanted->type == RIFFLE_INTEGER) {
    if (json->type == RIFFLE_MAP)
      return pgerror_raise(call->error, "22023", "cannot delete from object using integer index");
    Datum step = riffle_format(call->pool, "%d", (int)unwanted->integer);
    return edit_at(&(Edit){call, REMOVE, RIFFLE_LIST_OF(call->pool, step), NULL}, json, 0);
  }
  g_autoptr(GPtrArray) keys = add_items(g_ptr_array_new(), unwanted);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_autoptr(GArray) fields = g_array_new(false, false, sizeof(riffle_field));
  for (size_t i = 0; i < json->length; i++) {
    if (json->type == RIFFLE_LIST && !g_ptr_array_find(keys, json->items[i], NULL))
      datum_append(items, json->items[i]);
    if (json->type == RIFFLE_MAP && !g_ptr_array_find(keys, json->fields[i].key, NULL))
      g_array_append_val(fields, json->fields[i]);
  }
  if (json->type == RIFFLE_LIST) return result_list(call, items);
  return riffle_map(call->pool, (const riffle_field *)fields->data, fields->len);
}

const PgRoutine JSON_EDIT_ROUTINES[] = {
    {"||", "jsonb jsonb", "jsonb", concatenate, 0, 0},
    {"-", "jsonb text", "jsonb", remove_members, 0, 0},
    {"-", "jsonb text[]", "jsonb", remove_members, 0, 0},
    {"-", "jsonb int4", "jsonb", remove_members, 0, 0},
    {"#-", "jsonb text[]", "jsonb", edit_path, 0, REMOVE},
    {"jsonb_set", "jsonb text[] jsonb", "jsonb", edit_path, 0, REPLACE_OR_ADD},
    {"jsonb_set", "jsonb text[] jsonb bool", "jsonb", edit_path, 0, REPLACE_OR_ADD},
    {"jsonb_insert", "jsonb text[] jsonb", "jsonb", edit_path, 0, INSERT_BEFORE},
    {"jsonb_insert", "jsonb text[] jsonb bool", "jsonb", edit_path, 0, INSERT_BEFORE},
    {"jsonb with item", "jsonb text[] jsonb", "jsonb", assign, ROUTINE_LAX, 0},
    {0},
};
