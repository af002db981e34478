/* Building and comparing datums. */
#include "sim/stores/postgres/types/datum.h"

#include "sim/base/value_order.h"
#include "sim/stores/postgres/types/interval.h"
#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/network.h"
#include "sim/stores/postgres/types/numeric.h"
#include "sim/stores/postgres/types/range.h"

#include <math.h>
#include <string.h>

Datum datum_item(Datum list, size_t index) {
  Datum item = riffle_item(list, index);
  return item == riffle_null() ? NULL : item;
}

Datum datum_text(riffle_pool *pool, const GString *text, PgError *error) {
  if (text->len > DATUM_MAX_BYTES)
    return pgerror_refuse(error, "a value of more than %d bytes", DATUM_MAX_BYTES);
  return riffle_text(pool, RIFFLE_STRING, text->str, text->len);
}

Datum datum_list(riffle_pool *pool, const GPtrArray *items, PgError *error) {
  if (items->len > DATUM_MAX_ITEMS)
    return pgerror_refuse(error, "an array or set of more than %d items", DATUM_MAX_ITEMS);
  return error->code ? NULL : riffle_list(pool, (const Datum *)items->pdata, items->len);
}

void datum_append(GPtrArray *items, Datum item) {
  g_ptr_array_add(items, (void *)item);
}

size_t datum_unpadded_length(Datum text) {
  size_t length = text->length;
  while (length && text->text[length - 1] == ' ') length--;
  return length;
}

static int compare_unpadded(Datum a, Datum b) {
  size_t a_length = datum_unpadded_length(a);
  size_t b_length = datum_unpadded_length(b);
  int order = memcmp(a->text, b->text, MIN(a_length, b_length));
  return order ? order : DATUM_ORDER(a_length, b_length);
}

static char *new_lower_case(Datum text) {
  GString *lower = g_string_sized_new(text->length);
  for (const char *at = text->text; *at; at = g_utf8_next_char(at))
    g_string_append_unichar(lower, g_unichar_tolower(g_utf8_get_char(at)));
  return g_string_free(lower, false);
}

static int compare_caseless(Datum a, Datum b) {
  g_autofree char *left = new_lower_case(a);
  g_autofree char *right = new_lower_case(b);
  return strcmp(left, right);
}

static int compare_members(const PgType *type, Datum a, Datum b) {
  for (size_t i = 0; i < MIN(a->length, b->length); i++) {
    int order = datum_compare(pgtype_member(type, i), datum_item(a, i), datum_item(b, i));
    if (order) return order;
  }
  return DATUM_ORDER(a->length, b->length);
}

int datum_compare(const PgType *type, Datum a, Datum b) {
  if (a == b) return 0;
  if (!a || !b) return a ? -1 : 1;
  switch (type->kind) {
  case PG_NUMERIC: return numeric_compare(a, b);
  case PG_FLOAT4:
  case PG_FLOAT8:
    if (isnan(a->number) || isnan(b->number)) return isnan(a->number) ? 1 : -1;
    return DATUM_ORDER(a->number, b->number);
  case PG_BPCHAR: return compare_unpadded(a, b);
  case PG_CITEXT: return compare_caseless(a, b);
  case PG_INTERVAL:
    return DATUM_ORDER(interval_span(interval_of(a)), interval_span(interval_of(b)));
  case PG_JSONB: return jsonb_compare(a, b);
  case PG_CIDR:
  case PG_INET: return network_compare(a, b);
  case PG_RANGE: return range_compare(type, a, b);
  case PG_ENUM: return (int)(pgtype_label_index(type, a) - pgtype_label_index(type, b));
  case PG_ARRAY:
  case PG_RECORD: return compare_members(type, a, b);
  default: return value_compare(a, b);
  }
}

static Datum key_of_members(riffle_pool *pool, const PgType *type, Datum list) {
  g_autofree Datum *keys = g_new(Datum, list->length);
  for (size_t i = 0; i < list->length; i++)
    keys[i] = datum_key(pool, pgtype_member(type, i), datum_item(list, i));
  return riffle_list(pool, keys, list->length);
}

static Datum key_of_interval(riffle_pool *pool, Datum datum) {
  Wide span = interval_span(interval_of(datum));
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, 0),
                        riffle_integer(pool, (int64_t)(span / MICROS_PER_DAY)),
                        riffle_integer(pool, (int64_t)(span % MICROS_PER_DAY)));
}

Datum datum_key(riffle_pool *pool, const PgType *type, Datum datum) {
  if (!datum) return NULL;
  switch (type->kind) {
  case PG_NUMERIC: return numeric_trim(pool, datum);
  case PG_FLOAT4:
  case PG_FLOAT8: return datum->number == 0 ? riffle_float(pool, 0) : datum;
  case PG_BPCHAR:
    return riffle_text(pool, RIFFLE_STRING, datum->text, datum_unpadded_length(datum));
  case PG_CITEXT: {
    g_autofree char *lower = new_lower_case(datum);
    return riffle_string(pool, lower);
  }
  case PG_INTERVAL: return key_of_interval(pool, datum);
  case PG_JSONB: return jsonb_key(pool, datum);
  case PG_RANGE: return range_key(pool, type, datum);
  case PG_ARRAY:
  case PG_RECORD: return key_of_members(pool, type, datum);
  default: return datum;
  }
}
