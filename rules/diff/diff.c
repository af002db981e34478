#include "rules/diff/diff.h"

#include "rules/diff/question.h"

#include <string.h>

/* One hard question must leave time for the others, so it gets this share of what is left. */
enum { TIME_SHARES = 4 };
/* The number of threads is fixed, since a witness depends on what its solver was asked before. */
enum { THREADS = 2 };

/* By the side that grants. */
static const char *const DIRECTIONS[] = {[SIDE_OLD] = "tightened", [SIDE_NEW] = "loosened"};

static const char *const ASSUMPTIONS[] = {
    "rules mean what they do in riffle's evaluator, which follows the Firestore emulator",
    "the database is (default), and a token's sub and user_id are its uid",
    "the server's clock is between the years 1970 and 8999",
    "each write of a batch, and each alternative of a query, has the lookup limit to itself"};

/* Each thread has one, and they share only the findings. */
typedef struct Comparison {
  Edits *edits;
  Logic *logic; /* made when first needed */
  int64_t deadline;
  unsigned megabytes;
  size_t first_cell;
  DiffFinding (*findings)[SIDE_COUNT]; /* by cell, and by the side that grants */
  json_t *report;
} Comparison;

static Logic *logic_of(Comparison *comparison) {
  if (!comparison->logic) comparison->logic = logic_new();
  return comparison->logic;
}

static SolverLimits next_limits(const Comparison *comparison) {
  int64_t now = g_get_monotonic_time();
  return (SolverLimits){now + (comparison->deadline - now) / TIME_SHARES, comparison->megabytes};
}

/* Adds the whole lines that a span touches, but for those up to `*shown`. */
static void add_lines(json_t *lines, const Ruleset *file, Span span, int *shown) {
  const char *at = file->source + span.start;
  while (at > file->source && at[-1] != '\n') at--;
  for (int line = span.line; at < file->source + span.end; line++) {
    size_t length = strcspn(at, "\n");
    if (line > *shown) {
      g_autofree char *text = g_strchomp(g_strndup(at, length));
      json_array_append_new(lines,
                            json_pack("{siso}", "line", line, "text", text_to_new_json(text)));
      *shown = line;
    }
    at += length + 1;
  }
}

static json_t *lines_new(const Ruleset *file, const Span *spans, size_t count) {
  json_t *lines = json_array();
  int shown = 0;
  for (size_t i = 0; i < count; i++) add_lines(lines, file, spans[i], &shown);
  return lines;
}

static json_t *entry_new(const Comparison *comparison, const Cell *cell) {
  json_t *entry = json_pack("{soss}", "match", text_to_new_json(cell->match->path), "method",
                            method_name(cell->method));
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_autoptr(GArray) spans = edits_spans_new(comparison->edits, cell, side);
    json_object_set_new(entry, side == SIDE_OLD ? "old_lines" : "new_lines",
                        lines_new(cell->files[side], (Span *)spans->data, spans->len));
  }
  return entry;
}

static void add_change(Comparison *comparison, const Cell *cell, Side granting,
                       const DiffFinding *finding) {
  json_t *change = json_pack("{ss}", "direction", DIRECTIONS[granting]);
  json_object_update_new(change, entry_new(comparison, cell));
  json_array_append_new(json_object_get(comparison->report, "changes"), change);
  if (!finding->witness) {
    json_object_set_new(change, "unknown", text_to_new_json(finding->doubt));
    return;
  }
  json_t *request = witness_case(finding->witness);
  g_autofree char *name = g_strdup_printf("%s: %s %s", DIRECTIONS[granting],
                                          method_name(cell->method), cell->match->path);
  json_object_set_new(request, "name", text_to_new_json(name));
  json_object_del(request, "expect");
  json_object_set_new(request, "expect", json_string(granting == SIDE_NEW ? "allow" : "deny"));
  json_object_set(change, "witness", finding->witness);
}

/* True if a witness was found, false if there is proof that none exists, else null. */
static json_t *either(const json_t *a, const json_t *b) {
  if (json_is_true(a) || json_is_true(b)) return json_true();
  return json_is_null(a) || json_is_null(b) ? json_null() : json_false();
}

static const char *verdict_name(const json_t *outcome) {
  const json_t *loosened = json_object_get(outcome, "loosened");
  const json_t *tightened = json_object_get(outcome, "tightened");
  if (json_is_null(loosened) || json_is_null(tightened)) return "unknown";
  if (json_is_true(loosened)) return json_is_true(tightened) ? "incomparable" : "looser";
  return json_is_true(tightened) ? "tighter" : "equivalent";
}

/* What loosens matters most, so it has the time first. */
static void ask_questions(Comparison *comparison) {
  for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
    for (size_t i = comparison->first_cell; i < edits_cell_count(comparison->edits); i += THREADS) {
      const Cell *cell = edits_cell(comparison->edits, i);
      if (cell_is_untouched(cell)) continue;
      comparison->findings[i][side] =
          question_ask(logic_of(comparison), (Question){cell, (Side)side, next_limits(comparison)});
    }
  }
}

static void *ask_apart(void *comparison) {
  ask_questions(comparison);
  g_clear_pointer(&((Comparison *)comparison)->logic, logic_free);
  return NULL;
}

static void ask_on_threads(Comparison *comparison, const Ruleset *before, const Ruleset *after) {
  Comparison others[THREADS];
  GThread *threads[THREADS];
  for (size_t i = 1; i < THREADS; i++) {
    others[i] = *comparison;
    others[i].edits = edits_new(before, after);
    others[i].first_cell = i;
    threads[i] = g_thread_new(NULL, ask_apart, &others[i]);
  }
  ask_questions(comparison);
  for (size_t i = 1; i < THREADS; i++) {
    g_thread_join(threads[i]);
    edits_free(others[i].edits);
  }
}

static json_t *report_finding(Comparison *comparison, size_t index, Side granting) {
  g_auto(DiffFinding) finding = comparison->findings[index][granting];
  if (!finding.witness && !finding.doubt) return json_false();
  add_change(comparison, edits_cell(comparison->edits, index), granting, &finding);
  return finding.witness ? json_true() : json_null();
}

static void add_row(Comparison *comparison, const Cell *cell, const json_t *outcome) {
  json_t *table = json_object_get(comparison->report, "table");
  if (cell->method == 0)
    json_array_append_new(table, json_pack("{so}", "match", text_to_new_json(cell->match->path)));
  const char *verdict = verdict_name(outcome);
  bool idle = strcmp(verdict, "equivalent") == 0;
  if (idle && !cell_has_edits(cell)) verdict = "unedited";
  json_object_set_new(json_array_get(table, json_array_size(table) - 1), method_name(cell->method),
                      json_string(verdict));
  const Allow *override =
      idle && cell_has_edits(cell)
          ? question_find_override(logic_of(comparison), cell, next_limits(comparison))
          : NULL;
  if (!override) return;
  json_t *entry = entry_new(comparison, cell);
  json_object_set_new(entry, "granted_by",
                      json_pack("{soso}", "match", text_to_new_json(override->match->path), "lines",
                                lines_new(cell->files[SIDE_NEW], &override->span, 1)));
  json_array_append_new(json_object_get(comparison->report, "ineffective"), entry);
}

json_t *rules_diff_new(const Ruleset *before, const Ruleset *after, DiffLimits limits) {
  g_autoptr(Edits) edits = edits_new(before, after);
  json_t *report =
      json_pack("{sisnsbsbsosos[]s[]s[]s[]}", "version", 1, "verdict", "loosened", false,
                "tightened", false, "old", text_to_new_json(before->file), "new",
                text_to_new_json(after->file), "changes", "ineffective", "table", "assumptions");
  Comparison comparison = {edits,
                           NULL,
                           g_get_monotonic_time() + (int64_t)(limits.seconds * G_USEC_PER_SEC),
                           limits.megabytes,
                           0,
                           g_malloc0_n(edits_cell_count(edits), sizeof *comparison.findings),
                           report};
  ask_on_threads(&comparison, before, after);
  g_autoptr(json_t) outcomes = json_array();
  for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
    for (size_t i = 0; i < edits_cell_count(edits); i++) {
      if (side == SIDE_NEW) json_array_append_new(outcomes, json_object());
      json_t *found = report_finding(&comparison, i, (Side)side);
      json_object_set_new(json_array_get(outcomes, i), DIRECTIONS[side], found);
      json_object_set_new(report, DIRECTIONS[side],
                          either(json_object_get(report, DIRECTIONS[side]), found));
    }
  }
  for (size_t i = 0; i < edits_cell_count(edits); i++)
    add_row(&comparison, edits_cell(edits, i), json_array_get(outcomes, i));
  json_object_set_new(report, "verdict", json_string(verdict_name(report)));
  for (size_t i = 0; i < G_N_ELEMENTS(ASSUMPTIONS); i++)
    json_array_append_new(json_object_get(report, "assumptions"), json_string(ASSUMPTIONS[i]));
  g_free(comparison.findings);
  if (comparison.logic) logic_free(comparison.logic);
  return report;
}

bool diff_change_loosens(const json_t *change) {
  return strcmp(json_text(change, "direction"), DIRECTIONS[SIDE_NEW]) == 0;
}

Status diff_change_status(const json_t *change, bool on_any) {
  if (json_object_get(change, "accepted") || !(on_any || diff_change_loosens(change)))
    return STATUS_PASS;
  return json_object_get(change, "witness") ? STATUS_FAIL : STATUS_INCONCLUSIVE;
}

Status diff_status(const json_t *report, bool on_any) {
  Status status = STATUS_PASS;
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    status = status_combine(status, diff_change_status(change, on_any));
  }
  return status;
}
