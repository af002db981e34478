#include "rules/audit/promotion.h"

#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/forms.h"

#include <string.h>

/* Gates --------------------------------------------------------------------------------------- */

/* Ends an outline whose further segments are unknown. No id has a slash. */
static const char OPEN_END[] = "/";

/* Whether only this part of a path can be a path itself, and then a reference in the data. */
static bool is_sole_reference(const Note *path, size_t index) {
  for (size_t i = index + 1; i < path->expr->count; i++) {
    if (path->operands[i]->types & (TYPE(PATH) | TYPE(PLACEHOLDER))) return false;
  }
  unsigned origins = path->operands[index]->origins;
  return origins && !(origins & ORIGIN_COMPUTED);
}

/*
 * For a path into which another is spliced: the strings before that, and the start of a reference,
 * which is taken to be to this database.
 */
static void add_spliced_start(Encoder *encoder, Term path, GPtrArray *segments) {
  const Note *note = NULL;
  EACH_NOTE(note, encoder, NOTE_OPAQUE) {
    if (note->expr->kind != EXPR_PATH || symbol_content(encoder, note->a, RULE_PATH) != path)
      continue;
    size_t i = 0;
    for (; i < note->expr->count && note->operands[i]->types == TYPE(STRING); i++)
      g_ptr_array_add(segments, (void *)note->operands[i]);
    if (i < note->expr->count && is_sole_reference(note, i))
      path_known_segments(encoder,
                          path_in_database(encoder, term_box(encoder->logic, TAG_PATH_END, NULL)),
                          segments);
    return;
  }
}

static GStrv outline_new(Encoder *encoder, Term path) {
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  Term rest = path_known_segments(encoder, path, segments);
  bool known = term_tag(encoder->logic, rest) == TAG_PATH_END;
  if (!known) add_spliced_start(encoder, rest, segments);
  g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
  for (guint i = 0; i < segments->len; i++) {
    const Symbol *segment = segments->pdata[i];
    bool fixed = i >= RULE_DOCUMENTS_ROOT_SEGMENTS && segment->constant;
    g_strv_builder_add(ids,
                       fixed && *segment->constant->text != '/' ? segment->constant->text : "");
  }
  if (!known) g_strv_builder_add(ids, OPEN_END);
  return g_strv_builder_end(ids);
}

static bool is_open(const char *const *ids, size_t length) {
  return length == 0 || strcmp(ids[length - 1], OPEN_END) == 0;
}

static void add_outline(Gate *gate, GStrv outline) {
  if (g_ptr_array_find_with_equal_func(gate->paths, outline, (GEqualFunc)g_strv_equal, NULL))
    g_strfreev(outline);
  else
    g_ptr_array_add(gate->paths, outline);
}

static Gate gate_of(Worker *worker, const Cell *cell, size_t index) {
  Gate gate = {index, g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
  g_autoptr(GArray) forms = forms_new(cell, FORMS_ALL);
  for (guint i = 0; i < forms->len; i++) {
    Form form = g_array_index(forms, Form, i);
    g_autoptr(Encoder) encoder =
        form_encoder_new(worker_logic(worker), worker_limits(worker), cell, form);
    Request request = request_of(encoder, form_route(encoder, cell, form, "segment"), cell->method);
    Verdict verdict = verdict_of(encoder, &request, cell->files[SIDE_NEW], (Setting){0});
    if (encoder->operations > ENCODER_MAX_OPERATIONS) add_outline(&gate, g_new0(char *, 1));
    for (size_t j = 0; j < verdict.fetch_count; j++)
      add_outline(&gate, outline_new(encoder, verdict.fetches[j].path));
  }
  return gate;
}

static void clear_gate(void *gate) {
  g_ptr_array_unref(((Gate *)gate)->paths);
}

GArray *promotion_gates_new(Worker *worker) {
  static const Method METHODS[] = {METHOD_DELETE, METHOD_UPDATE, METHOD_GET, METHOD_LIST};
  GArray *gates = g_array_new(false, false, sizeof(Gate));
  g_array_set_clear_func(gates, clear_gate);
  for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
    for (size_t index = METHODS[i]; index < edits_cell_count(worker->edits);
         index += METHOD_COUNT) {
      const Cell *cell = edits_cell(worker->edits, index);
      if (!(cell->traits & TRAIT_LOOKUP) || !grants_may_hold(cell->own[SIDE_NEW])) continue;
      Gate gate = gate_of(worker, cell, index);
      g_array_append_val(gates, gate);
    }
  }
  return gates;
}

static bool may_start_with(const Match *match, const char *const *ids, size_t count) {
  for (size_t i = 0; i < MIN(count, match_prefix_length(match)); i++) {
    const Segment *segment = &match->segments[i];
    if (*ids[i] && segment->kind == SEGMENT_LITERAL && strcmp(segment->text, ids[i]) != 0)
      return false;
  }
  return true;
}

static bool may_fit(const Match *match, const char *const *ids) {
  size_t length = g_strv_length((char **)ids);
  if (is_open(ids, length)) return length == 0 || may_start_with(match, ids, length - 1);
  bool recursive = match_is_recursive(match);
  if (*ids[length - 1] ||
      (recursive ? length + 1 < match->segment_count : length != match->segment_count))
    return false;
  for (size_t i = 0; i < length; i++) {
    const Segment *segment = route_segment_at(match, length, i);
    if (*ids[i] && segment->kind == SEGMENT_LITERAL && strcmp(segment->text, ids[i]) != 0)
      return false;
  }
  return true;
}

bool promotion_may_open(const Cell *write, const Gate *gate) {
  const Match *match = write->match;
  if (match->segments[match->segment_count - 1].kind == SEGMENT_LITERAL) return false;
  for (guint i = 0; i < gate->paths->len; i++) {
    if (may_fit(match, gate->paths->pdata[i])) return true;
  }
  return false;
}

/* The question -------------------------------------------------------------------------------- */

/* A request of a cell, in one form. */
typedef struct Step {
  size_t cell;
  Form form;
} Step;

/* Whether the cell's own allows grant the request. */
static Term grants(Encoder *encoder, const Cell *cell, const Request *request, Setting setting) {
  Verdict verdict = verdict_of(encoder, request, cell->files[SIDE_NEW], setting);
  return ALL(encoder->logic, request->possible, form_is_elsewhere(encoder, cell, &request->route),
             verdict.allowed, verdict_by_any(encoder, &verdict, cell->own[SIDE_NEW]));
}

static Request lone_request(Encoder *encoder, const Cell *cell, Form form, const char *role) {
  encoder->traits |= cell->traits;
  Route route = form_route(encoder, cell, form, role);
  route.alone = true;
  return request_of(encoder, route, cell->method);
}

static DiffFinding ask_of_steps(Worker *worker, Step first, Step second) {
  Logic *z = worker_logic(worker);
  SolverLimits limits = worker_limits(worker);
  DiffFinding late = search_check_time(limits.deadline);
  if (late.doubt) return late;
  const Cell *cell = edits_cell(worker->edits, first.cell);
  const Ruleset *file = cell->files[SIDE_NEW];
  g_autoptr(Encoder) encoder = form_encoder_new(z, limits, cell, first.form);
  /* Otherwise any field that `==` holds still could change from 1 to 1.0, and seem to promote. */
  encoder->plain_numbers = true;
  Request write = lone_request(encoder, cell, first.form, "segment");
  Goal goal = {{file, NULL, {PRIVILEGE_MEMBER, .upcoming = true}, .kind = CLAIM_PROMOTION},
               .subjects = {{&write, cell->match}},
               .deadline = limits.deadline};
  Term is_own =
      term_equal(z, write.route.segments[write.route.length - 1]->value, write.caller.uid->value);
  goal.formula = ALL(z, is_own, grants(encoder, cell, &write, (Setting){0}));
  if (goal.formula == term_false(z)) return search_run(encoder, goal);

  cell = edits_cell(worker->edits, second.cell);
  Request gained = lone_request(encoder, cell, second.form, "next segment");
  goal.subjects[1] = (Subject){&gained, cell->match};
  Term before = verdict_of(encoder, &gained, file, (Setting){0}).allowed;
  Term stored = gained.path ? document_exists(encoder, gained.path, MOMENT_BEFORE) : term_true(z);
  goal.formula = ALL(z, goal.formula, stored, term_not(z, before),
                     grants(encoder, cell, &gained, (Setting){.changed = write.path}));
  return search_run(encoder, goal);
}

/* The written document has a path that some lookup spells out, so only those forms matter. */
static bool form_may_fit(Form form, const Gate *gate) {
  for (guint i = 0; i < gate->paths->len; i++) {
    const char *const *ids = gate->paths->pdata[i];
    size_t length = g_strv_length((char **)ids);
    bool open = is_open(ids, length);
    const char *top = length > RULE_DOCUMENTS_ROOT_SEGMENTS + (size_t)open
                          ? ids[RULE_DOCUMENTS_ROOT_SEGMENTS]
                          : "";
    bool long_enough = open || length == form.length || (form.gap && length > form.length);
    if (long_enough && (!form.collection || !*top || strcmp(top, form.collection) == 0))
      return true;
  }
  return false;
}

static DiffFinding ask_of_gate(Worker *worker, size_t write, const Gate *gate) {
  g_autoptr(GArray) writes = forms_new(edits_cell(worker->edits, write), FORMS_ALL);
  g_autoptr(GArray) gains = forms_new(edits_cell(worker->edits, gate->cell), FORMS_ALL);
  DiffFinding result = {0};
  for (guint i = 0; i < writes->len; i++) {
    const Form write_form = g_array_index(writes, Form, i);
    Step first = {write, write_form};
    for (guint j = 0; form_may_fit(first.form, gate) && j < gains->len; j++) {
      Step second = {gate->cell, g_array_index(gains, Form, j)};
      first.form.other_database = write_form.other_database || second.form.other_database;
      if (finding_merge(&result, ask_of_steps(worker, first, second)) || result.limited)
        return result;
    }
  }
  return result;
}

DiffFinding promotion_ask(Worker *worker, size_t write, const GArray *gates, size_t *opened) {
  DiffFinding result = {0};
  for (guint i = 0; i < gates->len && !result.witness && !result.limited; i++) {
    const Gate *gate = &g_array_index(gates, Gate, i);
    if (!promotion_may_open(edits_cell(worker->edits, write), gate)) continue;
    if (finding_merge(&result, ask_of_gate(worker, write, gate))) *opened = gate->cell;
  }
  return result;
}
