/* libriffle on a real connection. */
#include "riffle.h"
#include "sim/stores/postgres_server/tests/support_server.h"

#include <libpq-fe.h>

typedef struct Opened {
  PGconn *connection;
  riffle_pool *pool;
  riffle_db *db;
} Opened;

static Opened open_handle(void) {
  Opened opened = {PQconnectdb(server_url()), riffle_pool_new()};
  opened.db = riffle_open_postgres(opened.connection, opened.pool, NULL, NULL);
  assert_true(riffle_exec(
      opened.db, "CREATE TEMP TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)", NULL, NULL));
  return opened;
}

static void close_with_rows(Opened opened, size_t count) {
  const riffle_value *rows = NULL;
  assert_true(riffle_query(opened.db, "TABLE t", NULL, &rows));
  assert_int_equal(rows->length, count);
  assert_int_equal(PQtransactionStatus(opened.connection), PQTRANS_IDLE);
  riffle_close(opened.db);
  riffle_pool_free(opened.pool);
  PQfinish(opened.connection);
}

static bool ignore_failures(riffle_db *tx, void *statements) {
  for (const char **sql = statements; *sql; sql++) riffle_exec(tx, *sql, NULL, NULL);
  return true;
}

static void a_transaction_that_was_rolled_back_fails(void **state) {
  Opened opened = open_handle();
  const char *aborted[] = {"INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (2)", NULL};
  const char *mended[] = {"INSERT INTO t VALUES (2); SAVEPOINT s", "SELECT 1 / 0", "ROLLBACK TO s",
                          NULL};
  assert_false(riffle_transaction(opened.db, NULL, ignore_failures, aborted));
  assert_string_equal(riffle_last_error(opened.db).code, "25P02");
  assert_contains(riffle_last_error(opened.db).message, "23505");
  assert_true(riffle_transaction(opened.db, NULL, ignore_failures, mended));
  close_with_rows(opened, 2);
}

static void copying_through_the_client_is_refused_and_does_nothing(void **state) {
  static const char *const COPIES[] = {"COPY t TO STDOUT", "/* ; */ copy t (id) from stdin csv",
                                       "COPY (DELETE FROM t RETURNING 1_000) TO STDOUT",
                                       "DELETE FROM t; COPY BINARY t TO STDIN"};
  Opened opened = open_handle();
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(COPIES); i++) {
    const riffle_value *rows = NULL;
    assert_false(i % 2 ? riffle_query(opened.db, COPIES[i / 2], NULL, &rows)
                       : riffle_exec(opened.db, COPIES[i / 2], NULL, NULL));
    assert_string_equal(riffle_last_error(opened.db).code, "0A000");
    assert_contains(riffle_last_error(opened.db).message, "COPY");
  }
  assert_true(riffle_exec(opened.db, "SELECT E'\\'; COPY t TO STDOUT', $a$; COPY t TO STDOUT$a$",
                          NULL, NULL));
  close_with_rows(opened, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_transaction_that_was_rolled_back_fails),
      cmocka_unit_test(copying_through_the_client_is_refused_and_does_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
