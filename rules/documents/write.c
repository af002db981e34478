#include "rules/documents/write.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"
#include "sim/base/value_order.h"

#include <math.h>
#include <string.h>

const riffle_value *write_precondition(const Write *write) {
  if (write->precondition)
    return write->precondition->type == RIFFLE_NULL ? NULL : write->precondition;
  if (write->kind != RIFFLE_CREATE && write->kind != RIFFLE_UPDATE) return NULL;
  return riffle_boolean(write->kind == RIFFLE_UPDATE);
}

/* Checks a value that may be a transform, or a map with transforms in it. */
static bool check_field(const riffle_value *value, size_t depth, bool may_delete,
                        Problem *problem) {
  switch (value->type) {
  case RIFFLE_SERVER_TIMESTAMP: return true;
  case RIFFLE_DELETE_FIELD:
    return may_delete || problem_set(problem, "a field can be deleted only in a set with merge, "
                                              "or at the top level of an update");
  case RIFFLE_INCREMENT:
  case RIFFLE_MAXIMUM:
  case RIFFLE_MINIMUM:
    return value->operand->type == RIFFLE_INTEGER || value->operand->type == RIFFLE_FLOAT ||
           problem_set(problem, "an increment, a maximum or a minimum needs a number");
  case RIFFLE_ARRAY_UNION:
  case RIFFLE_ARRAY_REMOVE:
    if (value->operand->type != RIFFLE_LIST)
      return problem_set(problem, "an array union or removal needs a list");
    return document_check_value(value->operand, depth, problem);
  default: break;
  }
  if (value->type != RIFFLE_MAP || depth > DOCUMENT_MAX_DEPTH || document_vector_components(value))
    return document_check_value(value, depth, problem);
  for (size_t i = 0; i < value->length; i++) {
    if (!document_check_field_name(value->fields[i].key, problem) ||
        !check_field(value->fields[i].value, depth + 1, may_delete, problem))
      return false;
  }
  return true;
}

/* One key of an update. */
typedef struct Change {
  const riffle_value *key, *path, *value;
} Change;

static int compare_changes(const void *a, const void *b) {
  return value_order(((const Change *)a)->path, ((const Change *)b)->path);
}

/* The changes in order of their paths, which puts each path just before those it contains. */
static GArray *parse_changes(riffle_pool *pool, const riffle_value *data, Problem *problem) {
  g_autoptr(GArray) changes = g_array_sized_new(FALSE, FALSE, sizeof(Change), 1);
  for (size_t i = 0; i < data->length; i++) {
    const riffle_field *field = &data->fields[i];
    Change change = {field->key, field_path_parse(pool, field->key, problem), field->value};
    if (!change.path) return NULL;
    g_array_append_val(changes, change);
  }
  g_array_sort(changes, compare_changes);
  return g_steal_pointer(&changes);
}

static bool check_update(riffle_pool *pool, const riffle_value *data, Problem *problem) {
  g_autoptr(GArray) changes = parse_changes(pool, data, problem);
  if (!changes) return false;
  for (size_t i = 0; i < changes->len; i++) {
    const Change *change = &g_array_index(changes, Change, i);
    if (i > 0 && field_path_starts_with(change->path, change[-1].path))
      return problem_set(problem, "an update cannot name both '%s' and '%s'", change[-1].key->text,
                         change->key->text);
    if (change->path->length > DOCUMENT_MAX_DEPTH + 1)
      return document_check_value(change->value, change->path->length, problem);
    for (size_t j = 0; j < change->path->length; j++) {
      if (!document_check_field_name(change->path->items[j], problem)) return false;
    }
    bool deletes = change->value->type == RIFFLE_DELETE_FIELD;
    if (!check_field(change->value, change->path->length, deletes, problem)) return false;
  }
  return true;
}

bool write_check(riffle_pool *pool, const Write *write, Problem *problem) {
  if (!document_path_check(write->path, problem)) return false;
  if (write->kind == RIFFLE_VERIFY)
    return write_precondition(write) || problem_set(problem, "a verify needs a precondition");
  if (write->kind == RIFFLE_DELETE) return true;
  if (!riffle_is(write->data, RIFFLE_MAP))
    return problem_set(problem, "a document's data must be a map");
  if (write->kind == RIFFLE_UPDATE) return check_update(pool, write->data, problem);
  return check_field(write->data, 0, write->kind == RIFFLE_MERGE, problem);
}

typedef struct Applier {
  riffle_pool *pool;
  riffle_time time;
} Applier;

static double as_double(const riffle_value *number) {
  return number->type == RIFFLE_FLOAT ? number->number : (double)number->integer;
}

static const riffle_value *incremented(riffle_pool *pool, const riffle_value *old,
                                       const riffle_value *step) {
  if (!riffle_is(old, RIFFLE_INTEGER) && !riffle_is(old, RIFFLE_FLOAT)) return step;
  if (old->type == RIFFLE_FLOAT || step->type == RIFFLE_FLOAT)
    return riffle_float(pool, as_double(old) + as_double(step));
  int64_t sum = 0;
  if (__builtin_add_overflow(old->integer, step->integer, &sum))
    sum = step->integer > 0 ? INT64_MAX : INT64_MIN;
  return riffle_integer(pool, sum);
}

/* Of two equal numbers, such as 1 and 1.0, the stored one stays. NaN beats any number. */
static const riffle_value *bounded(const riffle_value *old, const riffle_value *transform) {
  const riffle_value *bound = transform->operand;
  if (!riffle_is(old, RIFFLE_INTEGER) && !riffle_is(old, RIFFLE_FLOAT)) return bound;
  if (isnan(as_double(old))) return old;
  if (isnan(as_double(bound))) return bound;
  int order = value_compare(bound, old);
  return (transform->type == RIFFLE_MAXIMUM ? order > 0 : order < 0) ? bound : old;
}

static int compare_items(const void *a, const void *b) {
  return value_compare(a, b);
}

static const riffle_value *array_transformed(riffle_pool *pool, const riffle_value *old,
                                             const riffle_value *transform) {
  const riffle_value *operand = transform->operand;
  bool adds = transform->type == RIFFLE_ARRAY_UNION;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_autoptr(GTree) excluded = g_tree_new(compare_items);
  for (size_t i = 0; !adds && i < operand->length; i++)
    g_tree_insert(excluded, (void *)operand->items[i], excluded);
  for (size_t i = 0; riffle_item(old, i); i++) {
    if (adds) g_tree_insert(excluded, (void *)old->items[i], excluded);
    if (adds || !g_tree_lookup(excluded, old->items[i]))
      g_ptr_array_add(items, (void *)old->items[i]);
  }
  for (size_t i = 0; adds && i < operand->length; i++) {
    if (g_tree_lookup(excluded, operand->items[i])) continue;
    g_tree_insert(excluded, (void *)operand->items[i], excluded);
    g_ptr_array_add(items, (void *)operand->items[i]);
  }
  return riffle_list(pool, (const riffle_value *const *)items->pdata, items->len);
}

static const riffle_value *member(const riffle_value *map, const riffle_value *key) {
  return value_find(map, key->text, key->length);
}

/* `old` with these fields set or removed. Removals alone do not turn `old` into a map. */
static const riffle_value *overlaid(riffle_pool *pool, const riffle_value *old, GArray *fields) {
  bool changes = false;
  for (size_t i = 0; i < fields->len; i++) {
    const riffle_field *field = &g_array_index(fields, riffle_field, i);
    changes = changes || field->value != member(old, field->key);
  }
  if (!changes) return old;
  if (riffle_is(old, RIFFLE_MAP)) g_array_prepend_vals(fields, old->fields, (guint)old->length);
  return riffle_map(pool, (const riffle_field *)fields->data, fields->len);
}

/* What writing `value` over `old` leaves. Maps merge, so pass no `old` to replace one. */
static const riffle_value *merged(const Applier *applier, const riffle_value *old,
                                  const riffle_value *value) {
  switch (value->type) {
  case RIFFLE_SERVER_TIMESTAMP: return riffle_timestamp(applier->pool, applier->time);
  case RIFFLE_DELETE_FIELD: return NULL;
  case RIFFLE_INCREMENT: return incremented(applier->pool, old, value->operand);
  case RIFFLE_MAXIMUM:
  case RIFFLE_MINIMUM: return bounded(old, value);
  case RIFFLE_ARRAY_UNION:
  case RIFFLE_ARRAY_REMOVE: return array_transformed(applier->pool, old, value);
  default: break;
  }
  if (value->type != RIFFLE_MAP || value->length == 0 || document_vector_components(value))
    return value;
  g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(riffle_field));
  for (size_t i = 0; i < value->length; i++) {
    riffle_field field = value->fields[i];
    field.value = merged(applier, member(old, field.key), field.value);
    g_array_append_val(fields, field);
  }
  return overlaid(applier->pool, old, fields);
}

/* Applies sorted changes, whose paths share their first `depth` names, to the value there. */
static const riffle_value *updated(const Applier *applier, const riffle_value *old,
                                   const Change *changes, size_t count, size_t depth) {
  if (count == 1 && changes->path->length == depth)
    return merged(applier, changes->value->type == RIFFLE_MAP ? NULL : old, changes->value);
  g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(riffle_field));
  for (size_t first = 0, end = 0; first < count; first = end) {
    riffle_field field = {.key = changes[first].path->items[depth]};
    while (end < count && changes[end].path->items[depth] == field.key) end++;
    field.value = updated(applier, member(old, field.key), changes + first, end - first, depth + 1);
    g_array_append_val(fields, field);
  }
  return overlaid(applier->pool, old, fields);
}

const riffle_value *write_apply(riffle_pool *pool, const Write *write, const riffle_value *before,
                                riffle_time time) {
  if (write->kind == RIFFLE_DELETE) return NULL;
  const Applier applier = {pool, time};
  if (!before || write->kind == RIFFLE_CREATE || write->kind == RIFFLE_SET)
    before = riffle_map(pool, NULL, 0);
  if (write->data->length == 0) return before;
  if (write->kind != RIFFLE_UPDATE) return merged(&applier, before, write->data);
  g_auto(Problem) ruled_out = {0};
  g_autoptr(GArray) changes = parse_changes(pool, write->data, &ruled_out);
  return updated(&applier, before, (const Change *)changes->data, changes->len, 0);
}
