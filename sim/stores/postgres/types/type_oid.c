#include "sim/stores/postgres/types/type_oid.h"

enum { MODIFIER_HEADER = 4, SCALE_BITS = 0x7ff, ALL_FIELDS = 0x7fff };

const BuiltInType BUILT_IN_TYPES[] = {
    {"bool", 16, 1000, 1, 'B'},         {"bytea", 17, 1001, -1, 'U'},
    {"char", 18, 1002, 1, 'Z'},         {"name", 19, 1003, 64, 'S'},
    {"int8", 20, 1016, 8, 'N'},         {"int2", 21, 1005, 2, 'N'},
    {"int2vector", 22, 1006, -1, 'A'},  {"int4", 23, 1007, 4, 'N'},
    {"regproc", 24, 1008, 4, 'N'},      {"text", 25, 1009, -1, 'S'},
    {"oid", 26, 1028, 4, 'N'},          {"tid", 27, 1010, 6, 'U'},
    {"xid", 28, 1011, 4, 'U'},          {"json", 114, 199, -1, 'U'},
    {"xml", 142, 143, -1, 'U'},         {"point", 600, 1017, 16, 'G'},
    {"lseg", 601, 1018, 32, 'G'},       {"path", 602, 1019, -1, 'G'},
    {"box", 603, 1020, 32, 'G'},        {"polygon", 604, 1027, -1, 'G'},
    {"line", 628, 629, 24, 'G'},        {"cidr", 650, 651, -1, 'I'},
    {"float4", 700, 1021, 4, 'N'},      {"float8", 701, 1022, 8, 'N'},
    {"unknown", 705, 0, -2, 'X'},       {"circle", 718, 719, 24, 'G'},
    {"macaddr8", 774, 775, 8, 'U'},     {"money", 790, 791, 8, 'N'},
    {"macaddr", 829, 1040, 6, 'U'},     {"inet", 869, 1041, -1, 'I'},
    {"bpchar", 1042, 1014, -1, 'S'},    {"varchar", 1043, 1015, -1, 'S'},
    {"date", 1082, 1182, 4, 'D'},       {"time", 1083, 1183, 8, 'D'},
    {"timestamp", 1114, 1115, 8, 'D'},  {"timestamptz", 1184, 1185, 8, 'D'},
    {"interval", 1186, 1187, 16, 'T'},  {"timetz", 1266, 1270, 12, 'D'},
    {"bit", 1560, 1561, -1, 'V'},       {"varbit", 1562, 1563, -1, 'V'},
    {"numeric", 1700, 1231, -1, 'N'},   {"regclass", 2205, 2210, 4, 'N'},
    {"regtype", 2206, 2211, 4, 'N'},    {"record", 2249, 2287, -1, 'P'},
    {"void", 2278, 0, 4, 'P'},          {"uuid", 2950, 2951, 16, 'U'},
    {"tsvector", 3614, 3643, -1, 'U'},  {"tsquery", 3615, 3645, -1, 'U'},
    {"jsonb", 3802, 3807, -1, 'U'},     {"int4range", 3904, 3905, -1, 'R'},
    {"numrange", 3906, 3907, -1, 'R'},  {"tsrange", 3908, 3909, -1, 'R'},
    {"tstzrange", 3910, 3911, -1, 'R'}, {"daterange", 3912, 3913, -1, 'R'},
    {"int8range", 3926, 3927, -1, 'R'}, {"regnamespace", 4089, 4090, 4, 'N'},
    {"citext", 16000, 16001, -1, 'S'},  {NULL, 0, 0, 0, 0}};

const BuiltInType *built_in_type_of(int64_t oid) {
  for (const BuiltInType *type = BUILT_IN_TYPES; oid && type->name; type++) {
    if (type->oid == oid || type->array_oid == oid) return type;
  }
  return NULL;
}

static const char *name_of(const PgType *type) {
  if (type == &PGTYPE_CHAR) return "char";
  if (type == &PGTYPE_OID) return "oid";
  if (type->name) return type->name->text;
  return type->kind < PG_ENUM ? pgtype_catalog_name(type->kind) : "record";
}

int64_t pgtype_builtin_oid(const PgType *type) {
  const PgType *item = type->kind == PG_ARRAY ? type->element : type;
  const char *name = type == &PGTYPE_VECTOR ? "int2vector" : name_of(item);
  for (const BuiltInType *known = BUILT_IN_TYPES; !item->oid && known->name; known++) {
    if (g_str_equal(known->name, name))
      return item == type || type == &PGTYPE_VECTOR ? known->oid : known->array_oid;
  }
  return 0;
}

const PgType *pgtype_of_builtin_oid(riffle_pool *pool, int64_t oid) {
  const BuiltInType *known = built_in_type_of(oid);
  if (!known) return NULL;
  const PgType *type = pgtype_find(known->name);
  if (!type && known->category == 'R') type = pgtype_find_opaque(pool, known->name);
  return type && oid == known->array_oid ? pgtype_array(pool, type) : type;
}

int32_t pgtype_modifier(const PgType *type) {
  if (type->kind == PG_ARRAY) type = type->element;
  if (type->limit == PGTYPE_NO_LIMIT || type->over || type->kind == PG_TEXT) return -1;
  switch (type->kind) {
  case PG_VARCHAR:
  case PG_BPCHAR: return type->limit + MODIFIER_HEADER;
  case PG_NUMERIC:
    return (type->limit << 16 | (int32_t)(type->scale & SCALE_BITS)) + MODIFIER_HEADER;
  case PG_INTERVAL: return ALL_FIELDS << 16 | type->limit;
  default: return type->limit;
  }
}

void pgtype_print_modifier(GString *text, const PgType *type, int32_t modifier) {
  if (modifier < 0) return;
  if (pgtype_is_string(type) || type->kind == PG_NUMERIC) modifier -= MODIFIER_HEADER;
  if (type->kind == PG_NUMERIC)
    g_string_append_printf(text, "(%d,%d)", modifier >> 16, modifier & SCALE_BITS);
  else
    g_string_append_printf(text, "(%d)",
                           type->kind == PG_INTERVAL ? modifier & UINT16_MAX : modifier);
}
