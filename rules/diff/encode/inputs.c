#include "rules/diff/encode/inputs.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/numbers.h"
#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/strings.h"
#include "rules/diff/encode/times.h"

#include <float.h>
#include <math.h>

enum { PLAIN_NUMBER = 1000000, NANOS_PER_MICROSECOND = RULE_SECOND / RIFFLE_SECOND };

/* The starts of 2001 and 2100, between which any clock is taken to lie. */
#define LONG_AGO ((Nanoseconds)978307200 * RULE_SECOND)
#define FAR_AHEAD ((Nanoseconds)4102444800 * RULE_SECOND)
#define LATELY ((Nanoseconds)1767225600 * RULE_SECOND)

static Term has_tag(Encoder *encoder, const Symbol *input, Tag tag) {
  return term_has_tag(encoder->logic, tag, input->value);
}

static Term is_between(Logic *z, Term real, double limit) {
  return ALL(z, term_at_most(z, term_real(z, -limit), real),
             term_at_most(z, real, term_real(z, limit)));
}

static void refine_int(Encoder *encoder, const Symbol *input) {
  Logic *z = encoder->logic;
  Term is_int = has_tag(encoder, input, RULE_INT);
  Term integer = symbol_content(encoder, input, RULE_INT);
  encoder_imply(encoder, is_int, term_within(z, integer, INT64_MIN, INT64_MAX));
  /* Narrowest first, as the oldest preference is the first to go. */
  static const int PLAIN[][2] = {{0, 9}, {-99, 999}, {-PLAIN_NUMBER, PLAIN_NUMBER}};
  for (size_t i = 0; i < G_N_ELEMENTS(PLAIN); i++)
    solver_prefer(encoder->solver, PRIORITY_READABLE,
                  term_implies(z, is_int, term_within(z, integer, PLAIN[i][0], PLAIN[i][1])));
}

static void refine_float(Encoder *encoder, const Symbol *input) {
  Logic *z = encoder->logic;
  Solver *solver = encoder->solver;
  Term is_real = has_tag(encoder, input, RULE_FLOAT);
  Term real = symbol_content(encoder, input, RULE_FLOAT);
  Term in_json = ALL(z, term_not(z, has_tag(encoder, input, TAG_NAN)),
                     term_implies(z, is_real, is_between(z, real, DBL_MAX)));
  encoder_imply(encoder, is_real, is_between(z, real, INFINITY));
  solver_prefer(solver, PRIORITY_REPLAYABLE, in_json);
  solver_prefer(solver, PRIORITY_READABLE, term_not(z, symbol_is(encoder, input, TYPE(FLOAT))));
  solver_prefer(solver, PRIORITY_READABLE,
                term_implies(z, is_real, is_between(z, real, PLAIN_NUMBER)));
  solver_prefer(solver, PRIORITY_REPLAYABLE, term_not(z, has_tag(encoder, input, TAG_MINUS_ZERO)));
  if (input->origins == ORIGIN_TOKEN)
    solver_assume(solver, ALL(z, in_json, term_not(z, has_tag(encoder, input, TAG_MINUS_ZERO))));
  if (!solver_holds(solver, is_real)) return;
  double number = numeral_to_double(z, solver_value(solver, real));
  Term nearest = term_real(z, number);
  /* No double lies between two neighbours. */
  encoder_imply(encoder, is_real,
                ANY(z, term_equal(z, real, nearest),
                    term_at_most(z, real, term_real(z, nextafter(number, -INFINITY))),
                    term_at_most(z, term_real(z, nextafter(number, INFINITY)), real)));
  if (solver_value(solver, real) != nearest)
    solver_prefer(solver, PRIORITY_GUESS, term_implies(z, is_real, term_equal(z, real, nearest)));
  if (input->origins != ORIGIN_TOKEN || number != floor(number) ||
      fabs(number) >= -(double)INT64_MIN)
    return;
  /* A whole number in a token arrives as an int. */
  encoder_imply(encoder, is_real, term_not(z, term_equal(z, real, nearest)));
  solver_prefer(solver, PRIORITY_GUESS,
                ANY(z, term_equal(z, real, term_real(z, number - 0.5)),
                    term_equal(z, real, term_real(z, number + 0.5))));
}

static void refine_timestamp(Encoder *encoder, const Symbol *input, const Request *request) {
  Logic *z = encoder->logic;
  Term is_timestamp = has_tag(encoder, input, RULE_TIMESTAMP);
  Term nanos = symbol_content(encoder, input, RULE_TIMESTAMP);
  Term micros = APPLY(z, "microseconds", SORT_INT, input->value);
  encoder_imply(encoder, is_timestamp, time_is_in_range(z, RULE_TIMESTAMP, nanos));
  /* Documents keep whole microseconds. A filter can be finer, though a suite's cannot. */
  Term whole = term_implies(
      z, is_timestamp,
      term_equal(z, nanos, term_multiply(z, term_int(z, NANOS_PER_MICROSECOND), micros)));
  if (request->method == METHOD_LIST)
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE, whole);
  else
    solver_assume(encoder->solver, whole);
  /* A write can ask for the server's time. Any other time keeps its side of the clock if far off.
   */
  Term is_now = input->origins == ORIGIN_WRITTEN
                    ? term_equal(z, input->value, request->caller.time->value)
                    : term_false(z);
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                ANY(z, term_not(z, is_timestamp), is_now,
                    term_not(z, term_within(z, nanos, LONG_AGO + 1, FAR_AHEAD - 1))));
}

static void refine_reference(Encoder *encoder, const Symbol *input) {
  Logic *z = encoder->logic;
  Term rest = term_box(z, TAG_PATH_END, NULL);
  for (int i = 0; i < 2; i++)
    rest =
        term_path_step(z, APPLY(z, i ? "collection of" : "id of", SORT_NAME, input->value), rest);
  Term plain = path_in_database(encoder, rest);
  Term is_path = has_tag(encoder, input, RULE_PATH);
  Term path = symbol_content(encoder, input, RULE_PATH);
  solver_prefer(encoder->solver, PRIORITY_READABLE, term_not(z, is_path));
  solver_prefer(
      encoder->solver, PRIORITY_BUILDABLE,
      term_implies(z, is_path,
                   ALL(z, term_equal(z, path, plain), path_names_document(encoder, plain))));
  /* A reference may be to another database, but it has the form of a document's path. */
  for (int i = 0; i < RULE_DOCUMENTS_ROOT_SEGMENTS + 2; i++) {
    encoder_imply(encoder, is_path, term_has_tag(z, TAG_PATH_STEP, path));
    if (i == 0 || i == 2)
      encoder_imply(
          encoder, is_path,
          term_equal(z, term_unbox(z, TAG_PATH_STEP, path), term_unbox(z, TAG_PATH_STEP, plain)));
    path = term_path_rest(z, path);
    plain = term_path_rest(z, plain);
  }
}

/* Firestore stores no list directly inside a list. A token may have one, and a filter might. */
static void refine_list(Encoder *encoder, const Symbol *input, const Request *request) {
  Logic *z = encoder->logic;
  Solver *solver = encoder->solver;
  const Note *item = NULL;
  EACH_NOTE(item, encoder, NOTE_ITEM) {
    Term nested = ALL(z, item->term, term_equal(z, item->a->value, input->value),
                      symbol_is(encoder, item->b, TYPE(LIST)));
    if (!solver_holds(solver, nested)) continue;
    if (input->origins & ORIGIN_TOKEN || request->method == METHOD_LIST)
      solver_prefer(solver, PRIORITY_BUILDABLE, term_not(z, nested));
    else
      solver_assume(solver, term_not(z, nested));
  }
}

static void refine_keys(Encoder *encoder, const Request *request) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_ENTRY]->len; i < count; i++) {
    const Note *entry = encoder_note_at(encoder, NOTE_ENTRY, i);
    if (!solver_holds(encoder->solver, entry->term)) continue;
    if (!(entry->a->origins & ~(unsigned)(ORIGIN_STORED | ORIGIN_WRITTEN)))
      encoder_imply(encoder, entry->term,
                    term_not(z, string_matches_text(encoder, entry->b, "(?s)|__.*__")));
    if (request->method != METHOD_LIST || entry->a->value != request->query.order->value) continue;
    Term direction = map_value(encoder, entry->a, entry->b)->value;
    encoder_imply(encoder, entry->term,
                  ANY(z, term_equal(z, direction, symbol_string(encoder, "ASC")->value),
                      term_equal(z, direction, symbol_string(encoder, "DESC")->value)));
  }
}

/* A size that cannot be small should still be no larger than it must. */
static void refine_sizes(Encoder *encoder) {
  enum { SMALLEST_CAP = 16, LARGEST_CAP = 1 << 20, GROWTH = 4 };
  Logic *z = encoder->logic;
  const Note *size = NULL;
  EACH_NOTE(size, encoder, NOTE_SIZE) {
    for (int cap = SMALLEST_CAP; cap <= LARGEST_CAP; cap *= GROWTH) {
      Term small = term_at_most(z, size->term, term_int(z, cap));
      if (solver_holds(encoder->solver, small)) break;
      solver_prefer(encoder->solver, cap == LARGEST_CAP ? PRIORITY_BUILDABLE : PRIORITY_READABLE,
                    small);
    }
  }
}

/* Steers a list of names towards one that a client can send. */
static void refine_names(Encoder *encoder, const Symbol *names) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_ITEM]->len; i < count; i++) {
    const Note *item = encoder_note_at(encoder, NOTE_ITEM, i);
    if (item->a->value != names->value) continue;
    Term plain = string_matches_text(encoder, item->b, "[A-Za-z]\\w*(\\.[A-Za-z]\\w*)*");
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_implies(z, item->term, plain));
  }
}

/* A write that names its fields changes no others, and those of its transforms are among them. */
static void refine_masks(Encoder *encoder, const Request *request) {
  Logic *z = encoder->logic;
  const Symbol *mask = request_mask(encoder, request->path, false);
  const Symbol *transforms = request_mask(encoder, request->path, true);
  const Symbol *after = document_fields(encoder, request->path, MOMENT_AFTER);
  const Symbol *changed = request->method == METHOD_CREATE
                              ? SHAPED(encoder, SHAPE_KEYS, after)
                              : SHAPED(encoder, SHAPE_AFFECTED, after,
                                       document_fields(encoder, request->path, MOMENT_BEFORE));
  refine_names(encoder, mask);
  refine_names(encoder, transforms);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE,
                ANY(z, symbol_is(encoder, mask, TYPE(NULL)), group_within(encoder, changed, mask)));
  solver_prefer(
      encoder->solver, PRIORITY_BUILDABLE,
      ANY(z, symbol_is(encoder, transforms, TYPE(NULL)),
          ALL(z, symbol_is(encoder, mask, TYPE(LIST)), group_within(encoder, transforms, mask),
              term_less(z, term_int(z, 0), size_of(encoder, transforms)))));
}

void inputs_refine(Encoder *encoder, const Request *request) {
  Logic *z = encoder->logic;
  bool sets = request->method == METHOD_CREATE || request->method == METHOD_UPDATE;
  if (sets && encoder->traits & TRAIT_MASK) refine_masks(encoder, request);
  if (request->method == METHOD_LIST) refine_names(encoder, request->query.selection);
  for (size_t i = 0, count = encoder->notes[NOTE_INPUT]->len; i < count; i++) {
    const Symbol *input = encoder_note_at(encoder, NOTE_INPUT, i)->a;
    /* So `size() + 1` never overflows. */
    Term fits = term_at_most(z, APPLY(z, "size", SORT_INT, input->value), term_int(z, INT32_MAX));
    if (!solver_holds(encoder->solver, fits)) solver_assume(encoder->solver, fits);
    switch (symbol_model_type(encoder, input)) {
    case RULE_LIST: refine_list(encoder, input, request); break;
    case RULE_INT: refine_int(encoder, input); break;
    case RULE_FLOAT: refine_float(encoder, input); break;
    case RULE_TIMESTAMP: refine_timestamp(encoder, input, request); break;
    case RULE_PATH: refine_reference(encoder, input); break;
    case RULE_VECTOR:
      solver_prefer(encoder->solver, PRIORITY_BUILDABLE,
                    term_not(z, has_tag(encoder, input, RULE_VECTOR)));
      break;
    case RULE_BYTES:
    case RULE_LATLNG:
    case RULE_CONSTRAINT:
      solver_prefer(
          encoder->solver, PRIORITY_READABLE,
          term_not(z, symbol_is(encoder, input, TYPE(BYTES) | TYPE(LATLNG) | TYPE(CONSTRAINT))));
      break;
    default: break;
    }
  }
  refine_keys(encoder, request);
  refine_sizes(encoder);
  /* If the clock cannot stand at its default, the next best is a time soon after. */
  Term now = symbol_content(encoder, request->caller.time, RULE_TIMESTAMP);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_within(z, now, LATELY, FAR_AHEAD));
}

void inputs_prefer_a_change(Encoder *encoder, const Request *request) {
  if (request->method != METHOD_UPDATE) return;
  Logic *z = encoder->logic;
  const Symbol *before = document_fields(encoder, request->path, MOMENT_BEFORE);
  const Symbol *after = document_fields(encoder, request->path, MOMENT_AFTER);
  const Symbol *key = symbol_boxed(encoder, RULE_STRING, term_variable(z, "changed", SORT_NAME));
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                ALL(z, map_has(encoder, after, key),
                    group_holds(encoder, SHAPED(encoder, SHAPE_AFFECTED, after, before), key)));
}
