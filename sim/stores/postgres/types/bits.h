/* Bit strings, whose datum is their text of zeros and ones. A function that fails returns NULL. */
#ifndef TYPES_BITS_H
#define TYPES_BITS_H

#include "sim/stores/postgres/types/cast.h"

/* Reads binary digits, or hexadecimal ones after an x. */
Datum bits_parse(riffle_pool *pool, const char *text, PgError *error);
/* Applies the length of `type`. Only an explicit cast cuts or pads. */
Datum bits_fit(riffle_pool *pool, Datum bits, const PgType *type, CastContext context,
               PgError *error);
/* The integer's last bits, as many as `type` holds. */
Datum bits_of_integer(riffle_pool *pool, int64_t integer, const PgType *type);
Datum bits_to_integer(riffle_pool *pool, Datum bits, const PgType *type, PgError *error);

#endif
