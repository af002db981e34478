/* PostgreSQL's hash functions, which give the keys of advisory locks and choose hash partitions. */
#ifndef TYPES_HASH_H
#define TYPES_HASH_H

#include "sim/stores/postgres/types/datum.h"

uint64_t hash_bytes(const char *bytes, size_t length, uint64_t seed);
/* Whether hash_datum knows the type. */
bool hash_supports(const PgType *type);
/* The type's extended hash function, for a datum that is not NULL. */
uint64_t hash_datum(const PgType *type, Datum datum, uint64_t seed);

#endif
