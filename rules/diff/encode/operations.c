#include "rules/diff/encode/operations.h"

#include "rules/diff/encode/access.h"
#include "rules/diff/encode/comparison.h"
#include "rules/diff/encode/numbers.h"
#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/strings.h"
#include "rules/diff/encode/times.h"
#include "rules/eval/constant.h"
#include "rules/eval/library.h"

#include <string.h>

enum { MAX_TYPED_OPERANDS = 4 };

typedef const Symbol *Encoding(Encoder *encoder, OpaqueCall call);

/* Of the rows with one name, at most one fits any operands; if none does, that is an error. */
typedef struct Overload {
  const char *name;
  Types operands[MAX_TYPED_OPERANDS];
  Encoding *encode;
  unsigned variant;
} Overload;

static const Symbol *itself(G_GNUC_UNUSED Encoder *encoder, OpaqueCall call) {
  return call.operands[0];
}

/* For these two the variant is the Types of the result. */
static const Symbol *unknown(Encoder *encoder, OpaqueCall call) {
  return opaque_result(encoder, call, call.variant);
}

static const Symbol *unknown_or_error(Encoder *encoder, OpaqueCall call) {
  return opaque_attempt(encoder, call, call.variant);
}

static const Symbol *logical_not(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  return symbol_bool(encoder,
                     term_equal(z, call.operands[0]->value, term_box(z, RULE_BOOL, term_false(z))));
}

static const Symbol *has_type(Encoder *encoder, OpaqueCall call) {
  Types types = strcmp(call.expr->name, "number") == 0 ? TYPES_NUMBER : 0;
  for (RuleType type = 0; type < RULE_PLACEHOLDER; type++) {
    if (type != RULE_SET && strcmp(call.expr->name, rule_type_name(type)) == 0) types = 1U << type;
  }
  if (types == TYPE(PATH)) types |= TYPE(PLACEHOLDER);
  return symbol_bool(encoder, symbol_is(encoder, call.operands[0], types));
}

static const Symbol *add_strings(Encoder *encoder, OpaqueCall call) {
  return string_join(encoder, call.operands[0], call.operands[1]);
}

#define ANYTHING TYPES_ALL
#define NUMBER TYPES_NUMBER
#define INT TYPE(INT)
#define STRING TYPE(STRING)
#define BYTES TYPE(BYTES)
#define INSTANT TYPE(TIMESTAMP)
#define SPAN TYPE(DURATION)
#define POINT TYPE(LATLNG)
#define PATH TYPE(PATH)
#define LIST TYPE(LIST)
#define SET TYPE(SET)
#define MAP TYPE(MAP)
#define DIFF TYPE(MAP_DIFF)
#define BOUND (INT | TYPE(NULL))

static const Overload OVERLOADS[] = {
    {".", {MAP}, access_map, 0},
    {".", {PATH}, path_binding, 0},
    {"[]", {PATH, STRING}, path_binding, 0},
    {"[]", {MAP, STRING}, access_map, 0},
    {"[]", {LIST, INT}, access_list, 0},
    {"[]", {STRING, INT}, access_string, 0},
    {"[]", {PATH, INT}, path_segment, 0},
    {"[:]", {STRING, BOUND, BOUND}, access_string, 0},
    {"[:]", {LIST, BOUND, BOUND}, access_slice_of_list, 0},
    {"[:]", {PATH, BOUND, BOUND}, path_slice, 0},
    {"is", {ANYTHING}, has_type, 0},
    {"!", {TYPE(BOOL)}, logical_not, 0},
    {"negate", {NUMBER}, number_negate, 0},
    {"negate", {SPAN}, duration_negate, 0},
    {"compare", {ANYTHING, ANYTHING}, comparison_of, 0},
    {"in", {ANYTHING, LIST}, collection_has, false},
    {"in", {ANYTHING & ~TYPE(CONSTRAINT), SET}, collection_has, false},
    {"in", {STRING, MAP}, collection_has, true},
    {"in", {ANYTHING, TYPE(CONSTRAINT)}, constraint_holds, 0},
    {"+", {NUMBER, NUMBER}, numbers_calculate, 0},
    {"+", {STRING, STRING}, add_strings, 0},
    {"+", {INSTANT, SPAN}, times_calculate, TIME_OPERANDS(TIMESTAMP, DURATION)},
    {"+", {SPAN, INSTANT}, times_calculate, TIME_OPERANDS(DURATION, TIMESTAMP)},
    {"+", {SPAN, SPAN}, times_calculate, TIME_OPERANDS(DURATION, DURATION)},
    {"-", {NUMBER, NUMBER}, numbers_calculate, 0},
    {"-", {INSTANT, SPAN}, times_calculate, TIME_OPERANDS(TIMESTAMP, DURATION)},
    {"-", {INSTANT, INSTANT}, times_calculate, TIME_OPERANDS(TIMESTAMP, TIMESTAMP)},
    {"-", {SPAN, SPAN}, times_calculate, TIME_OPERANDS(DURATION, DURATION)},
    {"scale", {NUMBER, NUMBER}, numbers_calculate, 0},

    {".size", {STRING | BYTES | LIST | MAP}, collection_size, 0},
    {".size", {SET}, collection_size, 0},
    {".hasAll", {LIST, LIST}, collection_contains, CONTAINS_ALL},
    {".hasAll", {SET, LIST}, collection_contains, CONTAINS_ALL},
    {".hasAll", {SET, SET}, collection_contains, CONTAINS_ALL},
    {".hasAny", {LIST, LIST}, collection_contains, CONTAINS_ANY},
    {".hasAny", {SET, LIST}, collection_contains, CONTAINS_ANY},
    {".hasAny", {SET, SET}, collection_contains, CONTAINS_ANY},
    {".hasAny", {TYPE(CONSTRAINT), LIST}, constraint_holds_any, 0},
    {".hasOnly", {LIST, LIST}, collection_contains, CONTAINS_ONLY},
    {".hasOnly", {SET, LIST}, collection_contains, CONTAINS_ONLY},
    {".hasOnly", {SET, SET}, collection_contains, CONTAINS_ONLY},
    {".keys", {MAP}, collection_derive, SHAPE_KEYS},
    {".values", {MAP}, collection_values, 0},
    {".get", {MAP, STRING, ANYTHING}, collection_get, false},
    {".get", {MAP, LIST, ANYTHING}, collection_get, true},
    {".diff", {MAP, MAP}, collection_derive, SHAPE_DIFF},
    {".affectedKeys", {DIFF}, collection_derive, SHAPE_AFFECTED},
    {".addedKeys", {DIFF}, collection_derive, SHAPE_ADDED},
    {".removedKeys", {DIFF}, collection_derive, SHAPE_REMOVED},
    {".changedKeys", {DIFF}, collection_derive, SHAPE_CHANGED},
    {".unchangedKeys", {DIFF}, collection_derive, SHAPE_UNCHANGED},
    {".removeAll", {LIST, LIST}, collection_derive, SHAPE_REMOVE_ALL},
    {".concat", {LIST, LIST}, collection_derive, SHAPE_CONCAT},
    {".toSet", {LIST}, collection_derive, SHAPE_SET},
    {".difference", {SET, SET}, collection_derive, SHAPE_DIFFERENCE},
    {".intersection", {SET, SET}, collection_derive, SHAPE_INTERSECTION},
    {".union", {SET, SET}, collection_derive, SHAPE_UNION},
    {".join", {LIST, STRING}, unknown_or_error, STRING},

    {".matches", {STRING, STRING}, string_method_matches, 0},
    {".split", {STRING, STRING}, string_method_split, 0},
    {".lower", {STRING}, string_method_lower, 0},
    {".upper", {STRING}, string_method_upper, 0},
    {".trim", {STRING}, string_method_trim, 0},
    {".replace", {STRING, STRING, STRING}, unknown_or_error, STRING},
    {".toUtf8", {STRING}, string_method_to_utf8, 0},
    {".toBase64", {BYTES}, unknown, STRING},
    {".toHexString", {BYTES}, unknown, STRING},
    {"string", {ANYTHING}, string_of_value, 0},
    {"hashing.md5", {STRING | BYTES}, unknown, BYTES},
    {"hashing.sha256", {STRING | BYTES}, unknown, BYTES},
    {"hashing.crc32", {STRING | BYTES}, unknown, BYTES},
    {"hashing.crc32c", {STRING | BYTES}, unknown, BYTES},
    {"path", {STRING}, unknown_or_error, PATH | TYPE(PLACEHOLDER)},

    {"int", {INT}, itself, 0},
    {"int", {TYPE(FLOAT)}, number_to_whole, WHOLE_TOWARDS_ZERO},
    {"int", {STRING}, unknown_or_error, INT},
    {"float", {INT}, number_to_float, 0},
    {"float", {TYPE(FLOAT)}, itself, 0},
    {"float", {STRING}, unknown_or_error, TYPE(FLOAT)},
    {"math.abs", {NUMBER}, number_magnitude, 0},
    {"math.floor", {NUMBER}, number_to_whole, WHOLE_BELOW},
    {"math.ceil", {NUMBER}, number_to_whole, WHOLE_ABOVE},
    {"math.round", {NUMBER}, number_to_whole, WHOLE_NEAREST},
    {"math.isNaN", {NUMBER}, number_is_nan, 0},
    {"math.isInfinity", {NUMBER}, number_is_infinity, 0},
    {"vector", {LIST}, unknown_or_error, TYPE(VECTOR)},
    {"math.sqrt", {NUMBER}, unknown, TYPE(FLOAT)},
    {"math.pow", {NUMBER, NUMBER}, unknown, TYPE(FLOAT)},
    {"latlng.value", {NUMBER, NUMBER}, unknown_or_error, POINT},
    {".latitude", {POINT}, number_coordinate, 90},
    {".longitude", {POINT}, number_coordinate, 180},
    {".distance", {POINT, POINT}, number_distance, 0},

    {".year", {INSTANT}, timestamp_field, TIME_YEAR},
    {".month", {INSTANT}, timestamp_field, TIME_MONTH},
    {".day", {INSTANT}, timestamp_field, TIME_DAY},
    {".dayOfWeek", {INSTANT}, timestamp_field, TIME_DAY_OF_WEEK},
    {".dayOfYear", {INSTANT}, timestamp_field, TIME_DAY_OF_YEAR},
    {".hours", {INSTANT}, timestamp_field, TIME_HOURS},
    {".minutes", {INSTANT}, timestamp_field, TIME_MINUTES},
    {".seconds", {INSTANT}, timestamp_field, TIME_SECONDS},
    {".seconds", {SPAN}, duration_field, TIME_SECONDS},
    {".nanos", {INSTANT}, timestamp_field, TIME_NANOS},
    {".nanos", {SPAN}, duration_field, TIME_NANOS},
    {".toMillis", {INSTANT}, timestamp_field, TIME_MILLIS},
    {".date", {INSTANT}, timestamp_field, TIME_DATE},
    {".time", {INSTANT}, timestamp_field, TIME_OF_DAY},
    {"timestamp.value", {INT}, timestamp_from_millis, 0},
    {"timestamp.value", {STRING}, unknown_or_error, INSTANT},
    {"timestamp.date", {INT, INT, INT}, timestamp_from_date, 0},
    {"duration.value", {INT, STRING}, duration_from_units, 0},
    {"duration.time", {INT, INT, INT, INT}, duration_from_time, 0},
    {"duration.abs", {SPAN}, duration_magnitude, 0},
};

static const char *overload_name(Encoder *encoder, const Expr *expr) {
  static const char *const OPERATORS[] = {
      [EXPR_FIELD] = ".", [EXPR_INDEX] = "[]", [EXPR_SLICE] = "[:]",
      [EXPR_IS] = "is",   [EXPR_NOT] = "!",    [EXPR_NEGATE] = "negate",
      [EXPR_IN] = "in",   [EXPR_ADD] = "+",    [EXPR_SUBTRACT] = "-"};
  if (expr->kind == EXPR_BUILTIN) return expr->name;
  if (expr->kind == EXPR_METHOD) return arena_format(encoder->arena, ".%s", expr->name);
  if (expr->kind >= EXPR_MULTIPLY) return "scale";
  return OPERATORS[expr->kind] ? OPERATORS[expr->kind] : "compare";
}

static const Symbol *try_overload(Encoder *encoder, const Overload *overload, OpaqueCall call,
                                  const Symbol *otherwise) {
  Logic *z = encoder->logic;
  size_t count = call.expr->count;
  if (count > MAX_TYPED_OPERANDS || (count < MAX_TYPED_OPERANDS && overload->operands[count]))
    return otherwise;
  Term fits = term_true(z);
  bool lacks_parts = false;
  for (size_t i = 0; i < count; i++) {
    const Symbol *operand = call.operands[i];
    if (!operand) continue;
    Types types = overload->operands[i];
    fits = ALL(z, fits, symbol_is(encoder, operand, types));
    lacks_parts |= (types == SET || types == DIFF) && operand->shape == SHAPE_OPAQUE;
  }
  if (fits == term_false(z)) return otherwise;
  call.variant = overload->variant;
  call.applies = fits;
  return symbol_choose(encoder, fits,
                       lacks_parts ? opaque_attempt(encoder, call, TYPES_ALL)
                                   : overload->encode(encoder, call),
                       otherwise);
}

static const Symbol *dispatch_overloads(Encoder *encoder, OpaqueCall call) {
  const Expr *expr = call.expr;
  const char *name = overload_name(encoder, expr);
  const Symbol *result = NULL;
  for (size_t i = G_N_ELEMENTS(OVERLOADS); i-- > 0;) {
    if (OVERLOADS[i].name[0] == name[0] && strcmp(OVERLOADS[i].name, name) == 0)
      result = try_overload(encoder, &OVERLOADS[i], call, result ? result : symbol_error(encoder));
  }
  if (result) return result;
  bool count_fits = false;
  if (!library_knows(expr, &count_fits) || !count_fits) return symbol_error(encoder);
  return strcmp(name, "debug") == 0 ? call.operands[0] : opaque_attempt(encoder, call, TYPES_ALL);
}

static const Symbol *build_map(Encoder *encoder, OpaqueCall call) {
  const Symbol **parts =
      arena_copy(encoder->arena, call.operands, call.expr->count * sizeof *parts);
  Term valid = term_true(encoder->logic);
  for (size_t i = 0; i < call.expr->count; i += 2) {
    valid = ALL(encoder->logic, valid, symbol_is(encoder, parts[i], STRING));
    if (parts[i]->types != STRING)
      parts[i] = symbol_boxed(encoder, RULE_STRING, symbol_content(encoder, parts[i], RULE_STRING));
  }
  return symbol_provided(encoder, valid,
                         symbol_shaped(encoder, SHAPE_MAP, parts, call.expr->count));
}

/* The evaluator's own result if every operand is a constant, or NULL. */
static const Symbol *fold(Encoder *encoder, OpaqueCall call) {
  const RuleValue **values = ARENA_NEW(encoder->arena, const RuleValue *, call.expr->count);
  for (size_t i = 0; i < call.expr->count; i++) {
    if (call.operands[i] && !call.operands[i]->constant) return NULL;
    values[i] = call.operands[i] ? call.operands[i]->constant : NULL;
  }
  const RuleValue *value = rules_apply(encoder->arena, call.expr, values);
  /* A few functions can double a constant again and again. */
  encoder->operations +=
      value ? value->weight / ENCODER_BYTES_PER_OPERATION : ENCODER_MAX_OPERATIONS;
  return encoder->operations > ENCODER_MAX_OPERATIONS ? symbol_error(encoder)
                                                      : symbol_constant(encoder, value);
}

/* The operation on each side of the first operand that is a choice, or NULL if none is. */
static const Symbol *distribute(Encoder *encoder, OpaqueCall call) {
  for (size_t i = 0; i < call.expr->count; i++) {
    const Symbol *choice = call.operands[i];
    if (!choice || choice->shape != SHAPE_CHOICE) continue;
    const Symbol *results[2];
    for (size_t side = 0; side < 2; side++) {
      const Symbol **operands =
          arena_copy(encoder->arena, call.operands, call.expr->count * sizeof *operands);
      operands[i] = choice->parts[side];
      results[side] = operate(encoder, call.expr, operands);
    }
    return symbol_choose(encoder, choice->condition, results[0], results[1]);
  }
  return NULL;
}

static const Symbol *operate_on_values(Encoder *encoder, OpaqueCall call) {
  const Symbol *result = fold(encoder, call);
  if (result) return result;
  if (call.expr->kind == EXPR_LIST)
    return symbol_shaped(encoder, SHAPE_LIST, call.operands, call.expr->count);
  if (call.expr->kind == EXPR_MAP) return build_map(encoder, call);
  result = distribute(encoder, call);
  if (result) return result;
  return call.expr->kind == EXPR_PATH ? path_build(encoder, call)
                                      : dispatch_overloads(encoder, call);
}

const Symbol *operate(Encoder *encoder, const Expr *expr, const Symbol *const *operands) {
  Logic *z = encoder->logic;
  Term failed = term_false(z);
  for (size_t i = 0; i < expr->count; i++) {
    if (operands[i]) failed = ANY(z, failed, operands[i]->failed);
  }
  if (failed == term_true(z) || ++encoder->operations > ENCODER_MAX_OPERATIONS)
    return symbol_error(encoder);
  return symbol_provided(
      encoder, term_not(z, failed),
      operate_on_values(encoder, (OpaqueCall){.expr = expr, .operands = operands}));
}
