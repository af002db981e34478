#include "rules/diff/encode/paths.h"

#include "rules/diff/encode/strings.h"
#include "rules/eval/constant.h"

enum { MAX_FOLLOWED_INDEX = 32, DATABASE_SEGMENT = 1 };

static const Symbol *root_segment(Encoder *encoder, size_t index) {
  if (index == DATABASE_SEGMENT) return encoder->database;
  return symbol_string(encoder, index ? "documents" : "databases");
}

/* From another database the emulator can look up documents of (default). No witness relies on it.
 */
static Term fits_root(Encoder *encoder, size_t index, const Symbol *segment) {
  Logic *z = encoder->logic;
  Term same = term_equal(z, segment->value, root_segment(encoder, index)->value);
  if (index != DATABASE_SEGMENT || encoder->database->constant || same == term_true(z)) return same;
  Term reaches = term_variable(z, "reaches the default database", SORT_BOOL);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, reaches));
  Term named = term_equal(z, segment->value, symbol_string(encoder, RULE_DEFAULT_DATABASE)->value);
  return ANY(z, same, ALL(z, reaches, named));
}

static Term path_end(Logic *z) {
  return term_box(z, TAG_PATH_END, NULL);
}

static Term step(Encoder *encoder, const Symbol *segment, Term rest) {
  return term_path_step(encoder->logic, symbol_content(encoder, segment, RULE_STRING), rest);
}

static const Symbol *first_segment(Encoder *encoder, Term path) {
  Term name = term_unbox(encoder->logic, TAG_PATH_STEP, path);
  const Symbol *constant = encoder_constant_named(encoder, name);
  return constant ? constant : symbol_boxed(encoder, RULE_STRING, name);
}

Term path_known_segments(Encoder *encoder, Term path, GPtrArray *segments) {
  Logic *z = encoder->logic;
  for (; term_tag(z, path) == TAG_PATH_STEP; path = term_path_rest(z, path))
    g_ptr_array_add(segments, (void *)first_segment(encoder, path));
  return path;
}

Term path_in_database(Encoder *encoder, Term rest) {
  for (size_t i = RULE_DOCUMENTS_ROOT_SEGMENTS; i-- > 0;)
    rest = step(encoder, root_segment(encoder, i), rest);
  return rest;
}

/* The result is known to start as `path` does, for as many segments as any reference has. */
static Term append_unknown(Encoder *encoder, Term path, Term rest) {
  Logic *z = encoder->logic;
  const Term whole = APPLY(z, "append", SORT_PATH, path, rest);
  encoder_note(encoder, NOTE_APPENDED, (Note){.term = whole, .position = rest});
  Term tail = whole;
  Term goes_on = term_true(z);
  for (int i = 0; i < RULE_DOCUMENTS_ROOT_SEGMENTS + 2; i++) {
    goes_on = ALL(z, goes_on, term_has_tag(z, TAG_PATH_STEP, path));
    encoder_imply(
        encoder, goes_on,
        ALL(z, term_has_tag(z, TAG_PATH_STEP, tail),
            term_equal(z, term_unbox(z, TAG_PATH_STEP, tail), term_unbox(z, TAG_PATH_STEP, path))));
    path = term_path_rest(z, path);
    tail = term_path_rest(z, tail);
  }
  return whole;
}

static Term append(Encoder *encoder, Term path, Term rest) {
  Logic *z = encoder->logic;
  if (rest == path_end(z)) return path;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  Term unknown = path_known_segments(encoder, path, segments);
  encoder->operations += segments->len;
  if (unknown != path_end(z)) rest = append_unknown(encoder, unknown, rest);
  for (guint i = segments->len; i-- > 0;) rest = step(encoder, segments->pdata[i], rest);
  return rest;
}

/* What string() makes of a value that is no path. */
static const Symbol *as_segment(Encoder *encoder, OpaqueCall call, const Symbol *part) {
  if (part->types == TYPE(STRING)) return part;
  Expr conversion = {EXPR_BUILTIN, call.expr->span, .count = 1, .name = "string"};
  OpaqueCall convert = {.expr = arena_copy(encoder->arena, &conversion, sizeof conversion),
                        .operands = &part};
  return string_of_value(encoder, convert);
}

/* The steps of a built path, where each part that is a path brings all its segments. */
static Term splice_parts(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term steps = path_end(z);
  for (size_t i = call.expr->count; i-- > 0;) {
    const Symbol *part = call.operands[i];
    Term is_path = symbol_is(encoder, part, TYPE(PATH));
    Term spliced = is_path == term_false(z)
                       ? NULL
                       : append(encoder, symbol_content(encoder, part, RULE_PATH), steps);
    Term single =
        is_path == term_true(z) ? NULL : step(encoder, as_segment(encoder, call, part), steps);
    steps = term_if(z, is_path, spliced, single);
  }
  return steps;
}

void paths_refine(Encoder *encoder) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_OPAQUE]->len; i < count; i++) {
    const Note *note = encoder_note_at(encoder, NOTE_OPAQUE, i);
    if (note->expr->kind != EXPR_PATH || note->a->types != TYPE(PATH)) continue;
    Term built = ALL(z, note->position, term_not(z, note->a->failed));
    if (!solver_holds(encoder->solver, built)) continue;
    encoder->file = note->file;
    Term steps = splice_parts(encoder, (OpaqueCall){note->expr, .operands = note->operands});
    encoder_imply(encoder, built,
                  term_equal(z, symbol_content(encoder, note->a, RULE_PATH), steps));
  }
}

const Symbol *path_build(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term steps = path_end(z);
  Term valid = term_true(z);
  /* A part that is a path in some requests only, or an open one, leaves the whole unknown there. */
  Term irregular = term_false(z);
  for (size_t i = call.expr->count; i-- > 0;) {
    const Symbol *part = call.operands[i];
    if (part->types == TYPE(PATH)) {
      steps = append(encoder, symbol_content(encoder, part, RULE_PATH), steps);
      continue;
    }
    irregular = ANY(z, irregular, symbol_is(encoder, part, TYPE(PATH) | TYPE(PLACEHOLDER)));
    const Symbol *segment = as_segment(encoder, call, part);
    valid = ALL(z, valid, term_not(z, segment->failed));
    steps = step(encoder, segment, steps);
    if (part->types != TYPE(STRING))
      solver_prefer(encoder->solver, PRIORITY_READABLE, symbol_is(encoder, part, TYPE(STRING)));
  }
  const Symbol *path = symbol_provided(encoder, valid, symbol_path(encoder, steps));
  if (irregular == term_false(z)) return path;
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, irregular));
  Types types = TYPE(PATH);
  call.applies = irregular;
  for (size_t i = 0; i < call.expr->count; i++) {
    if (call.operands[i]->types == TYPE(PLACEHOLDER))
      return opaque_attempt(encoder, call, TYPE(PLACEHOLDER));
    types |= call.operands[i]->types & TYPE(PLACEHOLDER);
  }
  return symbol_choose(encoder, irregular, opaque_attempt(encoder, call, types), path);
}

const Symbol *path_segment(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const RuleValue *index = call.operands[1]->constant;
  if (!index || index->integer > MAX_FOLLOWED_INDEX)
    return opaque_attempt(encoder, call, TYPE(STRING));
  Term path = symbol_content(encoder, call.operands[0], RULE_PATH);
  Term there = ALL(z, term_bool(z, index->integer >= 0), term_has_tag(z, TAG_PATH_STEP, path));
  for (int64_t i = 0; i < index->integer; i++) {
    path = term_path_rest(z, path);
    there = ALL(z, there, term_has_tag(z, TAG_PATH_STEP, path));
  }
  return symbol_provided(encoder, there, first_segment(encoder, path));
}

const Symbol *path_slice(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  Term path = symbol_content(encoder, call.operands[0], RULE_PATH);
  bool known = path_known_segments(encoder, path, segments) == path_end(z);
  /* Slicing the list of their places tells which segments are kept. */
  const RuleValue **places = ARENA_NEW(encoder->arena, const RuleValue *, segments->len);
  for (guint i = 0; i < segments->len; i++) places[i] = rule_int(encoder->arena, i);
  const RuleValue *operands[3] = {rule_items(encoder->arena, RULE_LIST, places, segments->len)};
  for (size_t i = 1; i < G_N_ELEMENTS(operands); i++) {
    operands[i] = call.operands[i] ? call.operands[i]->constant : NULL;
    known = known && (operands[i] || !call.operands[i]);
  }
  if (!known) return opaque_attempt(encoder, call, TYPE(PATH));
  const RuleValue *kept = rules_apply(encoder->arena, call.expr, operands);
  if (kept->type == RULE_ERROR) return symbol_error(encoder);
  Term steps = path_end(z);
  for (size_t i = kept->length; i-- > 0;)
    steps = step(encoder, segments->pdata[kept->items[i]->integer], steps);
  return symbol_path(encoder, steps);
}

const Symbol *path_binding(Encoder *encoder, OpaqueCall call) {
  const Symbol *path = call.operands[0];
  bool built = path->shape == SHAPE_PATH || path->origins & ORIGIN_COMPUTED;
  if (!(encoder->traits & TRAIT_BINDING) || !built) return symbol_error(encoder);
  /* Equal paths can have different bindings, so this is no function of the path. */
  Logic *z = encoder->logic;
  const char *name = arena_format(encoder->arena, "binding %zu", encoder->operations++);
  const Symbol *bound = symbol_opaque(encoder, term_variable(z, name, SORT_VALUE),
                                      TYPE(STRING) | TYPE(PATH), ORIGIN_COMPUTED);
  return symbol_provided(encoder, term_variable(z, name, SORT_BOOL), bound);
}

Term path_is_id(Encoder *encoder, const Symbol *string) {
  return term_not(encoder->logic,
                  string_matches_text(encoder, string, "(?s)|\\.\\.?|__.*__|.*[/\\x00].*"));
}

Term path_names_document(Encoder *encoder, Term path) {
  Logic *z = encoder->logic;
  Term named = APPLY(z, "names a document", SORT_BOOL, path);
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  if (path_known_segments(encoder, path, segments) != path_end(z)) return named;
  Term valid = term_bool(z, segments->len > RULE_DOCUMENTS_ROOT_SEGMENTS && segments->len % 2);
  Term real =
      ANY(z, document_exists(encoder, path, MOMENT_BEFORE), document_is_written(encoder, path));
  for (guint i = 0; i < segments->len; i++) {
    const Symbol *segment = segments->pdata[i];
    if (i < RULE_DOCUMENTS_ROOT_SEGMENTS) {
      valid = ALL(z, valid, fits_root(encoder, i, segment));
      continue;
    }
    /* A lookup refuses only an empty id. Others that no document can have find nothing. */
    if (i % 2 == 0)
      valid = ALL(z, valid,
                  term_not(z, term_equal(z, segment->value, symbol_string(encoder, "")->value)));
    encoder_imply(encoder, real, path_is_id(encoder, segment));
    solver_prefer(encoder->solver, PRIORITY_READABLE, path_is_id(encoder, segment));
  }
  solver_assume(encoder->solver, term_equal(z, named, valid));
  return valid;
}

/* Documents ----------------------------------------------------------------------------------- */

Term missing_is_null(Encoder *encoder) {
  Term reading = term_variable(encoder->logic, "missing is null", SORT_BOOL);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, reading);
  return reading;
}

Term document_exists(Encoder *encoder, Term path, Moment moment) {
  return APPLY(encoder->logic, moment == MOMENT_AFTER ? "exists after" : "exists", SORT_BOOL, path);
}

Term document_is_written(Encoder *encoder, Term path) {
  return APPLY(encoder->logic, "written", SORT_BOOL, path);
}

const Symbol *document_fields(Encoder *encoder, Term path, Moment moment) {
  Logic *z = encoder->logic;
  Term name = APPLY(z, moment == MOMENT_AFTER ? "fields after" : "fields", SORT_NAME, path);
  const Symbol *fields = symbol_opaque(encoder, term_box(z, RULE_MAP, name), TYPE(MAP),
                                       moment == MOMENT_AFTER ? ORIGIN_WRITTEN : ORIGIN_STORED);
  encoder_note(encoder, NOTE_INPUT, (Note){.a = fields});
  return fields;
}

const Symbol *document_resource(Encoder *encoder, Term path, Moment moment) {
  Logic *z = encoder->logic;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  bool known = path_known_segments(encoder, path, segments) == path_end(z) && segments->len;
  const Symbol *id = symbol_boxed(encoder, RULE_STRING, APPLY(z, "last segment", SORT_NAME, path));
  if (known) {
    const Symbol *last = segments->pdata[segments->len - 1];
    solver_assume(encoder->solver, term_equal(z, id->value, last->value));
    id = last;
  }
  return SHAPED(encoder, SHAPE_MAP, symbol_string(encoder, "__name__"), symbol_path(encoder, path),
                symbol_string(encoder, "data"), document_fields(encoder, path, moment),
                symbol_string(encoder, "id"), id);
}
