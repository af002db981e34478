/*
 * Random programs, each some tables and some queries, on the model and on a real server whose
 * database has the locale C.UTF-8. RIFFLE_TEST_PROGRAMS and RIFFLE_TEST_SEED choose which.
 */
#include "sim/stores/postgres/expr/tests/support_answer.h"
#include "sim/stores/postgres/expr/tests/support_grammar.h"
#include "sim/tests/support_command.h"

enum { SLICE_PROGRAMS = 40, QUERIES_PER_PROGRAM = 25, MOST_PERCENT_LEFT_OUT = 3 };

typedef struct Tally {
  int same_rows, same_errors, hang_on_plan, refused, different;
} Tally;

/* Errors of class 42 are mistakes in the SQL, and any of them ends a scenario in the same way. */
static bool are_alike(const char *first, const char *second) {
  return strcmp(first, second) == 0 ||
         (g_str_has_prefix(first, "error 42") && g_str_has_prefix(second, "error 42"));
}

/* Whether this is an error that some part of the query gives on both sides, for some row. */
static bool is_a_fault_of_a_part(TestModel *model, PGconn *server, const GPtrArray *parts,
                                 const char *answer) {
  for (guint i = 0; g_str_has_prefix(answer, "error") && i < parts->len; i++) {
    g_autofree char *actual = model_new_answer(model, parts->pdata[i], NULL);
    if (!are_alike(actual, answer)) continue;
    g_autofree char *expected = server_new_answer(server, parts->pdata[i], NULL);
    if (are_alike(expected, answer)) return true;
  }
  return false;
}

static void compare_query(const Grammar *grammar, TestModel *model, PGconn *server, GRand *random,
                          int seed, Tally *tally) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *sql = grammar->new_query(random, parts);
  g_autofree char *expected = server_new_answer(server, sql, NULL);
  g_autofree char *actual = model_new_answer(model, sql, NULL);
  if (are_alike(expected, actual)) {
    ++*(g_str_has_prefix(expected, "error") ? &tally->same_errors : &tally->same_rows);
  } else if (g_str_has_prefix(actual, "refused")) {
    tally->refused++;
  } else if (is_a_fault_of_a_part(model, server, parts,
                                  g_str_has_prefix(actual, "error") ? actual : expected)) {
    /* Whether a faulty part is evaluated at all, and before which others, hangs on the plan. */
    tally->hang_on_plan++;
  } else {
    tally->different++;
    printf("seed %d: %s\n  server: %s\n  model:  %s\n", seed, sql, expected, actual);
  }
}

static void compare_programs(void **state) {
  const Grammar *grammar = *state;
  g_autoptr(PGconn) server = server_open();
  if (!server) skip();
  int first = number_from("RIFFLE_TEST_SEED", 1);
  int programs = number_from("RIFFLE_TEST_PROGRAMS", SLICE_PROGRAMS);
  Tally tally = {0};
  for (int seed = first; seed < first + programs; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(TestModel) model = model_new();
    g_autofree char *setup = grammar->new_setup(random);
    server_set_up(server, setup);
    model_set_up(model, setup);
    for (int i = 0; i < QUERIES_PER_PROGRAM; i++)
      compare_query(grammar, model, server, random, seed, &tally);
  }
  printf("%d programs: %d queries gave the same rows, %d the same error, %d hung on the order "
         "of evaluation; %d were refused and %d differed\n",
         programs, tally.same_rows, tally.same_errors, tally.hang_on_plan, tally.refused,
         tally.different);
  assert_int_equal(tally.different, 0);
  assert_true((tally.refused + tally.hang_on_plan) * 100 <=
              MOST_PERCENT_LEFT_OUT * programs * QUERIES_PER_PROGRAM);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      {"expressions", compare_programs, .initial_state = (void *)&EXPRESSION_GRAMMAR},
      {"queries", compare_programs, .initial_state = (void *)&QUERY_GRAMMAR}};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
