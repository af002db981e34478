#include "sim/stores/firestore/shape.h"

#include "rules/documents/mask.h"

static bool parse_flag(const riffle_value *options, const char *key, bool *flag, Problem *problem) {
  const riffle_value *given = riffle_find(options, key);
  *flag = riffle_as_boolean(given, false);
  return !given || given->type == RIFFLE_BOOLEAN ||
         problem_set(problem, "'%s' must be true or false", key);
}

bool shape_parse(riffle_pool *pool, const riffle_value **options, ReadShape *shape,
                 Problem *problem) {
  const riffle_value *given = *options;
  *shape = (ReadShape){.unlike = riffle_find(given, "unlike")};
  if (!riffle_is(given, RIFFLE_MAP)) return true;
  *options = riffle_with(pool, given,
                         RIFFLE_ARRAY_OF(riffle_entry, {"select", NULL}, {"aggregate", NULL},
                                         {"times", NULL}, {"read_only", NULL}, {"unlike", NULL}));
  const riffle_value *select = riffle_find(given, "select");
  const riffle_value *aggregate = riffle_find(given, "aggregate");
  if (select) shape->select = mask_parse(pool, select, problem);
  return (!select || shape->select) &&
         (!aggregate || aggregations_parse(pool, aggregate, &shape->aggregations, problem)) &&
         parse_flag(given, "times", &shape->times, problem) &&
         parse_flag(given, "read_only", &shape->read_only, problem);
}
