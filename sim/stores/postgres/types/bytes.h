/* Bytes as text. A decoder that fails returns NULL. */
#ifndef SIM_STORES_POSTGRES_TYPES_BYTES_H
#define SIM_STORES_POSTGRES_TYPES_BYTES_H

#include "sim/stores/postgres/types/datum.h"

void bytes_print_hex(GString *text, const char *bytes, size_t length);
Datum bytes_parse_hex(riffle_pool *pool, const char *text, PgError *error);
/* The older form, in which a backslash starts three octal digits. */
Datum bytes_parse_escaped(riffle_pool *pool, const char *text, PgError *error);
/* Checks that bytes can be PostgreSQL's text: UTF-8 with no NUL. */
bool bytes_check_text(const char *bytes, size_t length, PgError *error);

#endif
