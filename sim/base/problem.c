#include "sim/base/problem.h"

#include <string.h>

enum { LONGEST_COMPARED_WORD = 64 };

const char *const STATUS_NAMES[] = {"pass", "fail", "error", "inconclusive"};

Status status_combine(Status a, Status b) {
  static const int WEIGHT[] = {
      [STATUS_PASS] = 0, [STATUS_INCONCLUSIVE] = 1, [STATUS_FAIL] = 2, [STATUS_ERROR] = 3};
  return WEIGHT[a] >= WEIGHT[b] ? a : b;
}

bool problem_set(Problem *problem, const char *format, ...) {
  if (problem->message) return false;
  va_list arguments;
  va_start(arguments, format);
  problem->message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return false;
}

bool problem_set_at(Problem *problem, const char *file, int line, int column, const char *format,
                    ...) {
  if (problem->message) return false;
  va_list arguments;
  va_start(arguments, format);
  *problem = (Problem){g_strdup(file), line, column, g_strdup_vprintf(format, arguments)};
  va_end(arguments);
  return false;
}

void problem_locate(Problem *problem, const char *file, int line) {
  if (!problem->message || problem->file) return;
  problem->file = g_strdup(file);
  problem->line = line;
}

char *problem_to_new_place(const Problem *problem) {
  GString *text = g_string_new(problem->file ? problem->file : "riffle");
  if (problem->line > 0) g_string_append_printf(text, ":%d", problem->line);
  if (problem->line > 0 && problem->column > 0)
    g_string_append_printf(text, ":%d", problem->column);
  return g_string_free(text, FALSE);
}

char *problem_to_new_text(const Problem *problem) {
  g_autofree char *place = problem_to_new_place(problem);
  return g_strdup_printf("%s: error: %s", place, problem->message);
}

void problem_clear(Problem *problem) {
  g_free(problem->file);
  g_free(problem->message);
  *problem = (Problem){0};
}

/* Levenshtein's distance, ignoring case, between the first bytes of two words. */
static size_t distance(const char *a, const char *b) {
  size_t row[LONGEST_COMPARED_WORD + 1];
  size_t b_length = strnlen(b, LONGEST_COMPARED_WORD);
  for (size_t j = 0; j <= b_length; j++) row[j] = j;
  for (size_t i = 0; i < LONGEST_COMPARED_WORD && a[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b_length; j++) {
      size_t replaced = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
      size_t shifted = MIN(row[j], row[j - 1]) + 1;
      diagonal = row[j];
      row[j] = MIN(replaced, shifted);
    }
  }
  return row[b_length];
}

bool problem_unknown(Problem *problem, const char *what, const char *word,
                     const char *const *known) {
  const char *nearest = known[0];
  if (!nearest) return problem_set(problem, "unknown %s '%s'", what, word);
  for (; *known; known++) {
    size_t gap = distance(word, *known);
    size_t least = distance(word, nearest);
    if (gap < least || (gap == least && strcmp(*known, nearest) < 0)) nearest = *known;
  }
  return problem_set(problem, "unknown %s '%s'; did you mean '%s'?", what, word, nearest);
}
