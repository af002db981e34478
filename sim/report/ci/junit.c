#include "sim/report/ci/junit.h"

#include "sim/report/markup.h"

#include <string.h>

#define OPENING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\""

typedef enum Mark { MARK_NONE, MARK_FAILURE, MARK_ERROR, MARK_SKIPPED, MARK_COUNT } Mark;

static Mark mark_of(Status status, bool allowed) {
  static const Mark MARKS[] = {[STATUS_FAIL] = MARK_FAILURE,
                               [STATUS_ERROR] = MARK_ERROR,
                               [STATUS_INCONCLUSIVE] = MARK_ERROR};
  return status == STATUS_INCONCLUSIVE && allowed ? MARK_SKIPPED : MARKS[status];
}

/* Returns the number skipped, which the schema allows on a suite alone. */
static size_t append_counts(GString *out, const TestCase *cases, size_t count, bool allowed) {
  size_t marked[MARK_COUNT] = {0};
  for (size_t i = 0; i < count; i++) marked[mark_of(cases[i].status, allowed)]++;
  markup_append(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"0\"", count,
                marked[MARK_FAILURE], marked[MARK_ERROR]);
  return marked[MARK_SKIPPED];
}

static void append_case(GString *out, const TestCase *test, bool allowed) {
  static const char *const ELEMENTS[] = {"system-out", "failure", "error", "skipped"};
  Mark mark = mark_of(test->status, allowed);
  markup_append(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\"", test->suite,
                test->name);
  if (mark == MARK_NONE && !*test->details) {
    g_string_append(out, "/>\n");
    return;
  }
  markup_append(out, ">\n      <%s", ELEMENTS[mark]);
  if (mark != MARK_NONE)
    markup_append(out, " type=\"%s\" message=\"%s%s\"", STATUS_NAMES[test->status],
                  test->status == STATUS_INCONCLUSIVE ? "inconclusive: " : "", test->message);
  markup_append(out, ">%s</%s>\n    </testcase>\n", test->details, ELEMENTS[mark]);
}

void junit_append(GString *out, const char *title, const Results *results, bool allowed) {
  const TestCase *cases = (const TestCase *)results->cases->data;
  size_t count = results->cases->len;
  markup_append(out, OPENING "%s\"", title);
  append_counts(out, cases, count, allowed);
  g_string_append(out, ">\n");
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && strcmp(cases[end].suite, cases[first].suite) == 0) end++;
    markup_append(out, "  <testsuite name=\"%s\"", cases[first].suite);
    size_t skipped = append_counts(out, cases + first, end - first, allowed);
    markup_append(out, " skipped=\"%zu\">\n", skipped);
    for (size_t i = first; i < end; i++) append_case(out, &cases[i], allowed);
    g_string_append(out, "  </testsuite>\n");
  }
  g_string_append(out, "</testsuites>\n");
}

bool junit_recognises(const char *text) {
  return g_str_has_prefix(text, OPENING "riffle ") &&
         g_regex_match_simple(
             "^[a-z ]+\" tests=\"\\d+\" failures=\"\\d+\" errors=\"\\d+\" time=\"0\">",
             text + strlen(OPENING), G_REGEX_RAW, 0);
}
