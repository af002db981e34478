#include "sim/stores/firestore/selection.h"

#include "rules/documents/path.h"
#include "sim/base/value_order.h"

#include <math.h>
#include <string.h>

/* Indexes hold only this much of a string. */
enum { INDEXED_BYTES = 1500 };

static bool is_inequality(FilterOp op) {
  return (op >= FILTER_NOT_EQUAL && op <= FILTER_GREATER_EQUAL) || op == FILTER_NOT_IN;
}

static bool orders_by(const Ordering *orderings, size_t count, const riffle_value *field) {
  for (size_t i = 0; i < count; i++) {
    if (orderings[i].field == field) return true;
  }
  return false;
}

Selection selection_of(riffle_pool *pool, Arena *arena, const Query *query,
                       Aggregations aggregations) {
  const riffle_value **implied =
      ARENA_NEW(arena, const riffle_value *, query->filter_count + aggregations.count + 1);
  size_t implied_count = 0;
  for (size_t i = 0; i < query->filter_count; i++) {
    const Filter *filter = &query->filters[i];
    if (is_inequality(filter->op) && !field_path_is_name(filter->field))
      implied[implied_count++] = filter->field;
  }
  value_sort(implied, implied_count);
  const size_t inequalities = implied_count;
  for (size_t i = 0; i < aggregations.count; i++) {
    if (aggregations.items[i].field) implied[implied_count++] = aggregations.items[i].field;
  }
  value_sort(implied + inequalities, implied_count - inequalities);
  implied[implied_count++] = RIFFLE_LIST_OF(pool, riffle_string(pool, "__name__"));

  size_t count = query->ordering_count;
  Ordering *orderings = ARENA_NEW(arena, Ordering, count + implied_count);
  for (size_t i = 0; i < count; i++) orderings[i] = query->orderings[i];
  bool descending = count > 0 && orderings[count - 1].descending;
  for (size_t i = 0; i < implied_count; i++) {
    if (!orders_by(orderings, count, implied[i]))
      orderings[count++] = (Ordering){implied[i], descending};
  }
  return (Selection){*query, orderings, count};
}

bool selection_check(const Selection *selection, Problem *problem) {
  for (size_t i = 1; i < selection->ordering_count; i++) {
    if (orders_by(selection->orderings, i, selection->orderings[i].field))
      return problem_set(problem, "a query cannot order by one field twice");
    if (field_path_is_name(selection->orderings[i - 1].field))
      return problem_set(problem, "'__name__' must come last in a query's order, which includes "
                                  "the fields of its inequalities");
  }
  return true;
}

/* The length of a path without its last segment, but with the slash before that. */
static size_t parent_length(const char *path, size_t length) {
  const char *slash = memrchr(path, '/', length);
  return slash ? (size_t)(slash - path) + 1 : 0;
}

bool selection_looks_in(const Selection *selection, const char *path, size_t length) {
  const riffle_value *wanted = selection->query.collection;
  if (!selection->query.group)
    return length == wanted->length && memcmp(path, wanted->text, length) == 0;
  size_t root = parent_length(wanted->text, wanted->length);
  size_t parent = parent_length(path, length);
  return parent >= root && length - parent == wanted->length - root &&
         memcmp(path, wanted->text, root) == 0 &&
         memcmp(path + parent, wanted->text + root, length - parent) == 0;
}

/* `name` is room for the document's own reference, which is no value of the pool. */
static const riffle_value *field_of(Document document, const riffle_value *field,
                                    riffle_value *name) {
  if (!field_path_is_name(field)) return field_path_find(document.fields, field);
  *name = *document.path;
  name->type = RIFFLE_REFERENCE;
  return name;
}

static int compare_indexed(const riffle_value *a, const riffle_value *b) {
  bool texts = a->type == b->type && (a->type == RIFFLE_STRING || a->type == RIFFLE_BYTES);
  if (texts && MIN(a->length, b->length) >= INDEXED_BYTES)
    return memcmp(a->text, b->text, INDEXED_BYTES);
  return value_compare(a, b);
}

static bool is_nan(const riffle_value *value) {
  return value->type == RIFFLE_FLOAT && isnan(value->number);
}

/* Only `==` finds null and NaN, for which the SDKs send operators of their own. */
static bool holds(const riffle_value *list, const riffle_value *value) {
  if (value->type == RIFFLE_NULL || is_nan(value)) return false;
  for (size_t i = 0; riffle_item(list, i); i++) {
    if (compare_indexed(list->items[i], value) == 0) return true;
  }
  return false;
}

static bool holds_null(const riffle_value *list) {
  for (size_t i = 0; i < list->length; i++) {
    if (list->items[i]->type == RIFFLE_NULL) return true;
  }
  return false;
}

static bool holds_any(const riffle_value *list, const riffle_value *values) {
  for (size_t i = 0; i < values->length; i++) {
    if (holds(list, values->items[i])) return true;
  }
  return false;
}

static bool is_number(const riffle_value *value) {
  return value->type == RIFFLE_INTEGER || (value->type == RIFFLE_FLOAT && !is_nan(value));
}

/* A range holds values of its bound's type alone, and neither null nor NaN. */
static bool comparable(const riffle_value *a, const riffle_value *b) {
  if (is_number(a) && is_number(b)) return true;
  return a->type == b->type && a->type != RIFFLE_NULL && a->type != RIFFLE_FLOAT;
}

static bool passes(const Filter *filter, const riffle_value *value) {
  const riffle_value *operand = filter->value;
  switch (filter->op) {
  case FILTER_EQUAL: return compare_indexed(value, operand) == 0;
  case FILTER_NOT_EQUAL: return value->type != RIFFLE_NULL && compare_indexed(value, operand) != 0;
  case FILTER_LESS: return comparable(value, operand) && compare_indexed(value, operand) < 0;
  case FILTER_LESS_EQUAL: return comparable(value, operand) && compare_indexed(value, operand) <= 0;
  case FILTER_GREATER: return comparable(value, operand) && compare_indexed(value, operand) > 0;
  case FILTER_GREATER_EQUAL:
    return comparable(value, operand) && compare_indexed(value, operand) >= 0;
  case FILTER_ARRAY_CONTAINS: return holds(value, operand);
  case FILTER_IN: return holds(operand, value);
  case FILTER_NOT_IN:
    return value->type != RIFFLE_NULL && !holds_null(operand) && !holds(operand, value);
  default: return holds_any(value, operand);
  }
}

static bool passes_all(Conjunction branch, Document document) {
  riffle_value name;
  for (size_t i = 0; i < branch.count; i++) {
    const riffle_value *value = field_of(document, branch.filters[i].field, &name);
    if (!value || !passes(&branch.filters[i], value)) return false;
  }
  return true;
}

/* Whether the document lies on the inner side of a cursor: after it if `side` is 1, else before. */
static bool lies_within(const Selection *selection, Document document, Cursor cursor, int side) {
  if (!cursor.values) return true;
  riffle_value name;
  for (size_t i = 0; i < cursor.values->length; i++) {
    const Ordering *ordering = &selection->orderings[i];
    int order =
        compare_indexed(field_of(document, ordering->field, &name), cursor.values->items[i]);
    if (order) return (order > 0) == (ordering->descending ? side < 0 : side > 0);
  }
  return cursor.inclusive;
}

bool selection_matches(const Selection *selection, Document document) {
  const char *path = document.path->text;
  if (!document.fields ||
      !selection_looks_in(selection, path, parent_length(path, document.path->length) - 1))
    return false;
  const Query *query = &selection->query;
  size_t branch = 0;
  while (!passes_all(query_branch(query, branch), document)) {
    if (++branch == query_branch_count(query)) return false;
  }
  riffle_value name;
  for (size_t i = 0; i < selection->ordering_count; i++) {
    if (!field_of(document, selection->orderings[i].field, &name)) return false;
  }
  return lies_within(selection, document, query->start, 1) &&
         lies_within(selection, document, query->end, -1);
}

int selection_compare(const Selection *selection, Document a, Document b) {
  riffle_value names[2];
  for (size_t i = 0; i < selection->ordering_count; i++) {
    const Ordering *ordering = &selection->orderings[i];
    int order = compare_indexed(field_of(a, ordering->field, &names[0]),
                                field_of(b, ordering->field, &names[1]));
    if (order) return ordering->descending ? -order : order;
  }
  return 0;
}

int selection_order(const void *a, const void *b, void *selection) {
  return selection_compare(selection, *(const Document *)a, *(const Document *)b);
}

Window selection_window(const Selection *selection, size_t count) {
  const Query *query = &selection->query;
  size_t first = MIN(count, (size_t)query->offset);
  count -= first;
  return (Window){first, query->limit == QUERY_NO_LIMIT ? count : MIN(count, (size_t)query->limit)};
}

const riffle_value *selection_answer(riffle_pool *pool, const Selection *selection,
                                     Document *matches, size_t count) {
  g_qsort_with_data(matches, (int)count, sizeof *matches, selection_order, (void *)selection);
  const Window window = selection_window(selection, count);
  g_autofree const riffle_value **entries = g_new(const riffle_value *, window.count);
  for (size_t i = 0; i < window.count; i++)
    entries[i] = document_entry(pool, matches[window.first + i]);
  return riffle_list(pool, entries, window.count);
}

const riffle_value *document_entry(riffle_pool *pool, Document document) {
  return RIFFLE_MAP_OF(pool, {"data", document.fields}, {"id", path_last(pool, document.path)},
                       {"path", document.path});
}

const riffle_value *path_parent(riffle_pool *pool, const riffle_value *path) {
  return riffle_text(pool, RIFFLE_STRING, path->text, parent_length(path->text, path->length) - 1);
}

const riffle_value *path_last(riffle_pool *pool, const riffle_value *path) {
  size_t parent = parent_length(path->text, path->length);
  return riffle_text(pool, RIFFLE_STRING, path->text + parent, path->length - parent);
}
