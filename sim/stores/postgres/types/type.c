#include "sim/stores/postgres/types/type.h"

#include "sim/base/pool.h"

#include <string.h>

#define BUILT_IN(KIND, name, spelling)                                                             \
  [KIND] = {{.kind = (KIND), .limit = PGTYPE_NO_LIMIT}, name, spelling}

static const struct {
  PgType type;
  const char *name;
  const char *spelling;
} BUILT_INS[] = {
    BUILT_IN(PG_UNKNOWN, "unknown", "unknown"),
    BUILT_IN(PG_BOOL, "bool", "boolean"),
    BUILT_IN(PG_INT2, "int2", "smallint"),
    BUILT_IN(PG_INT4, "int4", "integer"),
    BUILT_IN(PG_INT8, "int8", "bigint"),
    BUILT_IN(PG_NUMERIC, "numeric", "numeric"),
    BUILT_IN(PG_FLOAT4, "float4", "real"),
    BUILT_IN(PG_FLOAT8, "float8", "double precision"),
    BUILT_IN(PG_TEXT, "text", "text"),
    BUILT_IN(PG_VARCHAR, "varchar", "character varying"),
    BUILT_IN(PG_BPCHAR, "bpchar", "character"),
    BUILT_IN(PG_CITEXT, "citext", "citext"),
    BUILT_IN(PG_BYTEA, "bytea", "bytea"),
    BUILT_IN(PG_UUID, "uuid", "uuid"),
    BUILT_IN(PG_DATE, "date", "date"),
    BUILT_IN(PG_TIMESTAMP, "timestamp", "timestamp without time zone"),
    BUILT_IN(PG_TIMESTAMPTZ, "timestamptz", "timestamp with time zone"),
    BUILT_IN(PG_TIME, "time", "time without time zone"),
    BUILT_IN(PG_INTERVAL, "interval", "interval"),
    BUILT_IN(PG_JSON, "json", "json"),
    BUILT_IN(PG_JSONB, "jsonb", "jsonb"),
    BUILT_IN(PG_BIT, "bit", "bit"),
    BUILT_IN(PG_VARBIT, "varbit", "bit varying"),
    BUILT_IN(PG_CIDR, "cidr", "cidr"),
    BUILT_IN(PG_INET, "inet", "inet"),
    BUILT_IN(PG_REGCLASS, "regclass", "regclass"),
    BUILT_IN(PG_REGTYPE, "regtype", "regtype"),
    BUILT_IN(PG_REGNAMESPACE, "regnamespace", "regnamespace"),
    BUILT_IN(PG_VOID, "void", "void"),
};

const PgType PGTYPE_CHAR = {.kind = PG_TEXT, .limit = 1};
const PgType PGTYPE_OID = {.kind = PG_INT8, .limit = PGTYPE_NO_LIMIT, .scale = 1};
const PgType PGTYPE_PROCEDURE = {.kind = PG_TEXT, .limit = 0};
const PgType PGTYPE_VECTOR = {
    .kind = PG_ARRAY, .limit = PGTYPE_NO_LIMIT, .scale = 1, .element = &BUILT_INS[PG_INT2].type};

static const PgType *intern(riffle_pool *pool, PgType type) {
  return pool_blob(pool, &type, sizeof type);
}

const PgType *pgtype(PgKind kind) {
  return &BUILT_INS[kind].type;
}

const PgType *pgtype_limited(riffle_pool *pool, PgKind kind, int32_t limit, int32_t scale) {
  if (limit == PGTYPE_NO_LIMIT) return pgtype(kind);
  return intern(pool, (PgType){.kind = kind, .limit = limit, .scale = scale});
}

const PgType *pgtype_enum(riffle_pool *pool, const riffle_value *name, const riffle_value *labels) {
  return intern(
      pool, (PgType){.kind = PG_ENUM, .limit = PGTYPE_NO_LIMIT, .name = name, .labels = labels});
}

const PgType *pgtype_array(riffle_pool *pool, const PgType *element) {
  return intern(pool, (PgType){.kind = PG_ARRAY, .limit = PGTYPE_NO_LIMIT, .element = element});
}

const PgType *pgtype_record(riffle_pool *pool, const riffle_value *names,
                            const PgType *const *fields) {
  PgType type = {.kind = PG_RECORD, .limit = PGTYPE_NO_LIMIT, .labels = names};
  if (names->length) type.fields = pool_blob(pool, fields, names->length * sizeof *fields);
  return intern(pool, type);
}

const PgType *pgtype_range(riffle_pool *pool, const riffle_value *name, const PgType *subtype) {
  return intern(
      pool, (PgType){.kind = PG_RANGE, .limit = PGTYPE_NO_LIMIT, .name = name, .subtype = subtype});
}

const PgType *pgtype_opaque(riffle_pool *pool, const riffle_value *name) {
  return intern(pool, (PgType){.kind = PG_OPAQUE, .limit = PGTYPE_NO_LIMIT, .name = name});
}

const PgType *pgtype_defined(riffle_pool *pool, const PgType *type, const riffle_value *name,
                             const riffle_value *oid) {
  PgType defined = *type;
  defined.name = name;
  defined.oid = oid;
  return intern(pool, defined);
}

const PgType *pgtype_domain(riffle_pool *pool, const PgType *over, const riffle_value *name,
                            const riffle_value *oid) {
  PgType domain = *over;
  domain.over = over;
  return pgtype_defined(pool, &domain, name, oid);
}

const PgType *pgtype_underlying(const PgType *type) {
  while (type->over) type = type->over;
  return type;
}

bool pgtype_has_domain(const PgType *type) {
  if (type->over) return true;
  if (type->kind == PG_ARRAY) return pgtype_has_domain(type->element);
  for (size_t i = 0; type->kind == PG_RECORD && i < type->labels->length; i++)
    if (pgtype_has_domain(type->fields[i])) return true;
  return false;
}

bool pgtype_contains(const PgType *type, const riffle_value *oid) {
  if (type->oid == oid) return true;
  if (type->over) return pgtype_contains(type->over, oid);
  if (type->kind == PG_ARRAY) return pgtype_contains(type->element, oid);
  for (size_t i = 0; type->kind == PG_RECORD && i < type->labels->length; i++)
    if (pgtype_contains(type->fields[i], oid)) return true;
  return false;
}

const PgType *pgtype_base(riffle_pool *pool, const PgType *type) {
  type = pgtype_underlying(type);
  if (type->kind == PG_ARRAY) return pgtype_array(pool, pgtype_base(pool, type->element));
  return type->kind < PG_ENUM && type != &PGTYPE_OID ? pgtype(type->kind) : type;
}

const PgType *pgtype_find(const char *name) {
  if (strcmp(name, "name") == 0) return pgtype(PG_TEXT);
  if (strcmp(name, "oid") == 0) return &PGTYPE_OID;
  if (strcmp(name, "xid8") == 0) return pgtype(PG_INT8);
  if (strcmp(name, "char") == 0) return &PGTYPE_CHAR;
  if (strcmp(name, "regproc") == 0 || strcmp(name, "regprocedure") == 0) return &PGTYPE_PROCEDURE;
  for (size_t i = 0; i < G_N_ELEMENTS(BUILT_INS); i++)
    if (strcmp(BUILT_INS[i].name, name) == 0) return &BUILT_INS[i].type;
  return NULL;
}

const PgType *pgtype_find_opaque(riffle_pool *pool, const char *name) {
  static const struct {
    const char *name;
    PgKind subtype;
  } RANGES[] = {{"int4range", PG_INT4}, {"int8range", PG_INT8},    {"numrange", PG_NUMERIC},
                {"daterange", PG_DATE}, {"tsrange", PG_TIMESTAMP}, {"tstzrange", PG_TIMESTAMPTZ}};
  static const char NAMES[] =
      "aclitem box cid circle cube datemultirange geography geometry halfvec hstore"
      " int2vector int4multirange int8multirange jsonpath line lseg ltree macaddr macaddr8 money"
      " nummultirange oidvector path pg_lsn pg_snapshot point polygon refcursor"
      " regcollation regconfig regdictionary regoper regoperator"
      " regrole sparsevec tid timetz tsmultirange tsquery tstzmultirange tsvector"
      " txid_snapshot vector xid xml";
  for (size_t i = 0; i < G_N_ELEMENTS(RANGES); i++)
    if (strcmp(RANGES[i].name, name) == 0)
      return pgtype_range(pool, riffle_string(pool, name), pgtype(RANGES[i].subtype));
  g_auto(GStrv) names = g_strsplit(NAMES, " ", -1);
  return g_strv_contains((const char *const *)names, name)
             ? pgtype_opaque(pool, riffle_string(pool, name))
             : NULL;
}

const char *pgtype_name(riffle_pool *pool, const PgType *type) {
  if (type->name) return type->name->text;
  switch (type->kind) {
  case PG_ARRAY: return riffle_format(pool, "%s[]", pgtype_name(pool, type->element))->text;
  case PG_RECORD: return "record";
  default: return BUILT_INS[type->kind].spelling;
  }
}

const char *pgtype_catalog_name(PgKind kind) {
  return BUILT_INS[kind].name;
}

bool pgtype_is_reference(const PgType *type) {
  return type->kind >= PG_REGCLASS && type->kind <= PG_REGNAMESPACE;
}

bool pgtype_is_bits(const PgType *type) {
  return type->kind == PG_BIT || type->kind == PG_VARBIT;
}

bool pgtype_is_network(const PgType *type) {
  return type->kind == PG_CIDR || type->kind == PG_INET;
}

bool pgtype_is_integer(const PgType *type) {
  return type->kind >= PG_INT2 && type->kind <= PG_INT8;
}

bool pgtype_is_number(const PgType *type) {
  return type->kind >= PG_INT2 && type->kind <= PG_FLOAT8;
}

bool pgtype_is_string(const PgType *type) {
  return type->kind >= PG_TEXT && type->kind <= PG_CITEXT;
}

bool pgtype_is_instant(const PgType *type) {
  return type->kind >= PG_DATE && type->kind <= PG_TIMESTAMPTZ;
}

bool pgtype_is_json(const PgType *type) {
  return type->kind == PG_JSON || type->kind == PG_JSONB;
}

bool pgtype_is_opaque(const PgType *type) {
  return (type->element ? type->element : type)->kind == PG_OPAQUE;
}

bool pgtype_is_ordered(const PgType *type) {
  if (type->kind == PG_ARRAY) return pgtype_is_ordered(type->element);
  for (size_t i = 0; type->kind == PG_RECORD && i < type->labels->length; i++)
    if (!pgtype_is_ordered(type->fields[i])) return false;
  return type->kind != PG_JSON && type->kind != PG_VOID;
}

const PgType *pgtype_member(const PgType *type, size_t index) {
  return type->kind == PG_ARRAY ? type->element : type->fields[index];
}

int64_t pgtype_label_index(const PgType *type, const riffle_value *label) {
  for (size_t i = 0; i < type->labels->length; i++)
    if (type->labels->items[i] == label) return (int64_t)i;
  return -1;
}
