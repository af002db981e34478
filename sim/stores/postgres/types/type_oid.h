/* The numbers that PostgreSQL gives its own types. */
#ifndef SIM_STORES_POSTGRES_TYPES_TYPE_OID_H
#define SIM_STORES_POSTGRES_TYPES_TYPE_OID_H

#include "sim/stores/postgres/types/type.h"

#include <glib.h>

typedef struct BuiltInType {
  const char *name;
  uint32_t oid, array_oid;
  int length; /* in bytes, or -1 */
  char category;
} BuiltInType;

/* Ends with one that has no name. It has citext too, under a number that no schema reaches. */
extern const BuiltInType BUILT_IN_TYPES[];

enum { OID_TEXT = 25, OID_UNKNOWN = 705, OID_INTERVAL = 1186 };

/* The built-in type with this oid, or whose array has it; or NULL. */
const BuiltInType *built_in_type_of(int64_t oid);

/* 0 for a type that has no fixed number. */
int64_t pgtype_builtin_oid(const PgType *type);
/* NULL if riffle has no values of such a type. */
const PgType *pgtype_of_builtin_oid(riffle_pool *pool, int64_t oid);

/* As `atttypmod` gives it. */
int32_t pgtype_modifier(const PgType *type);
/* Appends what format_type puts after the name of a type with this modifier. */
void pgtype_print_modifier(GString *text, const PgType *type, int32_t modifier);

#endif
