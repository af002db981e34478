#include "sim/stores/firestore/aggregate.h"

#include "rules/documents/path.h"
#include "sim/base/pool.h"

const char *const AGGREGATE_NAMES[] = {"count", "sum", "avg", NULL};

static bool parse_one(riffle_pool *pool, riffle_field given, QueryAggregate *aggregation,
                      Problem *problem) {
  const riffle_value *name =
      given.value->type == RIFFLE_LIST ? riffle_item(given.value, 0) : given.value;
  const riffle_value *operand = riffle_item(given.value, 1);
  if (!riffle_is(name, RIFFLE_STRING) || riffle_item(given.value, 2))
    return problem_set(problem,
                       "an aggregation must be \"count\", [\"sum\", field] or [\"avg\", field]");
  if (!g_strv_contains(AGGREGATE_NAMES, name->text))
    return problem_unknown(problem, "aggregation", name->text, AGGREGATE_NAMES);
  *aggregation = (QueryAggregate){.alias = given.key, .most = INT64_MAX};
  while (g_strcmp0(AGGREGATE_NAMES[aggregation->kind], name->text) != 0) aggregation->kind++;
  if (aggregation->kind != AGGREGATE_COUNT) {
    aggregation->field = field_path_parse(pool, operand, problem);
    return aggregation->field != NULL;
  }
  if (operand) aggregation->most = riffle_as_integer(operand, -1);
  return aggregation->most >= 0 ||
         problem_set(problem, "the limit of a count must be an integer that is not negative");
}

bool aggregations_parse(riffle_pool *pool, const riffle_value *given, Aggregations *aggregations,
                        Problem *problem) {
  if (given->type != RIFFLE_MAP || given->length == 0 || given->length > MAX_AGGREGATIONS)
    return problem_set(problem, "'aggregate' must be a map of 1 to %d names to aggregations",
                       MAX_AGGREGATIONS);
  QueryAggregate *items = ARENA_NEW(pool_arena(pool), QueryAggregate, given->length);
  for (size_t i = 0; i < given->length; i++) {
    if (!parse_one(pool, given->fields[i], &items[i], problem)) return false;
  }
  *aggregations = (Aggregations){items, given->length};
  return true;
}

/* Other values than numbers are passed over. A sum of integers is exact if it fits. */
static const riffle_value *total(riffle_pool *pool, const QueryAggregate *aggregation,
                                 const riffle_value *documents) {
  __int128_t integers = 0;
  double sum = 0;
  size_t count = 0;
  bool exact = true;
  for (size_t i = 0; i < documents->length; i++) {
    const riffle_value *value =
        field_path_find(riffle_find(documents->items[i], "data"), aggregation->field);
    if (riffle_is(value, RIFFLE_INTEGER)) {
      integers += value->integer;
      sum = exact ? (double)integers : sum + (double)value->integer;
      count++;
    } else if (riffle_is(value, RIFFLE_FLOAT)) {
      sum += value->number;
      count++;
      exact = false;
    }
  }
  if (aggregation->kind == AGGREGATE_AVERAGE)
    return count > 0 ? riffle_float(pool, sum / (double)count) : riffle_null();
  if (exact && integers >= INT64_MIN && integers <= INT64_MAX)
    return riffle_integer(pool, (int64_t)integers);
  return riffle_float(pool, sum);
}

const riffle_value *aggregations_apply(riffle_pool *pool, Aggregations aggregations,
                                       const riffle_value *documents) {
  g_assert(aggregations.count <= MAX_AGGREGATIONS);
  riffle_field fields[MAX_AGGREGATIONS];
  for (size_t i = 0; i < aggregations.count; i++) {
    const QueryAggregate *aggregation = &aggregations.items[i];
    const int64_t count = MIN((int64_t)documents->length, aggregation->most);
    fields[i] =
        (riffle_field){aggregation->alias, aggregation->field ? total(pool, aggregation, documents)
                                                              : riffle_integer(pool, count)};
  }
  return riffle_map(pool, fields, aggregations.count);
}
