#include "reference/api/document_file.h"
#include "support_fake_store.h"
#include "support_service.h"

#include <sqlite3.h>

#define WHERE_WAVE(comparison) "{'where': [['waveId', '" comparison "', 'w']]}"

typedef struct Opened {
  DocumentFile *file;
  riffle_pool *pool;
  riffle_db *db;
} Opened;

static int open_fresh(void **state) {
  Opened *opened = *state = g_new(Opened, 1);
  remove(scratch_path("d.db"));
  opened->file = document_file_open(scratch_path("d.db"), &(Problem){0});
  opened->pool = riffle_pool_new();
  opened->db = document_file_connect(opened->file, opened->pool);
  return 0;
}

static int close_opened(void **state) {
  Opened *opened = *state;
  riffle_close(opened->db);
  riffle_pool_free(opened->pool);
  document_file_close(opened->file);
  g_free(opened);
  return 0;
}

static const char *outcome(Opened *opened, bool done) {
  return done ? "done" : riffle_last_error(opened->db).code;
}

static const char *put(Opened *opened, riffle_write_kind kind, const char *path, const char *data) {
  return outcome(opened, riffle_write(opened->db, kind, path, fake_json(opened->pool, data)));
}

static const char *query(Opened *opened, const char *text, const riffle_value **found) {
  return outcome(opened, riffle_select(opened->db, "c", fake_json(opened->pool, text), found));
}

static void keeps_what_is_written(void **state) {
  Opened *opened = *state;
  const char *path = "c/it's \"é\"; --";
  const riffle_value *found = NULL;
  assert_string_equal(put(opened, RIFFLE_UPDATE, path, "{}"), "NOT_FOUND");
  assert_string_equal(put(opened, RIFFLE_CREATE, path, "{'n': 1, 'at': @1.5}"), "done");
  assert_string_equal(put(opened, RIFFLE_CREATE, path, "{}"), "ALREADY_EXISTS");
  assert_string_equal(put(opened, RIFFLE_UPDATE, path, "{'n': 2.0}"), "done");
  assert_true(riffle_get(opened->db, path, &found));
  assert_value(opened->pool, found, "{'n': 2.0, 'at': @1.5}");
  assert_string_equal(put(opened, RIFFLE_SET, path, "{'m': 1}"), "done");
  assert_true(riffle_get(opened->db, path, &found));
  assert_value(opened->pool, found, "{'m': 1}");
  assert_string_equal(query_database("d.db", "PRAGMA journal_mode; PRAGMA user_version"), "wal 1");
}

static void queries_one_collection(void **state) {
  Opened *opened = *state;
  const riffle_value *found = NULL;
  const char *paths[] = {"c/1", "cc/2", "c/1/c/3"};
  for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
    put(opened, RIFFLE_SET, paths[i], "{'waveId': 'w'}");
  put(opened, RIFFLE_SET, "c/4", "{'waveId': 'x'}");
  assert_string_equal(query(opened, WHERE_WAVE("=="), &found), "done");
  assert_value(opened->pool, found, "[{'id': '1', 'path': 'c/1', 'data': {'waveId': 'w'}}]");
}

static void refuses_what_it_does_not_implement(void **state) {
  Opened *opened = *state;
  const riffle_value *found = NULL;
  assert_string_equal(query(opened, WHERE_WAVE("<"), &found), "UNIMPLEMENTED");
  assert_string_equal(put(opened, RIFFLE_MERGE, "c/1", "{}"), "UNIMPLEMENTED");
  assert_string_equal(put(opened, RIFFLE_DELETE, "c/1", "{}"), "UNIMPLEMENTED");
  assert_null(riffle_emitted(opened->db, "push"));
}

static void reports_damage(void **state) {
  Opened *opened = *state;
  const riffle_value *found = NULL;
  query_database("d.db", "INSERT INTO documents VALUES ('c/1', '7'),"
                         " ('c/2', '{\"waveId\": \"w\", \"at\": {\"$timestamp\": 1}}')");
  assert_string_equal(put(opened, RIFFLE_UPDATE, "c/1", "{}"), "DATA_LOSS");
  assert_string_equal(query(opened, WHERE_WAVE("=="), &found), "DATA_LOSS");
  query_database("d.db", "DROP TABLE documents");
  assert_string_equal(query(opened, WHERE_WAVE("=="), &found), "UNAVAILABLE");
  assert_string_equal(outcome(opened, riffle_get(opened->db, "c/1", &found)), "UNAVAILABLE");
}

static bool read_then_give_up(riffle_db *tx, void *context) {
  const riffle_value *found = NULL;
  return riffle_get(tx, "c/1", &found) && riffle_fail(tx, "GAVE_UP", "");
}

static void holds_the_write_lock_from_first_read_to_end(void **state) {
  Opened *opened = *state;
  const riffle_transaction_options once = {.attempts = 1};
  sqlite3 *other = NULL;
  sqlite3_open(scratch_path("d.db"), &other);
  assert_string_equal(
      outcome(opened, riffle_transaction(opened->db, &once, read_then_give_up, NULL)), "GAVE_UP");
  assert_int_equal(sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
  assert_string_equal(
      outcome(opened, riffle_transaction(opened->db, &once, read_then_give_up, NULL)),
      "UNAVAILABLE");
  sqlite3_close(other);
}

static void imports_all_or_nothing(void **state) {
  Opened *opened = *state;
  static const char *const CASES[][2] = {
      {"{", "in.json:1:1: error: "},
      {"[]", "in.json: error: expected an object of document paths"},
      {"{\"c/1\": {}, \"c/2\": 7, \"c/3\": {}}", "data must be a map"},
      {"{\"c/1\": {\"at\": {\"$timestamp\": \"noon\"}}}", "malformed $timestamp"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_auto(Problem) problem = {0};
    assert_false(document_file_import(
        opened->file, scratch_file(text_of("%zu/in.json", i), CASES[i][0]), &problem));
    g_autofree char *text = problem_to_new_text(&problem);
    assert_contains(text, CASES[i][1]);
  }
  assert_string_equal(query_database("d.db", "SELECT path FROM documents"), "");
}

static void leaves_other_files_alone(void **state) {
  document_file_close(document_file_open(scratch_path("newer.db"), &(Problem){0}));
  query_database("newer.db", "PRAGMA user_version = 2");
  query_database("foreign.db", "CREATE TABLE notes (text)");
  scratch_file("text.db", "These words are not a database.");
  static const char *const CASES[][2] = {{"newer.db", "format version 2, and only 1 is known"},
                                         {"foreign.db", "belongs to another program"},
                                         {"text.db", "not a database"},
                                         {"no/folder.db", "unable to open"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_auto(Problem) problem = {0};
    const char *path = scratch_path(CASES[i][0]);
    const char *before = RUN("cksum", path).out;
    assert_null(document_file_open(path, &problem));
    assert_contains(problem.message, CASES[i][1]);
    assert_string_equal(RUN("cksum", path).out, before);
  }
}

#define on_fresh_file(test) cmocka_unit_test_setup_teardown(test, open_fresh, close_opened)

int main(void) {
  const struct CMUnitTest tests[] = {
      on_fresh_file(keeps_what_is_written),
      on_fresh_file(queries_one_collection),
      on_fresh_file(refuses_what_it_does_not_implement),
      on_fresh_file(reports_damage),
      on_fresh_file(holds_the_write_lock_from_first_read_to_end),
      on_fresh_file(imports_all_or_nothing),
      cmocka_unit_test(leaves_other_files_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
