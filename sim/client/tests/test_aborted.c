/* A transaction whose work ignores a failed statement fails. */
#include "sim/tests/support_scenario.h"

static const char SOURCE[] =
    "local function case(id, work) return function(db)\n"
    "  local ok, failure = pcall(db.transaction, db, function(tx)\n"
    "    tx:exec('INSERT INTO t VALUES ($1)', id) tx:exec 'SAVEPOINT s'\n"
    "    pcall(tx.exec, tx, 'INSERT INTO t VALUES ($1)', id) work(tx) end)\n"
    "  return {ok or failure.code, #db:query('SELECT FROM t WHERE id = $1', id)} end end\n"
    "local cases = {case(1, function() end), case(2, function(tx) tx:exec '/* */ rollback to s' "
    "end),\n"
    "  case(3, function(tx) tx:exec '' end), case(4, function(tx) tx:exec 'COMMIT' end),\n"
    "  case(5, function(tx) pcall(tx.exec, tx, 'ROLLBACK TO s; SELECT 1 / 0') end),\n"
    "  function(db) db:exec 'BEGIN' pcall(db.exec, db, 'SELECT 1 / 0') return db:exec 'COMMIT' "
    "end}\n"
    "postgres{setup = function(db) db:exec 'CREATE TABLE t (id int PRIMARY KEY)' end,\n"
    "  actors = {a = function(db) local got = {}\n"
    "    for i, run in ipairs(cases) do got[i] = run(db) end return got end}}";

static const char RESULTS[] =
    "{\"a\":[[\"25P02\",0],[true,1],[\"25P02\",0],[\"25P02\",0],[\"25P02\",0],0]}";

static void only_a_rollback_to_a_savepoint_lets_it_commit(void **state) {
  assert_string_equal(results_of(EXPLORE(SOURCE)), RESULTS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_rollback_to_a_savepoint_lets_it_commit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
