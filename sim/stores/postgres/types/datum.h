/*
 * A datum is a value of a PostgreSQL type, held as an interned riffle_value. A NULL pointer is
 * SQL's NULL. No datum is riffle_null(), so a riffle_list of datums can be a stored row.
 *
 *   bool, floats, bytea     the riffle type of that name
 *   integers                an integer
 *   date, time              an integer: days since 1970, microseconds since midnight
 *   timestamp, timestamptz  a timestamp
 *   numeric                 an integer if it has no decimal places and fits, else its text
 *   interval                the list [months, days, microseconds]
 *   array, record           a list
 *   range                   a list: see range.h
 *   inet, cidr              bytes: the length of the prefix, and then the address
 *   jsonb                   the matching riffle value; null and fractions are bytes of their text
 *   the rest                the text form; an enum's is its label
 */
#ifndef SIM_STORES_POSTGRES_TYPES_DATUM_H
#define SIM_STORES_POSTGRES_TYPES_DATUM_H

#include "sim/stores/postgres/types/error.h"
#include "sim/stores/postgres/types/type.h"

typedef const riffle_value *Datum;

/* The longest text, and the most items in an array or rows from a function. More is refused. */
enum { DATUM_MAX_BYTES = 16 << 20, DATUM_MAX_ITEMS = 1000000 };

/* -1, 0 or 1. */
#define DATUM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* An item of an array, a record or a stored row, from 0. */
Datum datum_item(Datum list, size_t index);

/* A text or a list that has been built up. NULL, with a refusal, if it is past its limit. */
Datum datum_text(riffle_pool *pool, const GString *text, PgError *error);
Datum datum_list(riffle_pool *pool, const GPtrArray *items, PgError *error);
void datum_append(GPtrArray *items, Datum item);

/* The bytes of a string datum before the spaces at its end. */
size_t datum_unpadded_length(Datum text);

/* PostgreSQL's order, with NULL last. */
int datum_compare(const PgType *type, Datum a, Datum b);
/* One datum for all that compare equal (1.0 and 1.00): what a unique or foreign key should hold. */
Datum datum_key(riffle_pool *pool, const PgType *type, Datum datum);

/* The type's input function, its modifier included. NULL on an error. */
Datum datum_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
/* Raises the error of an input function, and returns NULL. */
Datum datum_malformed(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
/* The type's output function, for a datum that is not NULL. It gives up past DATUM_MAX_BYTES. */
void datum_print(GString *text, const PgType *type, Datum datum);

/* What an application gets for a datum: absent for NULL. */
const riffle_value *datum_to_result(riffle_pool *pool, const PgType *type, Datum datum);
/*
 * Appends the text that a driver sends for an application's value, which is not null, where the
 * server expects `type`: a list becomes JSON for json and jsonb, and otherwise an array.
 */
bool datum_print_parameter(GString *text, const PgType *type, const riffle_value *value,
                           PgError *error);
/* That text, parsed. NULL for an absent or null value, and on an error. */
Datum datum_from_parameter(riffle_pool *pool, const PgType *type, const riffle_value *value,
                           PgError *error);

#endif
