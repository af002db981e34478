/* What two statements can do to each other only if actors switch inside them. */
#include "sim/tests/support_scenario.h"

typedef struct Race {
  const char *first, *second;
  const char *goal; /* in Lua, over `a` and `b`: each is a first row, or a SQLSTATE */
} Race;

static int status_at(const Race *race, const char *granularity) {
  return EXPLORE(
             text_of("local function send(sql) return function(db)\n"
                     "  local ok, rows = pcall(db.query, db, sql)\n"
                     "  return ok and (rows[1] or {}) or rows.code end end\n"
                     "riffle.scenario{name = 'race', store = 'postgres', granularity = '%s',\n"
                     "  setup = function(db) db:exec [[CREATE SEQUENCE s;\n"
                     "    CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE log (n int)]] end,\n"
                     "  actors = {a = send [[%s]], b = send [[%s]]},\n"
                     "  invariants = {never = function(db, results)\n"
                     "    local a, b = results.a, results.b return not (%s) end}}",
                     granularity, race->first, race->second, race->goal))
      .status;
}

static void shows_only_between_rows(void **state) {
  assert_int_equal(status_at(*state, "statement"), 0);
  assert_int_equal(status_at(*state, "row"), 1);
}

#define RACE(title, ...)                                                                           \
  {                                                                                                \
    .name = (title), .test_func = shows_only_between_rows, .initial_state = &(Race) {              \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

int main(void) {
  const char *once = "INSERT INTO log SELECT 1 WHERE NOT EXISTS (SELECT FROM log) RETURNING n";
  const struct CMUnitTest tests[] = {
      RACE("batches in opposite orders", "INSERT INTO t VALUES (1), (2)",
           "INSERT INTO t VALUES (2), (1)", "a == '40P01'"),
      RACE("check and insert", once, once, "a.n and b.n"),
      RACE("a lock that one statement takes and frees",
           "SELECT pg_advisory_lock(1), pg_advisory_unlock(1)",
           "SELECT pg_try_advisory_xact_lock(1) AS got", "not b.got"),
      RACE("a sequence that is drawn from and set", "SELECT setval('s', nextval('s') + 9)",
           "SELECT nextval('s') AS n", "b.n == 2"),
      RACE("a sequence that is drawn from and read",
           "SELECT nextval('s') AS n, (SELECT last_value FROM s) AS last", "SELECT nextval('s')",
           "a.last > a.n"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
