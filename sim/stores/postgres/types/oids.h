/* The numbers by which clients and the system catalogs know types and other objects. */
#ifndef SIM_STORES_POSTGRES_TYPES_OIDS_H
#define SIM_STORES_POSTGRES_TYPES_OIDS_H

#include "sim/stores/postgres/types/type.h"

typedef struct BuiltInType {
  const char *name;
  uint32_t oid, array_oid;
  int length; /* in bytes, or -1 */
  char category;
} BuiltInType;

/* Ends with one that has no name. */
extern const BuiltInType BUILT_IN_TYPES[];

enum { OID_TEXT = 25, OID_UNKNOWN = 705, OID_INTERVAL = 1186, FIRST_SCHEMA_OID = 20000 };

/* Each object of the catalog has several numbers. As in PostgreSQL, an array precedes its type. */
typedef enum OidRole {
  OID_OF_OBJECT,
  OID_OF_ARRAY,
  OID_OF_TYPE,
  OID_OF_CONSTRAINT,
  OID_ROLES
} OidRole;
static inline uint32_t oid_for_clients(const riffle_value *oid, OidRole role) {
  return (uint32_t)(FIRST_SCHEMA_OID + oid->integer * OID_ROLES + role);
}

/* The built-in type with this oid, or whose array has it; or NULL. */
const BuiltInType *built_in_type_of(uint32_t oid);

uint32_t pgtype_oid(const PgType *type);
/* As `atttypmod` gives it. */
int32_t pgtype_modifier(const PgType *type);
/* The model's type for a built-in oid, or NULL if it has none. */
const PgType *pgtype_of_oid(riffle_pool *pool, uint32_t oid);

#endif
