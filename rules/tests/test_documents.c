#include "rules/documents/document.h"
#include "rules/documents/path.h"
#include "rules/tests/support_rules.h"
#include "sim/base/pool.h"

#include <string.h>

static const riffle_value *value_of(riffle_pool *pool, const char *text) {
  g_autoptr(json_t) json = json_loads(json_of(text), JSON_DECODE_ANY, NULL);
  assert_non_null(json);
  g_auto(Problem) problem = {0};
  return value_from_json(pool, json, &problem);
}

static void writes_leave_the_right_fields(void **state) {
  static const struct {
    riffle_write_kind kind;
    const char *before, *data, *after;
  } ROWS[] = {
      {RIFFLE_SET, "{'a': 1, 'b': 2}", "{'a': {'$increment': 5}}", "{'a': 5}"},
      {RIFFLE_SET, "{'a': 1}", "{}", "{}"},
      {RIFFLE_CREATE, "{}", "{'a.b': {'$serverTimestamp': true}}",
       "{'a.b': {'$timestamp': '1970-01-01T00:00:01Z'}}"},
      {RIFFLE_MERGE, "{'m': {'a': 1}}", "{'m': {'b': 2}}", "{'m': {'a': 1, 'b': 2}}"},
      {RIFFLE_MERGE, "{'m': {'a': 1}}", "{'m': {}}", "{'m': {}}"},
      {RIFFLE_MERGE, "{'m': 7}", "{'m': {'a': {'$delete': true}}}", "{'m': 7}"},
      {RIFFLE_UPDATE, "{'m': {'a': 1}}", "{'m': {'b': 2}}", "{'m': {'b': 2}}"},
      {RIFFLE_UPDATE, "{'m': {'a': 1}}", "{'m': {'a': {'$increment': 2}}}", "{'m': {'a': 2}}"},
      {RIFFLE_UPDATE, "{'m': {'a': 1}}", "{'m.a': {'$delete': true}, 'm.b.c': 2}",
       "{'m': {'b': {'c': 2}}}"},
      {RIFFLE_UPDATE, "{}", "{'a.`b.c`': 1, '`d\\\\``': 2}", "{'a': {'b.c': 1}, 'd`': 2}"},
      {RIFFLE_UPDATE, "{'n': 9223372036854775807}", "{'n': {'$increment': 1}}",
       "{'n': 9223372036854775807}"},
      {RIFFLE_UPDATE, "{'n': -2}", "{'n': {'$increment': -9223372036854775807}}",
       "{'n': -9223372036854775808}"},
      {RIFFLE_UPDATE, "{'n': 1}", "{'n': {'$increment': 1.0}}", "{'n': 2.0}"},
      {RIFFLE_UPDATE, "{'l': [1, 1]}", "{'l': {'$arrayUnion': [1.0, 2, 2]}}", "{'l': [1, 1, 2]}"},
      {RIFFLE_UPDATE, "{'l': [1, 2, 1]}", "{'l': {'$arrayRemove': [1.0]}}", "{'l': [2]}"},
      {RIFFLE_UPDATE, "{'l': 7}", "{'l': {'$arrayRemove': [7]}}", "{'l': []}"}};
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    g_auto(Problem) problem = {0};
    Write write = {ROWS[i].kind, riffle_string(pool, "a/b"), value_of(pool, ROWS[i].data)};
    assert_true(write_check(pool, &write, &problem));
    if (write_apply(pool, &write, value_of(pool, ROWS[i].before), RIFFLE_SECOND) !=
        value_of(pool, ROWS[i].after))
      fail_msg("%s does not leave %s", ROWS[i].data, ROWS[i].after);
  }
}

static const char *fault_of(riffle_pool *pool, riffle_write_kind kind, const char *path,
                            const riffle_value *data) {
  g_auto(Problem) problem = {0};
  bool valid = write_check(pool, &(Write){kind, riffle_string(pool, path), data}, &problem);
  return text_of("%s", valid ? "valid" : problem.message);
}

static void invalid_writes_name_their_fault(void **state) {
  static const struct {
    riffle_write_kind kind;
    const char *path, *data, *fault;
  } ROWS[] = {
      {RIFFLE_SET, "a", "{}", "names a collection"},
      {RIFFLE_SET, "/a/b", "{}", "empty segment"},
      {RIFFLE_SET, "a/..", "{}", "'..'"},
      {RIFFLE_SET, "a/__b__", "{}", "reserved"},
      {RIFFLE_SET, "a/\xff", "{}", "UTF-8"},
      {RIFFLE_SET, "a/b", "[]", "must be a map"},
      {RIFFLE_SET, "a/b", "{'': 1}", "cannot be empty"},
      {RIFFLE_SET, "a/b", "{'l': [{'__a__': 1}]}", "reserved"},
      {RIFFLE_SET, "a/b", "{'l': [[]]}", "array directly"},
      {RIFFLE_SET, "a/b", "{'l': [{'$increment': 1}]}", "outside any array"},
      {RIFFLE_SET, "a/b", "{'r': {'$ref': 'a'}}", "names a collection"},
      {RIFFLE_SET, "a/b", "{'g': {'$latlng': [91, 0]}}", "latitude"},
      {RIFFLE_SET, "a/b", "{'a': {'$delete': true}}", "can be deleted only"},
      {RIFFLE_UPDATE, "a/b", "{'m': {'a': {'$delete': true}}}", "can be deleted only"},
      {RIFFLE_UPDATE, "a/b", "{'m': 1, 'm-': 1, 'm.a': 1}", "both 'm' and 'm.a'"},
      {RIFFLE_UPDATE, "a/b", "{'a..b': 1}", "not a field path"},
      {RIFFLE_UPDATE, "a/b", "{'`a': 1}", "not a field path"},
      {RIFFLE_UPDATE, "a/b", "{'`a`b': 1}", "not a field path"},
      {RIFFLE_UPDATE, "a/b", "{'a.__b__': 1}", "reserved"},
      {RIFFLE_UPDATE, "a/b", "{'a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a': 1}", "nested"}};
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
    assert_contains(fault_of(pool, ROWS[i].kind, ROWS[i].path, value_of(pool, ROWS[i].data)),
                    ROWS[i].fault);
  for (riffle_type type = RIFFLE_INCREMENT; type <= RIFFLE_ARRAY_UNION; type++) {
    const riffle_value *data = RIFFLE_MAP_OF(pool, {"a", riffle_transform(pool, type, NULL)});
    assert_contains(fault_of(pool, RIFFLE_SET, "a/b", data), "needs a");
  }
}

static void limits_are_exact(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  const riffle_value *data = riffle_null();
  for (int maps = 0; maps <= DOCUMENT_MAX_DEPTH; maps++) data = RIFFLE_MAP_OF(pool, {"a", data});
  assert_string_equal(fault_of(pool, RIFFLE_SET, "a/b", data), "valid");
  assert_contains(fault_of(pool, RIFFLE_SET, "a/b", RIFFLE_MAP_OF(pool, {"a", data})), "nested");

  const char *name = text_of("%*d", DOCUMENT_MAX_NAME_BYTES + 1, 0);
  assert_string_equal(fault_of(pool, RIFFLE_DELETE, text_of("a/%s", name + 1), NULL), "valid");
  assert_contains(fault_of(pool, RIFFLE_DELETE, text_of("a/%s", name), NULL), "1500 bytes");
  assert_contains(fault_of(pool, RIFFLE_SET, "a/b", RIFFLE_MAP_OF(pool, {name, riffle_null()})),
                  "1500 bytes");

  /* The name takes 20 bytes, the field's name 2, the string's end 1 and the document itself 32. */
  for (int over = 0; over < 2; over++) {
    g_auto(Problem) problem = {0};
    data =
        RIFFLE_MAP_OF(pool, {"a", riffle_format(pool, "%*d", DOCUMENT_MAX_BYTES - 55 + over, 0)});
    assert_int_equal(document_check_size(riffle_string(pool, "a/b"), data, &problem), !over);
  }
}

static void invalid_queries_name_their_fault(void **state) {
  static const struct {
    const char *options, *fault;
    bool refused;
  } ROWS[] = {
      {"[]", "must be a map"},
      {"{'orderby': 'a'}", "did you mean 'order_by'"},
      {"{'group': 1}", "true or false"},
      {"{'limit': -1}", "'limit' must be"},
      {"{'limit': 1.5}", "'limit' must be"},
      {"{'where': 'a'}", "list of filters"},
      {"{'where': ['a', '==', 1]}", "[field, operator, value]"},
      {"{'where': [[1, '==', 1]]}", "must be a string"},
      {"{'where': [['a', 'array_contains', 1]]}", "the operators are == !="},
      {"{'where': [['a', 'in', []]]}", "not empty"},
      {"{'where': [['a', '==', [{'$delete': true}]]]}", "transform"},
      {"{'where': [['__name__', '==', 1]]}", "must be a string"},
      {"{'where': [{'or': []}]}", "'any' or 'all'"},
      {"{'where': [{'any': []}]}", "at least one", true},
      {"{'where': [{'any': [['a', 'not-in', [1]]]}]}", "cannot be used with", true},
      {"{'where': [{'any': [['a', '!=', 1], ['b', '!=', 1]]}]}", "one '!='", true},
      {"{'where': [{'any': [['a', 'in', [1, 2, 3, 4, 5]], ['a', '<', 0]]}, ['b', 'in', [1, 2, 3, "
       "4, 5, 6]]]}",
       "over 30", true},
      {"{'offset': -1}", "'offset' must be"},
      {"{'order_by': 'a', 'start_at': 1}", "list of values"},
      {"{'order_by': 'a', 'end_at': [1], 'end_before': [1]}", "not both"},
      {"{'order_by': 'a', 'start_after': [1, 2]}", "more values", true},
      {"{'order_by': [['a', 'down']]}", "an ordering must be"},
      {"{'where': [['a', '!=', 1], ['b', 'not-in', [1]]]}", "one '!='", true},
      {"{'where': [['a', 'in', [1]], ['b', 'not-in', [1]]]}", "cannot be used with", true},
      {"{'where': [['a', 'not-in', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]]]}", "at most 10", true},
      {"{'where': [['a', 'array-contains', 1], ['b', 'array-contains', 1]]}", "takes one", true},
      {"{'where': [['a', 'in', [1, 2, 3, 4, 5, 6]], ['b', 'in', [1, 2, 3, 4, 5, 6]]]}", "over 30",
       true}};
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    g_auto(Problem) problem = {0};
    Query query;
    assert_false(query_parse(pool, pool_arena(pool), riffle_string(pool, "c"),
                             value_of(pool, ROWS[i].options), &query, &problem));
    assert_contains(problem.message, ROWS[i].fault);
    assert_int_equal(query.refused, ROWS[i].refused);
  }
}

static void queries_take_short_forms(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  g_auto(Problem) problem = {0};
  Query query;
  const riffle_value *options =
      value_of(pool, "{'where': [['__name__', '==', 'x']], 'order_by': ['a.b', 'desc']}");
  assert_true(
      query_parse(pool, pool_arena(pool), riffle_string(pool, "c"), options, &query, &problem));
  assert_ptr_equal(query.filters[0].value, value_of(pool, "{'$ref': 'c/x'}"));
  assert_int_equal(query.ordering_count, 1);
  assert_true(query.orderings[0].descending);
  assert_ptr_equal(field_path_find(value_of(pool, "{'a': {'b': 7}}"), query.orderings[0].field),
                   riffle_integer(pool, 7));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(writes_leave_the_right_fields),
      cmocka_unit_test(invalid_writes_name_their_fault),
      cmocka_unit_test(limits_are_exact),
      cmocka_unit_test(invalid_queries_name_their_fault),
      cmocka_unit_test(queries_take_short_forms),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
