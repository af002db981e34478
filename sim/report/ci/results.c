#include "sim/report/ci/results.h"

#include <stdio.h>

Results *results_new(void) {
  Results *results = g_new(Results, 1);
  *results = (Results){g_string_chunk_new(BUFSIZ), g_array_new(FALSE, FALSE, sizeof(TestCase)),
                       g_array_new(FALSE, FALSE, sizeof(Remark))};
  return results;
}

void results_free(Results *results) {
  g_string_chunk_free(results->texts);
  g_array_unref(results->cases);
  g_array_unref(results->remarks);
  g_free(results);
}

static const char *keep(Results *results, const char *text) {
  return g_string_chunk_insert(results->texts, text ? text : "");
}

void results_add_case(Results *results, TestCase test) {
  TestCase kept = {keep(results, test.suite), keep(results, test.name), test.status,
                   keep(results, test.message), keep(results, test.details)};
  g_array_append_val(results->cases, kept);
}

void results_add_remark(Results *results, Remark remark) {
  remark.file = keep(results, remark.file);
  remark.title = keep(results, remark.title);
  remark.message = keep(results, remark.message);
  g_array_append_val(results->remarks, remark);
}

void results_add_problem(Results *results, const char *suite, const Problem *problem) {
  g_autofree char *text = problem_to_new_text(problem);
  results_add_case(results,
                   (TestCase){suite, "usable input", STATUS_ERROR, problem->message, text});
  results_add_remark(results, (Remark){STATUS_ERROR, problem->file, problem->line, problem->column,
                                       "Unusable input", problem->message});
}
