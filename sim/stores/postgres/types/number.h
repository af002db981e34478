/* Integers and floats: their ranges and text. A function that fails returns NULL. */
#ifndef SIM_STORES_POSTGRES_TYPES_NUMBER_H
#define SIM_STORES_POSTGRES_TYPES_NUMBER_H

#include "sim/stores/postgres/types/datum.h"

/* Holds the sum or product of any two 64-bit integers, so overflow is checked once, at the end. */
__extension__ typedef __int128 Wide;

Datum integer_checked(riffle_pool *pool, const PgType *type, Wide integer, PgError *error);
Datum integer_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);

/* Rounds to the type. The flags say whether the operands explain an infinite or a zero result. */
Datum float_checked(riffle_pool *pool, const PgType *type, double number, bool may_be_infinite,
                    bool may_be_zero, PgError *error);
Datum float_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
void float_print(GString *text, const PgType *type, double number);

Datum number_divided_by_zero(PgError *error);
/* Each raises the error for an operand that is outside the function's domain. */
bool number_has_logarithm(double number, PgError *error);
bool number_has_power(double base, double exponent, bool fractional, PgError *error);

/* The quotient rounded down, for a positive divisor. */
int64_t floor_divide(int64_t dividend, int64_t divisor);

const char *skip_spaces(const char *text);

#endif
