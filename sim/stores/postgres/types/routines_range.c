/* The operators and functions of ranges. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/range.h"

#include <string.h>

enum { FIRST, SECOND };
enum { UNION, MERGE };

/* The first argument is a NULL of the range's type. */
static Datum construct(const RoutineCall *call) {
  if (!call->args[3])
    return pgerror_raise(call->error, "22000", "range constructor flags argument must not be null");
  const char *flags = call->args[3]->text;
  if (strlen(flags) != 2 || !strchr("[(", flags[0]) || !strchr("])", flags[1]))
    return pgerror_raise(call->error, "42601", "invalid range bound flags");
  return range_make(call->pool, call->type, (RangeBound){call->args[1], flags[0] == '[', true},
                    (RangeBound){call->args[2], flags[1] == ']', false}, call->error);
}

/* The variant says which bound. The empty range has one that is absent, but not infinite. */
static RangeBound bound_asked(const RoutineCall *call) {
  if (range_is_empty(call->args[0])) return (RangeBound){0};
  return (call->routine->variant == FIRST ? range_lower : range_upper)(call->args[0]);
}

static Datum bound_value(const RoutineCall *call) {
  return bound_asked(call).value;
}

static Datum bound_is_inclusive(const RoutineCall *call) {
  return riffle_boolean(bound_asked(call).inclusive);
}

static Datum bound_is_infinite(const RoutineCall *call) {
  return riffle_boolean(!range_is_empty(call->args[0]) && !bound_asked(call).value);
}

static Datum is_empty(const RoutineCall *call) {
  return riffle_boolean(range_is_empty(call->args[0]));
}

/* The variant says which argument is the container. */
static Datum contains(const RoutineCall *call) {
  int position = call->routine->variant;
  const PgType *type = call->types[position];
  Datum whole = call->args[position];
  Datum part = call->args[!position];
  bool is_range = call->types[!position]->kind == PG_RANGE;
  if (is_range && range_is_empty(part)) return riffle_boolean(true);
  RangeBound point = {part, true, true};
  return riffle_boolean(
      !range_is_empty(whole) &&
      range_compare_bounds(type, range_lower(whole), is_range ? range_lower(part) : point) <= 0 &&
      range_compare_bounds(type, range_upper(whole), is_range ? range_upper(part) : point) >= 0);
}

static Datum overlaps(const RoutineCall *call) {
  return riffle_boolean(range_overlaps(call->types[0], call->args[0], call->args[1]));
}

static Datum is_adjacent(const RoutineCall *call) {
  return riffle_boolean(range_is_adjacent(call->types[0], call->args[0], call->args[1]));
}

static bool either_is_empty(const RoutineCall *call) {
  return range_is_empty(call->args[0]) || range_is_empty(call->args[1]);
}

/* The variant says which argument should come first. */
static Datum precedes(const RoutineCall *call) {
  int first = call->routine->variant;
  return riffle_boolean(!either_is_empty(call) &&
                        range_compare_bounds(call->types[0], range_upper(call->args[first]),
                                             range_lower(call->args[!first])) < 0);
}

/* Orders the lower bounds of the two arguments, or their upper ones. */
static int compare_side(const RoutineCall *call, RangeBound (*side)(Datum range)) {
  return range_compare_bounds(call->types[0], side(call->args[0]), side(call->args[1]));
}

static Datum ends_no_later(const RoutineCall *call) {
  return riffle_boolean(!either_is_empty(call) && compare_side(call, range_upper) <= 0);
}

static Datum starts_no_earlier(const RoutineCall *call) {
  return riffle_boolean(!either_is_empty(call) && compare_side(call, range_lower) >= 0);
}

static Datum unite(const RoutineCall *call) {
  const Datum *args = call->args;
  if (either_is_empty(call)) return args[range_is_empty(args[0])];
  if (call->routine->variant == UNION && !overlaps(call)->boolean && !is_adjacent(call)->boolean)
    return pgerror_raise(call->error, "22000", "result of range union would not be contiguous");
  return range_make(call->pool, call->type, range_lower(args[compare_side(call, range_lower) >= 0]),
                    range_upper(args[compare_side(call, range_upper) <= 0]), call->error);
}

static Datum intersect(const RoutineCall *call) {
  if (!overlaps(call)->boolean) return range_empty(call->pool);
  return range_make(call->pool, call->type,
                    range_lower(call->args[compare_side(call, range_lower) < 0]),
                    range_upper(call->args[compare_side(call, range_upper) > 0]), call->error);
}

static Datum subtract(const RoutineCall *call) {
  if (!overlaps(call)->boolean) return call->args[0];
  bool keeps_start = compare_side(call, range_lower) < 0;
  bool keeps_end = compare_side(call, range_upper) > 0;
  if (keeps_start && keeps_end)
    return pgerror_raise(call->error, "22000",
                         "result of range difference would not be contiguous");
  if (!keeps_start && !keeps_end) return range_empty(call->pool);
  RangeBound cut = (keeps_start ? range_lower : range_upper)(call->args[1]);
  cut.inclusive = !cut.inclusive;
  return range_make(call->pool, call->type, keeps_start ? range_lower(call->args[0]) : cut,
                    keeps_start ? cut : range_upper(call->args[0]), call->error);
}

const PgRoutine RANGE_ROUTINES[] = {
    {"range of", "range subtype subtype text", "T", construct, ROUTINE_LAX, 0},
    {"lower", "range", "subtype", bound_value, 0, FIRST},
    {"upper", "range", "subtype", bound_value, 0, SECOND},
    {"lower_inc", "range", "bool", bound_is_inclusive, 0, FIRST},
    {"upper_inc", "range", "bool", bound_is_inclusive, 0, SECOND},
    {"lower_inf", "range", "bool", bound_is_infinite, 0, FIRST},
    {"upper_inf", "range", "bool", bound_is_infinite, 0, SECOND},
    {"isempty", "range", "bool", is_empty, 0, 0},
    {"@>", "range range", "bool", contains, 0, FIRST},
    {"@>", "range subtype", "bool", contains, 0, FIRST},
    {"<@", "range range", "bool", contains, 0, SECOND},
    {"<@", "subtype range", "bool", contains, 0, SECOND},
    {"&&", "range range", "bool", overlaps, 0, 0},
    {"-|-", "range range", "bool", is_adjacent, 0, 0},
    {"<<", "range range", "bool", precedes, 0, FIRST},
    {">>", "range range", "bool", precedes, 0, SECOND},
    {"&<", "range range", "bool", ends_no_later, 0, 0},
    {"&>", "range range", "bool", starts_no_earlier, 0, 0},
    {"+", "range range", "T", unite, 0, UNION},
    {"range_merge", "range range", "T", unite, 0, MERGE},
    {"*", "range range", "T", intersect, 0, 0},
    {"-", "range range", "T", subtract, 0, 0},
    {0},
};
