#include "rules/eval/view.h"

#include "rules/documents/path.h"
#include "rules/eval/constraint.h"
#include "rules/eval/match.h"
#include "sim/base/value_order.h"

#include <string.h>

static bool branches(const Filter *filter) {
  return filter->op == FILTER_IN || filter->op == FILTER_ARRAY_CONTAINS_ANY;
}

size_t view_query_alternatives(const Query *query) {
  size_t count = 0;
  for (size_t i = 0; i < query_branch_count(query); i++)
    count += conjunction_alternatives(query_branch(query, i));
  return count;
}

static int compare_fields(const void *a, const void *b) {
  return value_order(((const Filter *)a)->field, ((const Filter *)b)->field);
}

/* The filter for one element of a list. The emulator takes a null there as it does `>= null`. */
static Filter element_filter(const Filter *filter, size_t index) {
  const riffle_value *value = filter->value->items[index];
  FilterOp op = filter->op == FILTER_IN ? FILTER_EQUAL : FILTER_NOT_EQUAL;
  if (value->type == RIFFLE_NULL) op = FILTER_GREATER_EQUAL;
  if (filter->op == FILTER_ARRAY_CONTAINS_ANY) op = FILTER_ARRAY_CONTAINS;
  return (Filter){filter->field, op, value};
}

/* The filters of one alternative, each with a single value, in order of their fields. */
static GArray *simple_filters_new(const Query *query, size_t alternative) {
  GArray *filters = g_array_sized_new(FALSE, FALSE, sizeof(Filter), 1);
  Conjunction branch = query_branch(query, 0);
  for (size_t next = 1; alternative >= conjunction_alternatives(branch); next++) {
    alternative -= conjunction_alternatives(branch);
    branch = query_branch(query, next);
  }
  for (size_t i = 0; i < branch.count; i++) {
    const Filter *filter = &branch.filters[i];
    size_t length = filter->value->length;
    for (size_t j = 0; j < (filter->op == FILTER_NOT_IN ? length : 1); j++) {
      Filter simple = *filter;
      if (filter->op >= FILTER_IN)
        simple = element_filter(filter, branches(filter) ? alternative % length : j);
      g_array_append_val(filters, simple);
    }
    if (branches(filter)) alternative /= length;
  }
  g_array_sort(filters, compare_fields);
  return filters;
}

/* The filters at the start of the array that are on the field of the first. */
static size_t count_on_field(const Filter *filters, size_t count) {
  size_t same = 0;
  while (same < count && filters[same].field == filters->field) same++;
  return same;
}

/* The one value that filters on a field give it, or NULL. */
static const riffle_value *pinned_value(const Filter *filters, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (filters[i].op != FILTER_EQUAL || filters[i].value != filters->value) return NULL;
  }
  return filters->value;
}

static const RuleValue *view_field(Arena *arena, const Filter *filters, size_t count) {
  if (pinned_value(filters, count)) return rule_from_stored(arena, filters->value);
  QueryConstraint *facts = ARENA_NEW(arena, QueryConstraint, count);
  for (size_t i = 0; i < count; i++) {
    facts[i] = (QueryConstraint){filters[i].op, rule_from_stored(arena, filters[i].value),
                                 i + 1 < count ? &facts[i + 1] : NULL};
  }
  return rule_constraint(arena, facts);
}

/* The map that sorted filters describe, whose fields share their first `depth` names. */
static const RuleValue *view_fields(Arena *arena, const Filter *filters, size_t count,
                                    size_t depth) {
  RuleEntry *entries = ARENA_NEW(arena, RuleEntry, count);
  size_t entry_count = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    const Filter *group = &filters[first];
    const riffle_value *name = group->field->items[depth];
    while (end < count && filters[end].field->items[depth] == name) end++;
    if (field_path_is_name(group->field)) continue;
    entries[entry_count++] =
        (RuleEntry){rule_from_stored(arena, name),
                    group->field->length == depth + 1
                        ? view_field(arena, group, count_on_field(group, end - first))
                        : view_fields(arena, group, end - first, depth + 1)};
  }
  return rule_map(arena, entries, entry_count);
}

static const RuleValue *view_options(Arena *arena, const Query *query,
                                     const RuleValue *collection) {
  RuleEntry *orderings = ARENA_NEW(arena, RuleEntry, query->ordering_count);
  for (size_t i = 0; i < query->ordering_count; i++) {
    const Ordering *ordering = &query->orderings[i];
    orderings[i].key = view_field_path(arena, ordering->field->items, ordering->field->length);
    orderings[i].value = rule_string(arena, ordering->descending ? "DESC" : "ASC");
  }
  size_t last = collection->length - 1;
  MapBuilder options = {.arena = arena};
  view_put(&options, "allDescendants", rule_bool(query->group));
  view_put(&options, "distinct", rule_bool(false));
  view_put(&options, "groupBy", rule_map(arena, NULL, 0));
  view_put(&options, "kind", collection->items[last]);
  view_put(&options, "limit",
           query->limit == QUERY_NO_LIMIT ? rule_null() : rule_int(arena, query->limit));
  view_put(&options, "offset", rule_int(arena, query->offset));
  view_put(&options, "orderBy", rule_map(arena, orderings, query->ordering_count));
  if (!query->group)
    view_put(&options, "parent",
             last == RULE_DOCUMENTS_ROOT_SEGMENTS
                 ? rule_null()
                 : rule_items(arena, RULE_PATH, collection->items, last));
  view_put(&options, "selectOnlyKeys", rule_bool(false));
  return view_finish(&options);
}

static const RuleValue *view_selection(Arena *arena, const riffle_value *selection) {
  if (!selection) return rule_null();
  g_autoptr(GPtrArray) fields = g_ptr_array_new();
  for (size_t i = 0; i < selection->length; i++) {
    const riffle_value *field = selection->items[i];
    if (!field_path_is_name(field))
      g_ptr_array_add(fields, (void *)view_field_path(arena, field->items, field->length));
  }
  return view_sorted_list(arena, fields);
}

static const RuleValue *open_path(Arena *arena, const RuleValue *collection, bool group) {
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  for (size_t i = 0; i < collection->length; i++) {
    if (group && i + 1 == collection->length)
      g_ptr_array_add(segments, (void *)rule_text(arena, RULE_PLACEHOLDER, MATCH_ANY_DEPTH,
                                                  strlen(MATCH_ANY_DEPTH)));
    g_ptr_array_add(segments, (void *)collection->items[i]);
  }
  g_ptr_array_add(segments, (void *)rule_text(arena, RULE_PLACEHOLDER, "id", strlen("id")));
  return rule_items_of(arena, RULE_PATH, segments);
}

void view_query(Operation *operation, const Query *query, size_t alternative) {
  Arena *arena = operation->lookups->arena;
  g_autoptr(GArray) simple = simple_filters_new(query, alternative);
  const Filter *filters = (const Filter *)simple->data;
  size_t first = 0;
  while (first < simple->len && !field_path_is_name(filters[first].field)) first++;
  size_t on_name = count_on_field(filters + first, simple->len - first);
  const riffle_value *name = on_name ? pinned_value(filters + first, on_name) : NULL;
  const RuleValue *collection = lookup_full_path(operation->lookups, query->collection->text);
  MapBuilder request = {0};
  if (name) {
    operation->stored = riffle_string(operation->lookups->request->pool, name->text);
    operation->path = lookup_full_path(operation->lookups, name->text);
    view_start_request(&request, operation, operation->path);
  } else {
    MapBuilder resource = {.arena = arena};
    view_put(&resource, "data", view_fields(arena, filters, simple->len, 0));
    if (on_name) view_put(&resource, "__name__", view_field(arena, filters + first, on_name));
    operation->resource = view_finish(&resource);
    operation->path = open_path(arena, collection, query->group);
    view_start_request(&request, operation, query->group ? NULL : collection);
  }
  view_put(&request, "inTransaction", rule_bool(false));
  view_put(&request, "fields", view_selection(arena, query->selection));
  view_put(&request, "query", view_options(arena, query, collection));
  operation->request = view_finish(&request);
}
