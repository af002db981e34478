#include "sim/base/pool.h"
#include "sim/base/value_order.h"
#include "sim/base/value_text.h"
#include "sim/tests/support_command.h"

static const riffle_value *parse(riffle_pool *pool, const char *text, Problem *problem) {
  g_autoptr(json_t) json = json_loads(text, JSON_DECODE_ANY, NULL);
  assert_non_null(json);
  return value_from_json(pool, json, problem);
}

/* In rising order: each value as JSON, and as text. */
static const char *const VALUES[][2] = {
    {"null", "null"},
    {"false", "false"},
    {"true", "true"},
    {"{\"$float\":\"nan\"}", "nan"},
    {"{\"$float\":\"-inf\"}", "-inf"},
    {"0", "0"},
    {"-0.0", "-0.0"},
    {"0.0", "0.0"},
    {"0.5", "0.5"},
    {"9007199254740992.0", "9007199254740992.0"},
    {"9007199254740993", "9007199254740993"},
    {"{\"$float\":\"inf\"}", "inf"},
    {"{\"$timestamp\":\"1969-12-31T23:59:59.999999Z\"}", "1969-12-31T23:59:59.999999Z"},
    {"{\"$timestamp\":\"2026-01-01T00:00:00Z\"}", "2026-01-01T00:00:00Z"},
    {"\"\"", "\"\""},
    {"\"\\\"é\\n\\t\"", "\"\\\"é\\n\\x09\""},
    {"{\"$bytes\":\"/w==\"}", "bytes \"\\xff\""},
    {"{\"$ref\":\"a/b\"}", "reference \"a/b\""},
    {"{\"$ref\":\"a/b/c/d\"}", "reference \"a/b/c/d\""},
    {"{\"$ref\":\"a/c\"}", "reference \"a/c\""},
    {"{\"$ref\":\"a-/b\"}", "reference \"a-/b\""},
    {"{\"$latlng\":[1.0,2.0]}", "geopoint(1, 2)"},
    {"{\"$latlng\":[1.0,3.0]}", "geopoint(1, 3)"},
    {"[]", "[]"},
    {"[1,[2]]", "[1, [2]]"},
    {"{\"a\":1}", "{a: 1}"},
    {"{\"a\":2,\"b c\":{}}", "{a: 2, \"b c\": {}}"},
    {"{\"$serverTimestamp\":true}", "server_timestamp"},
    {"{\"$delete\":true}", "delete_field"},
    {"{\"$increment\":1}", "increment 1"},
    {"{\"$increment\":2}", "increment 2"},
    {"{\"$arrayUnion\":[1]}", "array_union [1]"},
    {"{\"$arrayRemove\":[1]}", "array_remove [1]"}};

static void values_are_interned_ordered_and_written(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++) {
    const riffle_value *value = parse(pool, VALUES[i][0], NULL);
    g_autoptr(json_t) json = value_to_new_json(value);
    g_autofree char *again = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(again, VALUES[i][0]);
    g_autoptr(GString) text = g_string_new(NULL);
    value_append_text(text, value);
    assert_string_equal(text->str, VALUES[i][1]);
    for (size_t j = 0; j < G_N_ELEMENTS(VALUES); j++) {
      const riffle_value *other = parse(pool, VALUES[j][0], NULL);
      assert_int_equal(value_order(value, other) < 0, i < j);
      assert_int_equal(value == other, i == j);
    }
  }
  assert_int_equal(value_compare(parse(pool, "[1, 0.0]", NULL), parse(pool, "[1.0, -0.0]", NULL)),
                   0);
}

static void malformed_typed_values_are_problems(void **state) {
  static const char *const CASES[] = {"{\"$timestamp\":\"noon\"}", "{\"$timestamp\":1}",
                                      "{\"$bytes\":\"!\"}",        "[{\"$latlng\":[1]}]",
                                      "{\"$float\":\"x\"}",        "{\"a\":{\"$delete\":false}}",
                                      "{\"$increment\":\"1\"}",    "{\"$arrayUnion\":true}"};
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_auto(Problem) problem = {0};
    assert_null(parse(pool, CASES[i], &problem));
    assert_contains(problem.message, "malformed $");
  }
}

static void a_later_field_wins_and_an_absent_one_goes(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  const riffle_value *map = parse(pool, "{\"a\":1,\"b\":2}", NULL);
  const riffle_entry entries[] = {{"c", riffle_null()}, {"a", NULL}, {"b", riffle_boolean(true)}};
  assert_ptr_equal(riffle_with(pool, map, entries, 3),
                   parse(pool, "{\"b\":true,\"c\":null}", NULL));
  assert_null(riffle_find(map, "ab"));
  assert_int_equal(riffle_as_time(riffle_item(map, 0), 7), 7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_are_interned_ordered_and_written),
      cmocka_unit_test(malformed_typed_values_are_problems),
      cmocka_unit_test(a_later_field_wins_and_an_absent_one_goes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
