#include "rules/documents/mask.h"

#include "rules/documents/path.h"
#include "sim/base/value_order.h"

const riffle_value *mask_parse(riffle_pool *pool, const riffle_value *texts, Problem *problem) {
  /* An empty Lua table arrives as a map. */
  if (texts->type != RIFFLE_LIST && (texts->type != RIFFLE_MAP || texts->length > 0)) {
    problem_set(problem, "a mask must be a list of field paths");
    return NULL;
  }
  g_autofree const riffle_value **paths = g_new(const riffle_value *, texts->length + 1);
  for (size_t i = 0; i < texts->length; i++) {
    paths[i] = field_path_parse(pool, texts->items[i], problem);
    if (!paths[i]) return NULL;
  }
  value_sort(paths, texts->length);
  size_t count = 0;
  for (size_t i = 0; i < texts->length; i++) {
    if (count == 0 || !field_path_starts_with(paths[i], paths[count - 1]))
      paths[count++] = paths[i];
  }
  return riffle_list(pool, paths, count);
}

/* What some paths, which share their first `depth` names, keep of the value there; or NULL. */
static const riffle_value *kept(riffle_pool *pool, const riffle_value *const *paths, size_t count,
                                size_t depth, const riffle_value *value) {
  if (count == 1 && paths[0]->length == depth) return value;
  if (!riffle_is(value, RIFFLE_MAP)) return NULL;
  g_autofree riffle_field *fields = g_new(riffle_field, count);
  size_t found = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    const riffle_value *name = paths[first]->items[depth];
    while (end < count && paths[end]->items[depth] == name) end++;
    const riffle_value *member = value_find(value, name->text, name->length);
    member = kept(pool, paths + first, end - first, depth + 1, member);
    if (member) fields[found++] = (riffle_field){name, member};
  }
  return found > 0 ? riffle_map(pool, fields, found) : NULL;
}

const riffle_value *mask_apply(riffle_pool *pool, const riffle_value *mask,
                               const riffle_value *fields) {
  const riffle_value *part = kept(pool, mask->items, mask->length, 0, fields);
  return part ? part : riffle_map(pool, NULL, 0);
}

const riffle_value *mask_to_update(riffle_pool *pool, const riffle_value *mask,
                                   const riffle_value *fields) {
  g_autofree riffle_field *changes = g_new(riffle_field, mask->length);
  for (size_t i = 0; i < mask->length; i++) {
    const riffle_value *path = mask->items[i];
    const riffle_value *value = field_path_find(fields, path);
    changes[i] = (riffle_field){field_path_format(pool, path->items, path->length),
                                value ? value : riffle_transform(pool, RIFFLE_DELETE_FIELD, NULL)};
  }
  return riffle_map(pool, changes, mask->length);
}
