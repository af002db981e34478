#include "sim/report/run_text.h"

#include "sim/report/story.h"
#include "sim/report/trace_text.h"

#include <string.h>

enum { LONGEST_EXACT_COUNT = 18, INDENT = 4 };

Status report_status(const json_t *report) {
  Status status = STATUS_PASS;
  while (status < STATUS_INCONCLUSIVE &&
         strcmp(json_text(report, "verdict"), STATUS_NAMES[status]) != 0)
    status++;
  return status;
}

Problem report_problem(const json_t *report) {
  const json_t *problem = json_object_get(report, "problem");
  return (Problem){(char *)json_text(problem, "file"), json_int(problem, "line"),
                   json_int(problem, "column"), (char *)json_text(problem, "message")};
}

static void append_count(GString *out, const char *digits, const char *noun) {
  size_t length = strlen(digits);
  if (length > LONGEST_EXACT_COUNT)
    g_string_append_printf(out, "%c.%.2se%zu", *digits, digits + 1, length - 1);
  for (size_t i = 0; length <= LONGEST_EXACT_COUNT && i < length; i++)
    g_string_append_printf(out, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
  g_string_append_printf(out, " %s%s", noun, strcmp(digits, "1") == 0 ? "" : "s");
}

char *run_text_new_extent(const json_t *report) {
  GString *extent = g_string_new(NULL);
  json_int_t states = json_integer_value(json_object_get(report, "states"));
  if (states && report_status(report) != STATUS_ERROR && !json_object_get(report, "replay")) {
    g_autofree char *digits = g_strdup_printf("%" JSON_INTEGER_FORMAT, states);
    bool exhaustive = json_is_true(json_object_get(report, "exhaustive"));
    append_count(g_string_append(extent, exhaustive ? "all of " : "stopped after "),
                 json_text(report, "schedules"), "schedule");
    append_count(g_string_append(extent, ", "), digits, "state");
  }
  return g_string_free(extent, FALSE);
}

static void append_heading(GString *out, const json_t *report, TextStyle style) {
  static const Tint TINTS[] = {TINT_GREEN, TINT_RED, TINT_RED, TINT_YELLOW};
  Status status = report_status(report);
  g_autofree char *verdict = g_ascii_strup(STATUS_NAMES[status], -1);
  g_autofree char *name = layout_new_printable(json_text(report, "name"), "");
  g_autofree char *file = layout_new_printable(json_text(report, "file"), "");
  g_autofree char *extent = run_text_new_extent(report);
  layout_append(out, style, TINTS[status], "%s", verdict);
  layout_append(out, style, TINT_BOLD, "  %s", name);
  layout_append(out, style, TINT_FAINT, "  (%s%s%s)", file, *extent ? ": " : "", extent);
  g_string_append_c(out, '\n');
}

static void append_labelled(GString *out, TextStyle style, Tint tint, const char *label,
                            const char *text) {
  layout_append(out, style, tint, "  %s", label);
  layout_append_wrapped(out, style, TINT_NONE, INDENT, text);
}

static void append_each(GString *out, const json_t *texts, const char *label, Tint tint,
                        TextStyle style) {
  for (size_t i = 0; i < json_array_size(texts); i++)
    append_labelled(out, style, tint, label, json_string_value(json_array_get(texts, i)));
}

static void append_violation(GString *out, const json_t *report, size_t index, TextStyle style) {
  const json_t *violation = json_array_get(json_object_get(report, "violations"), index);
  const char *message = json_text(violation, "message");
  bool expected = json_is_true(json_object_get(violation, "expected"));
  const char *label = expected ? "violated, as expected: " : "violated: ";
  if (expected && !style.expected_in_full) {
    g_autofree char *brief = g_strdup_printf("%s (%s)", json_text(violation, "name"), message);
    append_labelled(out, style, TINT_YELLOW, label, brief);
    return;
  }
  layout_append(out, style, expected ? TINT_YELLOW : TINT_RED, "  %s", label);
  layout_append_wrapped(out, style, TINT_BOLD, INDENT, json_text(violation, "name"));
  layout_append(out, style, TINT_NONE, "    %s: ", json_text(violation, "source"));
  layout_append_wrapped(out, style, TINT_NONE, INDENT + 2, message);
  if (!*json_text(violation, "schedule") || json_object_get(report, "replay")) return;
  if (story_repeats(report, index)) {
    g_string_append(out, "\n  The same schedule breaks it.\n\n");
    return;
  }
  g_autofree char *caption = story_new_caption(violation);
  bool stepless = json_array_size(json_object_get(violation, "steps")) == 0;
  g_string_append_printf(out, "\n  %s%s\n", caption, stepless ? "." : ":\n");
  trace_text_append(out, violation, json_text(report, "file"), style);
  layout_append(out, style, TINT_NONE, "\n  Replay it with:\n    %s\n\n",
                json_text(violation, "command"));
}

static void append_conduct(GString *out, const char *who, const json_t *conduct, TextStyle style) {
  g_autofree char *answer = json_is_false(json_object_get(conduct, "answered"))
                                ? g_strdup("had no answer by the end")
                                : story_new_answer(conduct);
  layout_append(out, style, TINT_NONE, "    %s %s%s\n", who,
                json_is_true(json_object_get(conduct, "waited")) ? "waited, then " : "",
                json_is_null(conduct) ? "never got that far" : answer);
}

void run_text_append_comparison(GString *out, const json_t *report, TextStyle style) {
  const json_t *differences = json_object_get(report, "differences");
  if (differences && json_array_size(differences) == 0)
    g_string_append(out, "  The server and the model agree at every step.\n");
  if (json_object_get(report, "model_problem"))
    layout_append(out, style, TINT_NONE, "  Not compared with the model: %s\n",
                  json_text(report, "model_problem"));
  size_t index = 0;
  json_t *difference = NULL;
  json_array_foreach(differences, index, difference) {
    layout_append(out, style, TINT_YELLOW, "  step %" JSON_INTEGER_FORMAT " differs:",
                  json_integer_value(json_object_get(difference, "step")));
    layout_append(out, style, TINT_NONE, " %s: %s\n", json_text(difference, "actor"),
                  json_text(difference, "call"));
    append_conduct(out, "server:", json_object_get(difference, "server"), style);
    append_conduct(out, "model: ", json_object_get(difference, "model"), style);
  }
}

static void append_replay(GString *out, const json_t *report, TextStyle style) {
  if (!json_object_get(report, "replay")) return;
  g_string_append_c(out, '\n');
  trace_text_append(out, story_replayed(report), json_text(report, "file"), style);
  g_string_append_c(out, '\n');
  run_text_append_comparison(out, report, style);
}

static void append_outcomes(GString *out, const json_t *outcomes, TextStyle style) {
  size_t count = json_array_size(outcomes);
  if (outcomes) g_string_append_printf(out, "  %zu outcome%s:\n", count, count == 1 ? "" : "s");
  for (size_t i = 0; i < count; i++) {
    const json_t *observed = json_object_get(json_array_get(outcomes, i), "observe");
    g_autofree char *results =
        layout_new_value(json_object_get(json_array_get(outcomes, i), "results"));
    g_autofree char *seen = layout_new_value(observed);
    layout_append(out, style, TINT_NONE, "    %s%s%s\n", results,
                  json_is_null(observed) ? "" : "  observed ", json_is_null(observed) ? "" : seen);
  }
}

static void append_actors(GString *out, const json_t *actors, TextStyle style) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < json_array_size(actors); i++) {
    const json_t *actor = json_array_get(actors, i);
    g_string_append_printf(text, "%s%s", i ? ", " : "", json_text(actor, "name"));
    if (json_int(actor, "copies") > 1)
      g_string_append_printf(text, " (%d copies)", json_int(actor, "copies"));
  }
  if (text->len) append_labelled(out, style, TINT_NONE, "actors: ", text->str);
}

GString *run_text_new_scenario(const json_t *report, TextStyle style) {
  GString *out = g_string_new(NULL);
  append_heading(out, report, style);
  if (report_status(report) == STATUS_PASS)
    append_actors(out, json_object_get(report, "actors"), style);
  append_each(out, json_object_get(report, "proved"), "proved: ", TINT_GREEN, style);
  if (report_status(report) == STATUS_PASS && !json_array_size(json_object_get(report, "proved")) &&
      !json_array_size(json_object_get(report, "violations")))
    append_labelled(out, style, TINT_NONE, "",
                    "no invariants: only errors and stuck actors were ruled out");
  append_each(out, json_object_get(report, "notes"), "note: ", TINT_YELLOW, style);
  for (size_t i = 0; i < json_array_size(json_object_get(report, "violations")); i++)
    append_violation(out, report, i, style);
  append_each(out, json_object_get(report, "unmet"), "unmet: ", TINT_RED, style);
  append_replay(out, report, style);
  append_outcomes(out, json_object_get(report, "outcomes"), style);
  Problem problem = report_problem(report);
  if (*problem.message && !*problem.file)
    append_labelled(out, style, TINT_NONE, "not proved: ", problem.message);
  if (json_object_get(report, "advice"))
    append_labelled(out, style, TINT_NONE, "", json_text(report, "advice"));
  return out;
}

GString *run_text_new_diagnostic(const json_t *report) {
  GString *out = g_string_new(NULL);
  Problem problem = report_problem(report);
  if (!*problem.file) return out;
  g_autofree char *where = problem_to_new_place(&problem);
  layout_append(out, (TextStyle){0}, TINT_NONE, "%s: %s: %s\n", where,
                report_status(report) == STATUS_ERROR ? "error" : "inconclusive", problem.message);
  return out;
}

void run_text_append_totals(GString *out, const size_t *totals, TextStyle style) {
  layout_append(out, style, TINT_BOLD, "%zu passed, %zu failed", totals[STATUS_PASS],
                totals[STATUS_FAIL]);
  if (totals[STATUS_INCONCLUSIVE])
    layout_append(out, style, TINT_YELLOW, ", %zu inconclusive", totals[STATUS_INCONCLUSIVE]);
  if (totals[STATUS_ERROR])
    layout_append(out, style, TINT_RED, ", %zu unusable", totals[STATUS_ERROR]);
}

void run_text_append_counts(GString *out, const json_t *reports, TextStyle style) {
  size_t totals[STATUS_INCONCLUSIVE + 1] = {0};
  for (size_t i = 0; i < json_array_size(reports); i++)
    totals[report_status(json_array_get(reports, i))]++;
  run_text_append_totals(out, totals, style);
}

GString *run_text_new_summary(const json_t *reports, TextStyle style) {
  GString *out = g_string_new("\n");
  g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
  size_t index = 0;
  json_t *report = NULL;
  json_array_foreach(reports, index, report) {
    const json_t *assumptions = json_object_get(report, "assumptions");
    for (size_t i = 0; report_status(report) == STATUS_PASS && i < json_array_size(assumptions);
         i++) {
      const char *assumption = json_string_value(json_array_get(assumptions, i));
      if (!g_hash_table_add(said, (char *)assumption)) continue;
      if (g_hash_table_size(said) == 1) g_string_append(out, "These passes rest on assumptions:\n");
      append_labelled(out, style, TINT_NONE, "- ", assumption);
    }
  }
  run_text_append_counts(out, reports, style);
  return g_string_append_c(out, '\n');
}
