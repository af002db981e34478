/*
 * The cases in recorded/, whose answers came from PostgreSQL 15. A line is `CASE ==> ANSWER`, where
 * a case is an expression or a statement, perhaps followed by `<== PARAMETERS` as a JSON list.
 * With RIFFLE_TEST_RECORD set, the server's answers are written into the files; that
 * leaves the extension citext in the server's database.
 */
#include "sim/base/value_json.h"
#include "sim/stores/postgres/expr/tests/support_answer.h"
#include "sim/tests/support_command.h"

#define FOLDER "sim/stores/postgres/expr/tests/recorded/"

static char *new_statement(const char *text) {
  static const char *const STARTS[] = {"SELECT ", "UPDATE ", "INSERT ", "DELETE ", "WITH "};
  for (size_t i = 0; i < G_N_ELEMENTS(STARTS); i++)
    if (g_str_has_prefix(text, STARTS[i])) return g_strdup(text);
  return g_strdup_printf("SELECT pg_typeof(v)::text || ' ' || quote_nullable(v::text) AS is "
                         "FROM (SELECT %s AS v) s",
                         text);
}

/* Asks the server if there is one, and otherwise the model. */
static char *new_answer(TestModel *model, PGconn *server, const char *text) {
  g_auto(GStrv) halves = g_strsplit(text, " <== ", 2);
  g_autofree char *sql = new_statement(halves[0]);
  g_autoptr(json_t) json = halves[1] ? json_loads(halves[1], 0, NULL) : json_array();
  const riffle_value *parameters = value_from_json(model->pool, json, &(Problem){0});
  return server ? server_new_answer(server, sql, parameters)
                : model_new_answer(model, sql, parameters);
}

static bool is_refusal_naming(const char *actual, const char *expected) {
  return g_str_has_prefix(actual, "refused") && strstr(actual, expected);
}

/* In refused.txt, an answer is some words of the model's refusal. */
static void check_file(void **state) {
  const char *path = *state;
  bool refusals = g_str_has_suffix(path, "refused.txt");
  g_autofree char *text = NULL;
  assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(PGconn) server = g_getenv("RIFFLE_TEST_RECORD") && !refusals ? server_open() : NULL;
  g_autoptr(TestModel) model = model_new();
  if (server)
    server_set_up(server, SAMPLE_TABLES);
  else
    model_set_up(model, SAMPLE_TABLES);
  g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
  g_autoptr(GString) recording = g_string_new(NULL);
  int wrong = 0;
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) halves = g_strsplit(*line, " ==> ", 2);
    g_autofree char *actual = g_strchomp(new_answer(model, server, halves[0]));
    g_string_append_printf(recording, "%s ==> %s\n", halves[0], actual);
    if (server ||
        (refusals ? is_refusal_naming(actual, halves[1]) : g_strcmp0(actual, halves[1]) == 0))
      continue;
    printf("%s\n  but the model gave %s\n", *line, actual);
    wrong++;
  }
  if (server) assert_true(g_file_set_contents(path, recording->str, -1, NULL));
  assert_int_equal(wrong, 0);
}

#define FILE_TEST(file)                                                                            \
  { .name = (file), .test_func = check_file, .initial_state = FOLDER file }

int main(void) {
  const struct CMUnitTest tests[] = {
      FILE_TEST("numbers.txt"), FILE_TEST("text.txt"),       FILE_TEST("time.txt"),
      FILE_TEST("json.txt"),    FILE_TEST("arrays.txt"),     FILE_TEST("language.txt"),
      FILE_TEST("groups.txt"),  FILE_TEST("extensions.txt"), FILE_TEST("ranges.txt"),
      FILE_TEST("bits.txt"),    FILE_TEST("networks.txt"),   FILE_TEST("refused.txt"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
