/* What rules see of an operation: its path, `request` and `resource`. */
#ifndef RULES_EVAL_VIEW_H
#define RULES_EVAL_VIEW_H

#include "rules/eval/evaluate.h"

/* Each fills in an operation that has its lookups and its method. */
void view_document(Operation *operation, const Target *target);

/*
 * A query is judged by its filters, not by its results. It has one alternative for each way to pick
 * an element from its `in` and `array-contains-any` filters, and each must be allowed.
 *
 * `resource.data` holds just the filtered fields. One that has only `==`, with one value, has that
 * value; any other is a constraint. A filter on a field hides those on fields inside it. A query
 * that fixes `__name__` is judged on that stored document instead.
 */
size_t view_query_alternatives(const Query *query);
void view_query(Operation *operation, const Query *query, size_t alternative);

/* For the two above: a map under construction, and the entries that every `request` has. */
enum { VIEW_MAX_ENTRIES = 11 };

typedef struct MapBuilder {
  Arena *arena;
  RuleEntry entries[VIEW_MAX_ENTRIES];
  size_t count;
} MapBuilder;

void view_put(MapBuilder *map, const char *key, const RuleValue *value);
const RuleValue *view_finish(const MapBuilder *map);
void view_start_request(MapBuilder *map, const Operation *operation, const RuleValue *path);

/* The values as a list, in order and without repeats. */
const RuleValue *view_sorted_list(Arena *arena, const GPtrArray *items);

/* A parsed field path with dots between its names, and no backquotes. */
const RuleValue *view_field_path(Arena *arena, const riffle_value *const *names, size_t count);

#endif
