/*
 * Exact decimal arithmetic, with the decimal places that PostgreSQL gives each result. Any integer
 * datum is also a numeric one. NaN and the infinities are refused. What fails returns NULL.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_NUMERIC_H
#define SIM_STORES_POSTGRES_TYPES_NUMERIC_H

#include "sim/stores/postgres/types/datum.h"

typedef enum Rounding { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

Datum numeric_parse(riffle_pool *pool, const char *text, PgError *error);
void numeric_print(GString *text, Datum number);
double numeric_to_double(Datum number);

int numeric_compare(Datum a, Datum b);
int numeric_sign(Datum number);
int numeric_scale(Datum number);
/* Without the zeros that end its decimal places. */
Datum numeric_trim(riffle_pool *pool, Datum number);
/* To `scale` places, or to tens and so on if that is negative. Halves go away from zero. */
Datum numeric_round(riffle_pool *pool, Datum number, int64_t scale, Rounding rounding,
                    PgError *error);
/* Rounds to the scale of numeric(precision, scale), and checks the precision. */
Datum numeric_fit(riffle_pool *pool, Datum number, const PgType *type, PgError *error);

/* One of + - * / % ^, or 'q' for the whole quotient. Fails if an operand is NULL. */
Datum numeric_operate(riffle_pool *pool, Datum a, char operation, Datum b, PgError *error);
/* The sum of a list, whose NULLs count as zero. */
Datum numeric_sum(riffle_pool *pool, Datum numbers, PgError *error);
Datum numeric_root(riffle_pool *pool, Datum number, PgError *error);
/* The root with a given number of places. */
Datum numeric_root_to(riffle_pool *pool, Datum number, int scale, PgError *error);
/* A NULL base is e. Any other must be positive. */
Datum numeric_logarithm(riffle_pool *pool, Datum base, Datum number, PgError *error);
Datum numeric_exponential(riffle_pool *pool, Datum base, Datum exponent, PgError *error);

/* The decimal places of an inexact result that is about 10^weight. */
int numeric_inexact_scale(int weight, int least);
Datum numeric_overflow(PgError *error);

#endif
