#include "sim/report/html/run_page.h"

#include "sim/report/html/trace_page.h"
#include "sim/report/markup.h"
#include "sim/report/run_text.h"
#include "sim/report/story.h"

enum { MAX_OUTCOMES = 1000 };

static bool has_section(const json_t *report) {
  return report_status(report) != STATUS_PASS || json_object_get(report, "outcomes") ||
         json_array_size(json_object_get(report, "violations"));
}

static void append_checks(GString *out, const json_t *report) {
  size_t index = 0;
  json_t *item = NULL;
  g_string_append(out, "<ul class=\"checks\">");
  json_array_foreach(json_object_get(report, "violations"), index, item) {
    bool expected = json_is_true(json_object_get(item, "expected"));
    markup_append(out, "<li class=\"%s\"><b>%s</b> %s</li>", expected ? "known" : "fail",
                  expected ? "violated, as expected" : "violated", json_text(item, "name"));
  }
  json_array_foreach(json_object_get(report, "unmet"), index, item) {
    markup_append(out, "<li class=\"fail\"><b>unmet</b> %s</li>", json_string_value(item));
  }
  json_array_foreach(json_object_get(report, "proved"), index, item) {
    markup_append(out, "<li class=\"pass\"><b>proved</b> %s</li>", json_string_value(item));
  }
  if (json_object_get(report, "problem"))
    markup_append(out, "<li class=\"%s\"><b>not proved</b> %s</li>", json_text(report, "verdict"),
                  report_problem(report).message);
  g_string_append(out, "</ul>");
}

/* Adds those that are new to `assumptions`, and refers to each by its number there. */
static void append_footnotes(GString *out, const json_t *report, GPtrArray *assumptions) {
  const json_t *own = json_object_get(report, "assumptions");
  if (report_status(report) != STATUS_PASS || json_array_size(own) == 0) return;
  g_string_append(out, "<br/><a href=\"#assumptions\">assumes");
  for (size_t i = 0; i < json_array_size(own); i++) {
    const char *sentence = json_string_value(json_array_get(own, i));
    guint number = assumptions->len;
    if (!g_ptr_array_find_with_equal_func(assumptions, sentence, g_str_equal, &number))
      g_ptr_array_add(assumptions, (char *)sentence);
    markup_append(out, "%s <span title=\"%s\">%d</span>", i ? "," : "", sentence, (int)number + 1);
  }
  g_string_append(out, "</a>");
}

static void append_row(GString *out, const json_t *report, size_t index, GPtrArray *assumptions) {
  g_string_append(out, "<tr><td>");
  page_append_badge(out, report_status(report), NULL);
  g_string_append(out, "</td><td>");
  if (has_section(report))
    markup_append(out, "<a href=\"#scenario-%zu\">%s</a>", index + 1, json_text(report, "name"));
  else
    markup_append(out, "%s", json_text(report, "name"));
  markup_append(out, "<br/><code class=\"faint\">%s:%d</code></td><td>", json_text(report, "file"),
                json_int(report, "line"));
  append_checks(out, report);
  g_autofree char *extent = run_text_new_extent(report);
  markup_append(out, "</td><td class=\"faint\">%s", extent);
  append_footnotes(out, report, assumptions);
  g_string_append(out, "</td></tr>\n");
}

static void append_violation(GString *out, const json_t *report, size_t index) {
  const json_t *violation = json_array_get(json_object_get(report, "violations"), index);
  bool expected = json_is_true(json_object_get(violation, "expected"));
  markup_append(out,
                "<div class=\"note %s\"><b>%s: %s</b> <code class=\"faint\">%s</code>"
                "<pre>%s</pre></div>\n",
                expected ? "known" : "fail", expected ? "Violated, as expected" : "Violated",
                json_text(violation, "name"), json_text(violation, "source"),
                json_text(violation, "message"));
  if (!*json_text(violation, "schedule") || json_object_get(report, "replay")) return;
  if (story_repeats(report, index)) {
    g_string_append(out, "<p>The same schedule breaks it.</p>\n");
    return;
  }
  g_autofree char *caption = story_new_caption(violation);
  trace_page_append(out, violation, json_text(report, "file"), caption);
  markup_append(out, "<p class=\"replay\">Replay it with <code>%s</code></p>\n",
                json_text(violation, "command"));
}

static void append_replay(GString *out, const json_t *report) {
  if (!json_object_get(report, "replay")) return;
  trace_page_append(out, story_replayed(report), json_text(report, "file"), "The schedule");
  g_autoptr(GString) comparison = g_string_new(NULL);
  run_text_append_comparison(comparison, report, (TextStyle){0});
  if (comparison->len) markup_append(out, "<pre class=\"note known\">%s</pre>\n", comparison->str);
}

static void append_value_cell(GString *out, const json_t *value) {
  g_autofree char *text = layout_new_value(value);
  markup_append(out, "<td><code>%s</code></td>", text);
}

static void append_outcomes(GString *out, const json_t *report) {
  const json_t *outcomes = json_object_get(report, "outcomes");
  size_t count = json_array_size(outcomes);
  if (!outcomes) return;
  g_autoptr(json_t) actors = json_object();
  bool observed = false;
  for (size_t i = 0; i < count; i++) {
    json_object_update(actors, json_object_get(json_array_get(outcomes, i), "results"));
    observed |= !json_is_null(json_object_get(json_array_get(outcomes, i), "observe"));
  }
  markup_append(out, "<h3>%zu outcome%s%s</h3>\n<div class=\"scroll\"><table class=\"list\">\n",
                count, count == 1 ? "" : "s",
                json_is_true(json_object_get(report, "exhaustive")) ? "" : " so far");
  const char *actor = NULL;
  json_t *result = NULL;
  g_string_append(out, "<tr><th>#</th>");
  json_object_foreach(actors, actor, result) markup_append(out, "<th>%s</th>", actor);
  g_string_append(out, observed ? "<th>Observed</th></tr>\n" : "</tr>\n");
  for (size_t i = 0; i < MIN(count, MAX_OUTCOMES); i++) {
    const json_t *outcome = json_array_get(outcomes, i);
    markup_append(out, "<tr><td class=\"faint\">%zu</td>", i + 1);
    json_object_foreach(actors, actor, result) {
      append_value_cell(out, json_object_get(json_object_get(outcome, "results"), actor));
    }
    if (observed) append_value_cell(out, json_object_get(outcome, "observe"));
    g_string_append(out, "</tr>\n");
  }
  g_string_append(out, "</table></div>\n");
  if (count > MAX_OUTCOMES)
    markup_append(out, "<p class=\"faint\">The other %zu are in the text and JSON reports.</p>\n",
                  count - MAX_OUTCOMES);
}

static void append_section(GString *out, const json_t *report, size_t number) {
  markup_append(out, "<section id=\"scenario-%zu\"><h2>", number + 1);
  page_append_badge(out, report_status(report), NULL);
  markup_append(out, " %s</h2>\n", json_text(report, "name"));
  for (size_t i = 0; i < json_array_size(json_object_get(report, "violations")); i++)
    append_violation(out, report, i);
  size_t index = 0;
  json_t *item = NULL;
  json_array_foreach(json_object_get(report, "unmet"), index, item) {
    markup_append(out, "<p class=\"note fail\"><b>Unmet:</b> %s</p>\n", json_string_value(item));
  }
  append_replay(out, report);
  Problem problem = report_problem(report);
  g_autofree char *place = *problem.file ? problem_to_new_place(&problem) : g_strdup("");
  if (*problem.message)
    markup_append(out,
                  "<div class=\"note %s\"><b>Not proved</b> <code class=\"faint\">%s</code>"
                  "<pre>%s</pre>%s</div>\n",
                  json_text(report, "verdict"), place, problem.message,
                  json_text(report, "advice"));
  append_outcomes(out, report);
  g_string_append(out, "</section>\n");
}

void page_add_scenarios(Page *page, const json_t *reports) {
  static const Status WORST_FIRST[] = {STATUS_ERROR, STATUS_FAIL, STATUS_INCONCLUSIVE, STATUS_PASS};
  if (json_array_size(reports) == 0) return;
  run_text_append_counts(page->headline, reports, (TextStyle){0});
  g_autoptr(GString) sections = g_string_new(NULL);
  g_autoptr(GPtrArray) assumptions = g_ptr_array_new();
  g_string_append(page->body, "<section class=\"scroll\"><table class=\"list\">\n<tr><th>Verdict"
                              "</th><th>Scenario</th><th>Checks</th><th>Explored</th></tr>\n");
  for (size_t rank = 0; rank < G_N_ELEMENTS(WORST_FIRST); rank++) {
    size_t index = 0;
    json_t *report = NULL;
    json_array_foreach(reports, index, report) {
      if (report_status(report) != WORST_FIRST[rank]) continue;
      append_row(page->body, report, index, assumptions);
      if (has_section(report)) append_section(sections, report, index);
    }
  }
  g_string_append_printf(page->body, "</table></section>\n%s", sections->str);
  page_append_assumptions(page->body, "What the passes assume", assumptions);
}
