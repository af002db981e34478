/* The numbers that PostgreSQL gives its own types. */
#ifndef TYPES_TYPE_OID_H
#define TYPES_TYPE_OID_H

#include "sim/stores/postgres/types/type.h"

/* 0 for a type that has no fixed number. */
int64_t pgtype_builtin_oid(const PgType *type);
/* NULL if riffle has no such type. */
const PgType *pgtype_of_builtin_oid(riffle_pool *pool, int64_t oid);

#endif
