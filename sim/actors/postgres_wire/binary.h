/* The binary forms of values. The store knows only their text. */
#ifndef SIM_ACTORS_POSTGRES_WIRE_BINARY_H
#define SIM_ACTORS_POSTGRES_WIRE_BINARY_H

#include "sim/actors/postgres_wire/message.h"
#include "sim/stores/postgres/types/datum.h"

/* Whether a value of the type has a binary form here. `type` may be NULL. */
bool binary_exists(const PgType *type);

/* Appends the text of a value of such a type. False if it is malformed. */
bool binary_to_text(riffle_pool *pool, const PgType *type, Reader value, GString *text);

/* The reverse. An array names `element_oid` as the type of its elements. */
bool binary_from_text(riffle_pool *pool, const PgType *type, uint32_t element_oid, const char *text,
                      GByteArray *bytes);

/* An interval as `IntervalStyle = iso_8601` prints it. */
void interval_print_iso(GString *text, Datum datum);

#endif
