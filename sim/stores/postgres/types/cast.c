#include "sim/stores/postgres/types/cast.h"

#include "sim/stores/postgres/types/bits.h"
#include "sim/stores/postgres/types/interval.h"
#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/network.h"
#include "sim/stores/postgres/types/numeric.h"

#include <float.h>
#include <math.h>

/* PostgreSQL counts from 2000, which decides the way that half a unit is rounded. */
#define POSTGRES_EPOCH (INT64_C(946684800) * RIFFLE_SECOND)

enum { NO_CAST = CAST_EXPLICIT + 1 };

PgKind cast_category(const PgType *type) {
  if (pgtype_is_number(type)) return PG_FLOAT8;
  if (pgtype_is_string(type)) return PG_TEXT;
  if (pgtype_is_instant(type) || type->kind == PG_TIME) return PG_TIMESTAMPTZ;
  if (pgtype_is_bits(type)) return PG_VARBIT;
  if (pgtype_is_network(type)) return PG_INET;
  if (pgtype_is_json(type) || type->kind == PG_BYTEA || type->kind == PG_UUID) return PG_VOID;
  return type->kind;
}

/* A row of no named type may become a composite. Its texts may have been written as literals. */
static bool has_same_fields(const PgType *from, const PgType *to) {
  if (from->labels->length != to->labels->length || (from->oid && to->oid && from->oid != to->oid))
    return false;
  for (size_t i = 0; i < from->labels->length; i++) {
    CastContext context = !to->oid                           ? CAST_IMPLICIT
                          : from->fields[i]->kind == PG_TEXT ? CAST_EXPLICIT
                                                             : CAST_ASSIGNMENT;
    if (!cast_exists(from->fields[i], to->fields[i], context)) return false;
  }
  return true;
}

/* The first context that allows the cast. */
static int least_context(const PgType *from, const PgType *to) {
  static const struct {
    PgKind from, to;
    CastContext context;
  } PAIRS[] = {
      {PG_INT4, PG_BOOL, CAST_EXPLICIT},        {PG_BOOL, PG_INT4, CAST_EXPLICIT},
      {PG_TIMESTAMP, PG_TIME, CAST_ASSIGNMENT}, {PG_TIMESTAMPTZ, PG_TIME, CAST_ASSIGNMENT},
      {PG_TIME, PG_INTERVAL, CAST_IMPLICIT},    {PG_INTERVAL, PG_TIME, CAST_ASSIGNMENT},
      {PG_JSON, PG_JSONB, CAST_ASSIGNMENT},     {PG_JSONB, PG_JSON, CAST_ASSIGNMENT},
      {PG_JSONB, PG_BOOL, CAST_EXPLICIT},       {PG_TEXT, PG_REGCLASS, CAST_IMPLICIT},
      {PG_VARCHAR, PG_REGCLASS, CAST_IMPLICIT}, {PG_CITEXT, PG_BPCHAR, CAST_ASSIGNMENT},
      {PG_BIT, PG_VARBIT, CAST_IMPLICIT},       {PG_VARBIT, PG_BIT, CAST_IMPLICIT},
      {PG_BIT, PG_INT4, CAST_EXPLICIT},         {PG_INT4, PG_BIT, CAST_EXPLICIT},
      {PG_BIT, PG_INT8, CAST_EXPLICIT},         {PG_INT8, PG_BIT, CAST_EXPLICIT},
      {PG_CIDR, PG_INET, CAST_IMPLICIT},        {PG_INET, PG_CIDR, CAST_ASSIGNMENT},
  };
  from = pgtype_underlying(from);
  to = pgtype_underlying(to);
  if (from == to || from->kind == PG_UNKNOWN) return CAST_IMPLICIT;
  /* These are refused where they are applied. */
  if (pgtype_is_opaque(from) || pgtype_is_opaque(to)) return CAST_ASSIGNMENT;
  if (from->kind == to->kind) {
    if (from->kind == PG_ARRAY) return least_context(from->element, to->element);
    if (from->kind == PG_RECORD) return has_same_fields(from, to) ? CAST_IMPLICIT : NO_CAST;
    return from->kind >= PG_ENUM ? NO_CAST : CAST_IMPLICIT;
  }
  if ((pgtype_is_number(from) && pgtype_is_number(to)) ||
      (pgtype_is_instant(from) && pgtype_is_instant(to)))
    return from->kind < to->kind ? CAST_IMPLICIT : CAST_ASSIGNMENT;
  for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++)
    if (PAIRS[i].from == from->kind && PAIRS[i].to == to->kind) return (int)PAIRS[i].context;
  if (pgtype_is_reference(from) ? to->kind == PG_INT8
                                : pgtype_is_reference(to) && pgtype_is_integer(from))
    return CAST_IMPLICIT;
  if (pgtype_is_string(to))
    return pgtype_is_string(from) && to->kind != PG_CITEXT ? CAST_IMPLICIT : CAST_ASSIGNMENT;
  if (pgtype_is_string(from) || (from->kind == PG_JSONB && pgtype_is_number(to)))
    return CAST_EXPLICIT;
  return NO_CAST;
}

bool cast_exists(const PgType *from, const PgType *to, CastContext context) {
  return least_context(from, to) <= (int)context;
}

const PgType *cast_common_type(const PgType *a, const PgType *b) {
  if (a->kind == PG_UNKNOWN || b->kind == PG_UNKNOWN) return a->kind == PG_UNKNOWN ? b : a;
  if (cast_category(a) != cast_category(b)) return NULL;
  return cast_exists(a, b, CAST_IMPLICIT) && !cast_exists(b, a, CAST_IMPLICIT) ? b : a;
}

static Datum fit_string(riffle_pool *pool, Datum string, const PgType *type, CastContext context,
                        PgError *error) {
  glong length = g_utf8_strlen(string->text, -1);
  if (length <= type->limit) {
    if (type->kind == PG_VARCHAR) return string;
    return riffle_format(pool, "%s%*s", string->text, (int)(type->limit - length), "");
  }
  size_t kept = (size_t)(g_utf8_offset_to_pointer(string->text, type->limit) - string->text);
  if (context != CAST_EXPLICIT && kept < datum_unpadded_length(string))
    return pgerror_raise(error, "22001", "value too long for type %s(%d)", pgtype_name(pool, type),
                         type->limit);
  return riffle_text(pool, RIFFLE_STRING, string->text, kept);
}

static Datum fit_system_text(riffle_pool *pool, Datum text, const PgType *type, PgError *error) {
  if (type->limit == PGTYPE_CHAR.limit) {
    if (*text->text & 0x80) return pgerror_refuse(error, "a \"char\" outside ASCII");
    return riffle_format(pool, "%.1s", text->text);
  }
  if (!g_regex_match_simple("^(pg_catalog\\.)?array_in(\\(|$)", text->text, G_REGEX_RAW, 0))
    return pgerror_refuse(error, "the type regproc, for any function but array_in,");
  return riffle_string(pool, "array_in");
}

Datum cast_to_modifier(riffle_pool *pool, Datum datum, const PgType *type, CastContext context,
                       PgError *error) {
  if (!datum || type->limit == PGTYPE_NO_LIMIT) return datum;
  switch (type->kind) {
  case PG_TEXT: return fit_system_text(pool, datum, type, error);
  case PG_NUMERIC: return numeric_fit(pool, datum, type, error);
  case PG_VARCHAR:
  case PG_BPCHAR: return fit_string(pool, datum, type, context, error);
  case PG_BIT:
  case PG_VARBIT: return bits_fit(pool, datum, type, context, error);
  case PG_TIME: return riffle_integer(pool, (int64_t)micros_round(datum->integer, type->limit));
  case PG_INTERVAL: {
    Interval interval = interval_of(datum);
    if (type->scale > UNIT_SECOND) interval = interval_truncate(interval, (TimeUnit)type->scale);
    interval.micros = micros_round(interval.micros, type->limit);
    return interval_checked(pool, interval, error);
  }
  default:
    if (instant_infinity(datum)) return datum;
    return timestamp_checked(
        pool, micros_round((Wide)datum->time - POSTGRES_EPOCH, type->limit) + POSTGRES_EPOCH,
        error);
  }
}

static Datum cast_float(riffle_pool *pool, double number, const PgType *from, const PgType *to,
                        PgError *error) {
  if (pgtype_is_integer(to))
    return integer_checked(pool, to, (Wide)(fabs(number) < 0x1p64 ? rint(number) : 0x1p64), error);
  if (to->kind != PG_NUMERIC)
    return float_checked(pool, to, number, isinf(number), number == 0, error);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(digits, sizeof digits, "%.*g", from->kind == PG_FLOAT4 ? FLT_DIG : DBL_DIG, number);
  return numeric_parse(pool, digits, error);
}

static Datum cast_number(riffle_pool *pool, Datum number, const PgType *from, const PgType *to,
                         PgError *error) {
  if (number->type == RIFFLE_FLOAT) return cast_float(pool, number->number, from, to, error);
  if (to->kind == PG_NUMERIC) return number;
  if (pgtype_is_integer(to)) {
    if (number->type != RIFFLE_INTEGER)
      number = numeric_round(pool, number, 0, ROUND_NEAREST, error);
    return integer_checked(
        pool, to, riffle_is(number, RIFFLE_INTEGER) ? number->integer : (Wide)UINT64_MAX, error);
  }
  if (number->type != RIFFLE_INTEGER) return float_parse(pool, to, number->text, error);
  return riffle_float(pool,
                      to->kind == PG_FLOAT4 ? (float)number->integer : (double)number->integer);
}

static Datum cast_jsonb(riffle_pool *pool, Datum json, const PgType *to, PgError *error) {
  JsonKind kind = json_kind(pgtype(PG_JSONB), json);
  if (kind != (to->kind == PG_BOOL ? JSON_KIND_BOOLEAN : JSON_KIND_NUMBER))
    return pgerror_raise(error, "22023", "cannot cast jsonb %s to type %s",
                         kind == JSON_KIND_NUMBER ? "numeric" : json_kind_name(kind),
                         pgtype_name(pool, to));
  if (to->kind == PG_BOOL) return json;
  return cast_number(pool, jsonb_to_numeric(pool, json), pgtype(PG_NUMERIC), to, error);
}

static Datum cast_instant(riffle_pool *pool, Datum instant, const PgType *to, PgError *error) {
  int infinity = instant_infinity(instant);
  if (infinity) return to->kind == PG_TIME ? NULL : instant_infinite(pool, to, infinity);
  Civil civil = instant_civil(instant);
  if (to->kind == PG_TIME) return riffle_integer(pool, civil.micros);
  if (to->kind == PG_DATE) return riffle_integer(pool, civil_days(civil));
  return timestamp_checked(pool, civil_time(civil), error);
}

static Datum cast_through_text(riffle_pool *pool, Datum datum, const PgType *from, const PgType *to,
                               PgError *error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (from->kind == PG_BOOL)
    g_string_append(text, datum->boolean ? "true" : "false");
  else if (pgtype_is_network(from))
    network_print(text, datum, true);
  else
    datum_print(text, from, datum);
  if (from->kind == PG_BPCHAR && pgtype_is_string(to))
    g_string_truncate(text, datum_unpadded_length(datum));
  if (!datum_text(pool, text, error)) return NULL;
  return datum_parse(pool, pgtype_base(pool, to), text->str, error);
}

static Datum cast_unlimited(riffle_pool *pool, Datum datum, const PgType *from, const PgType *to,
                            PgError *error) {
  if (from->kind == to->kind) return datum;
  if (from->kind == PG_UNKNOWN || pgtype_is_string(from) || pgtype_is_string(to) ||
      pgtype_is_json(to))
    return cast_through_text(pool, datum, from, to, error);
  if (pgtype_is_instant(from)) return cast_instant(pool, datum, to, error);
  if (pgtype_is_reference(from) || pgtype_is_reference(to))
    return pgerror_refuse(error, "converting %s to %s here", pgtype_name(pool, from),
                          pgtype_name(pool, to));
  if (pgtype_is_network(to)) return to->kind == PG_CIDR ? network_to_cidr(pool, datum) : datum;
  if (pgtype_is_bits(to))
    return pgtype_is_bits(from) ? datum : bits_of_integer(pool, datum->integer, to);
  switch (from->kind) {
  case PG_BOOL: return riffle_integer(pool, datum->boolean);
  case PG_BIT: return bits_to_integer(pool, datum, to, error);
  case PG_JSONB: return cast_jsonb(pool, datum, to, error);
  case PG_TIME: return interval_checked(pool, (Interval){.micros = datum->integer}, error);
  case PG_INTERVAL: {
    int64_t micros = (int64_t)(interval_of(datum).micros % MICROS_PER_DAY);
    return riffle_integer(pool, micros < 0 ? micros + MICROS_PER_DAY : micros);
  }
  default:
    if (to->kind == PG_BOOL) return riffle_boolean(datum->integer != 0);
    return cast_number(pool, datum, from, to, error);
  }
}

static Datum cast_members(riffle_pool *pool, Datum list, const PgType *from, const PgType *to,
                          CastContext context, PgError *error) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < list->length; i++)
    datum_append(items, cast_datum(pool, datum_item(list, i), pgtype_member(from, i),
                                   pgtype_member(to, i), context, error));
  return datum_list(pool, items, error);
}

Datum cast_datum(riffle_pool *pool, Datum datum, const PgType *from, const PgType *to,
                 CastContext context, PgError *error) {
  if (!datum || from == to) return datum;
  if (from->kind == to->kind && to->kind >= PG_ARRAY)
    return cast_members(pool, datum, from, to, context, error);
  datum = cast_unlimited(pool, datum, from, to, error);
  if (datum && to->kind == PG_ARRAY)
    return cast_members(pool, datum, pgtype_base(pool, to), to, context, error);
  return cast_to_modifier(pool, datum, to, context, error);
}
