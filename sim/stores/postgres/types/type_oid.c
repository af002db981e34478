#include "sim/stores/postgres/types/type_oid.h"

#include <glib.h>

static const struct {
  const char *name;
  int64_t oid, array_oid;
} NUMBERS[] = {
    {"bool", 16, 1000},        {"bytea", 17, 1001},         {"int8", 20, 1016},
    {"int2", 21, 1005},        {"int4", 23, 1007},          {"text", 25, 1009},
    {"json", 114, 199},        {"cidr", 650, 651},          {"float4", 700, 1021},
    {"float8", 701, 1022},     {"inet", 869, 1041},         {"bpchar", 1042, 1014},
    {"varchar", 1043, 1015},   {"date", 1082, 1182},        {"time", 1083, 1183},
    {"timestamp", 1114, 1115}, {"timestamptz", 1184, 1185}, {"interval", 1186, 1187},
    {"bit", 1560, 1561},       {"varbit", 1562, 1563},      {"numeric", 1700, 1231},
    {"regclass", 2205, 2210},  {"regtype", 2206, 2211},     {"void", 2278, 0},
    {"uuid", 2950, 2951},      {"jsonb", 3802, 3807},       {"int4range", 3904, 3905},
    {"numrange", 3906, 3907},  {"tsrange", 3908, 3909},     {"tstzrange", 3910, 3911},
    {"daterange", 3912, 3913}, {"int8range", 3926, 3927},   {"regnamespace", 4089, 4090}};

int64_t pgtype_builtin_oid(const PgType *type) {
  const PgType *item = type->kind == PG_ARRAY ? type->element : type;
  const char *name = item->name             ? item->name->text
                     : item->kind < PG_ENUM ? pgtype_catalog_name(item->kind)
                                            : "";
  for (size_t i = 0; !item->oid && i < G_N_ELEMENTS(NUMBERS); i++) {
    if (g_str_equal(NUMBERS[i].name, name))
      return item == type ? NUMBERS[i].oid : NUMBERS[i].array_oid;
  }
  return 0;
}

const PgType *pgtype_of_builtin_oid(riffle_pool *pool, int64_t oid) {
  for (size_t i = 0; oid && i < G_N_ELEMENTS(NUMBERS); i++) {
    if (NUMBERS[i].oid != oid && NUMBERS[i].array_oid != oid) continue;
    const PgType *type = pgtype_find(NUMBERS[i].name);
    if (!type) type = pgtype_find_opaque(pool, NUMBERS[i].name);
    return NUMBERS[i].oid == oid ? type : pgtype_array(pool, type);
  }
  return NULL;
}
