#include "sim/report/html/coverage_page.h"

#include "sim/base/file.h"
#include "sim/report/html/source_page.h"
#include "sim/report/markup.h"

#include <string.h>

typedef enum Reach { REACH_NEVER, REACH_FALSE, REACH_TRUE, REACH_BOTH, REACH_COUNT } Reach;

static const char *const CLASSES[REACH_COUNT] = {"fail", "inconclusive", "inconclusive", "pass"};
static const char *const WORDS[REACH_COUNT] = {"never true or false", "never true", "never false",
                                               "both true and false"};

static Reach reach_of(const ExprTally *tally) {
  return (Reach)((*tally->seen[false] ? REACH_FALSE : 0) | (*tally->seen[true] ? REACH_TRUE : 0));
}

/* What the counters say of each byte and line of one file. */
typedef struct Marks {
  const ExprTally **conditions; /* by byte: the innermost one there, or NULL */
  const uint64_t **hits;        /* by line; NULL where nothing is counted */
  size_t branches, branches_taken, allows_reached;
} Marks;

static int longer_first(const void *first, const void *second) {
  Span a = (*(const Expr *const *)first)->span;
  Span b = (*(const Expr *const *)second)->span;
  return (int)(b.end - b.start) - (int)(a.end - a.start);
}

static Marks marks_make(const Ruleset *ruleset, const RulesTally *tally) {
  Marks marks = {.conditions = g_new0(const ExprTally *, ruleset->source_length + 1),
                 .hits = g_new0(const uint64_t *, ruleset->source_length + 2)};
  g_autoptr(GPtrArray) conditions = g_ptr_array_new();
  for (size_t i = 0; i < ruleset->expr_count; i++) {
    if (tally->exprs[i].seen[true]) g_ptr_array_add(conditions, ruleset->exprs[i]);
  }
  g_ptr_array_sort(conditions, longer_first);
  for (guint i = 0; i < conditions->len; i++) {
    const Expr *expr = conditions->pdata[i];
    const ExprTally *counts = &tally->exprs[expr->id];
    for (uint32_t at = expr->span.start; at < expr->span.end; at++) marks.conditions[at] = counts;
    if (counts->line) marks.hits[expr->span.line] = counts->line;
    marks.branches += 2;
    marks.branches_taken += (size_t)(*counts->seen[false] > 0) + (*counts->seen[true] > 0);
  }
  for (size_t i = 0; i < ruleset->allow_count; i++) {
    marks.hits[ruleset->allows[i]->span.line] = tally->allows[i];
    marks.allows_reached += *tally->allows[i] > 0;
  }
  return marks;
}

static void append_stretch(GString *out, const char *text, const ExprTally *condition) {
  if (!condition) {
    markup_append(out, "%s", text);
    return;
  }
  markup_append(out, "<mark class=\"%s\" title=\"true %zu times, false %zu\">%s</mark>",
                CLASSES[reach_of(condition)], (size_t)*condition->seen[true],
                (size_t)*condition->seen[false], text);
}

/* The bytes [start, end) are one line. */
static void append_line(GString *out, const Ruleset *ruleset, const Marks *marks, Span line) {
  const char *source = ruleset->source;
  const uint64_t *hits = marks->hits[line.line];
  source_page_open_line(out, line.line, hits && !*hits ? "removed" : "");
  g_string_append(out, "<span class=\"hits\">");
  if (hits) markup_append(out, "%zu×", (size_t)*hits);
  g_string_append(out, "</span>");
  size_t indented = line.start + strspn(source + line.start, " \t");
  bool lacks[REACH_COUNT] = {0};
  for (size_t at = line.start, end = at; at < line.end; at = end) {
    const ExprTally *condition = at < indented ? NULL : marks->conditions[at];
    if (at < indented) end = indented;
    while (end < line.end && marks->conditions[end] == condition) end++;
    g_autofree char *text = g_strndup(source + at, end - at);
    append_stretch(out, text, condition);
    if (condition) lacks[reach_of(condition)] = true;
  }
  for (Reach reach = REACH_FALSE; reach <= REACH_TRUE; reach++) {
    if (lacks[reach]) markup_append(out, "<span class=\"lack\">%s</span>", WORDS[reach]);
  }
  g_string_append(out, "</span>");
}

static void append_file(GString *out, const char *name, const Ruleset *ruleset,
                        const RulesTally *tally) {
  Marks marks = marks_make(ruleset, tally);
  markup_append(out,
                "<section><h2>Coverage of %s</h2>\n<p>%zu of %zu allows reached, %zu of %zu "
                "branches taken. A condition was <mark class=\"pass\">%s</mark>, "
                "<mark class=\"inconclusive\">only one of them</mark> or "
                "<mark class=\"fail\">%s</mark>.</p>\n<pre class=\"code\">",
                name, marks.allows_reached, ruleset->allow_count, marks.branches_taken,
                marks.branches, WORDS[REACH_BOTH], WORDS[REACH_NEVER]);
  const char *source = ruleset->source;
  size_t at = g_str_has_prefix(source, FILE_BOM) ? strlen(FILE_BOM) : 0;
  for (int line = 1; at < ruleset->source_length; line++) {
    size_t end = at + strcspn(source + at, "\n");
    size_t text_end = end > at && source[end - 1] == '\r' ? end - 1 : end;
    append_line(out, ruleset, &marks, (Span){(uint32_t)at, (uint32_t)text_end, line});
    at = end + 1;
  }
  g_string_append(out, "</pre></section>\n");
  g_free(marks.conditions);
  g_free(marks.hits);
}

void page_add_coverage(Page *page, RulesCoverage *coverage) {
  g_autofree char *folder = g_get_current_dir();
  g_autofree char *prefix = g_strconcat(folder, "/", NULL);
  g_auto(GStrv) paths = rules_coverage_files_new(coverage);
  for (GStrv path = paths; *path; path++) {
    const char *name = *path + (g_str_has_prefix(*path, prefix) ? strlen(prefix) : 0);
    g_auto(Problem) ignored = {0};
    g_autoptr(Ruleset) ruleset =
        g_file_test(*path, G_FILE_TEST_IS_REGULAR) ? ruleset_load(*path, &ignored) : NULL;
    if (ruleset)
      append_file(page->body, name, ruleset, rules_coverage_include(coverage, ruleset));
    else
      markup_append(page->body,
                    "<p class=\"faint\">%s cannot be read again to show its coverage.</p>\n", name);
  }
}
