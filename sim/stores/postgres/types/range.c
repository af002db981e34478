#include "sim/stores/postgres/types/range.h"

#include "sim/stores/postgres/types/calendar.h"
#include "sim/stores/postgres/types/list_text.h"

#include <string.h>

RangeBound range_lower(Datum range) {
  return (RangeBound){datum_item(range, 0), range->items[2]->boolean, true};
}

RangeBound range_upper(Datum range) {
  return (RangeBound){datum_item(range, 1), range->items[3]->boolean, false};
}

/* Where a bound lies: just below its value, at it, or just above. */
static int offset_of(RangeBound bound) {
  return bound.inclusive ? 0 : bound.is_lower ? 1 : -1;
}

/* -1 or 1 for an infinite bound, and otherwise 0. */
static int infinity_of(RangeBound bound) {
  return bound.value ? 0 : bound.is_lower ? -1 : 1;
}

int range_compare_bounds(const PgType *type, RangeBound a, RangeBound b) {
  if (!a.value || !b.value) return DATUM_ORDER(infinity_of(a), infinity_of(b));
  int order = datum_compare(type->subtype, a.value, b.value);
  return order ? order : DATUM_ORDER(offset_of(a), offset_of(b));
}

Datum range_empty(riffle_pool *pool) {
  return riffle_list(pool, NULL, 0);
}

/* The built-in ranges of integers and dates include their lower bound and leave out their upper. */
static bool is_discrete(const PgType *type) {
  type = pgtype_underlying(type);
  return !type->oid && (pgtype_is_integer(type->subtype) || type->subtype->kind == PG_DATE);
}

static RangeBound canonical(riffle_pool *pool, const PgType *type, RangeBound bound,
                            PgError *error) {
  bool is_date = type->subtype->kind == PG_DATE;
  if (!bound.value || bound.inclusive == bound.is_lower ||
      (is_date && instant_infinity(bound.value)))
    return bound;
  bound.value = is_date
                    ? date_checked(pool, bound.value->integer + 1, error)
                    : integer_checked(pool, type->subtype, (Wide)bound.value->integer + 1, error);
  bound.inclusive = bound.is_lower;
  return bound;
}

Datum range_make(riffle_pool *pool, const PgType *type, RangeBound lower, RangeBound upper,
                 PgError *error) {
  lower.is_lower = true;
  upper.is_lower = false;
  if (lower.value && upper.value && datum_compare(type->subtype, lower.value, upper.value) > 0)
    return pgerror_raise(error, "22000",
                         "range lower bound must be less than or equal to range upper bound");
  if (is_discrete(type) && range_compare_bounds(type, lower, upper) <= 0) {
    lower = canonical(pool, type, lower, error);
    upper = canonical(pool, type, upper, error);
  }
  if (error->code) return NULL;
  if (range_compare_bounds(type, lower, upper) > 0) return range_empty(pool);
  return RIFFLE_LIST_OF(pool, lower.value, upper.value,
                        riffle_boolean(lower.value && lower.inclusive),
                        riffle_boolean(upper.value && upper.inclusive));
}

int range_compare(const PgType *type, Datum a, Datum b) {
  if (range_is_empty(a) || range_is_empty(b)) return DATUM_ORDER(a->length, b->length);
  int order = range_compare_bounds(type, range_lower(a), range_lower(b));
  return order ? order : range_compare_bounds(type, range_upper(a), range_upper(b));
}

Datum range_key(riffle_pool *pool, const PgType *type, Datum range) {
  if (range_is_empty(range)) return range;
  return RIFFLE_LIST_OF(pool, datum_key(pool, type->subtype, datum_item(range, 0)),
                        datum_key(pool, type->subtype, datum_item(range, 1)), range->items[2],
                        range->items[3]);
}

bool range_overlaps(const PgType *type, Datum a, Datum b) {
  return !range_is_empty(a) && !range_is_empty(b) &&
         range_compare_bounds(type, range_lower(a), range_upper(b)) <= 0 &&
         range_compare_bounds(type, range_lower(b), range_upper(a)) <= 0;
}

static bool meets(const PgType *type, RangeBound upper, RangeBound lower) {
  return upper.value && lower.value && upper.inclusive != lower.inclusive &&
         datum_compare(type->subtype, upper.value, lower.value) == 0;
}

bool range_is_adjacent(const PgType *type, Datum a, Datum b) {
  return !range_is_empty(a) && !range_is_empty(b) &&
         (meets(type, range_upper(a), range_lower(b)) ||
          meets(type, range_upper(b), range_lower(a)));
}

Datum range_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  static const char EMPTY[] = "empty";
  const char *start = skip_spaces(text);
  if (g_ascii_strncasecmp(start, EMPTY, strlen(EMPTY)) == 0 && !*skip_spaces(start + strlen(EMPTY)))
    return range_empty(pool);
  g_autoptr(GString) first = g_string_new(NULL);
  g_autoptr(GString) last = g_string_new(NULL);
  const char *comma = *start == '[' || *start == '(' ? field_read(start + 1, ",)]", first) : NULL;
  const char *end = comma && *comma == ',' ? field_read(comma + 1, ",)]", last) : NULL;
  if (!end || *end == ',' || *skip_spaces(end + 1))
    return pgerror_raise(error, "22P02", "malformed range literal: \"%s\"", text);
  RangeBound lower = {.inclusive = *start == '['};
  RangeBound upper = {.inclusive = *end == ']'};
  if (comma > start + 1) lower.value = datum_parse(pool, type->subtype, first->str, error);
  if (end > comma + 1) upper.value = datum_parse(pool, type->subtype, last->str, error);
  return range_make(pool, type, lower, upper, error);
}

static void print_bound(GString *text, const PgType *type, RangeBound bound) {
  if (!bound.value) return;
  g_autoptr(GString) value = g_string_new(NULL);
  datum_print(value, type->subtype, bound.value);
  field_print(text, value->str, "[]");
}

void range_print(GString *text, const PgType *type, Datum range) {
  if (range_is_empty(range)) {
    g_string_append(text, "empty");
    return;
  }
  print_bound(g_string_append_c(text, range_lower(range).inclusive ? '[' : '('), type,
              range_lower(range));
  print_bound(g_string_append_c(text, ','), type, range_upper(range));
  g_string_append_c(text, range_upper(range).inclusive ? ']' : ')');
}
