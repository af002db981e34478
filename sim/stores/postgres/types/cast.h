/* Conversions between types. */
#ifndef SIM_STORES_POSTGRES_TYPES_CAST_H
#define SIM_STORES_POSTGRES_TYPES_CAST_H

#include "sim/stores/postgres/types/datum.h"

/* Each context allows the casts of those before it. */
typedef enum CastContext { CAST_IMPLICIT, CAST_ASSIGNMENT, CAST_EXPLICIT } CastContext;

bool cast_exists(const PgType *from, const PgType *to, CastContext context);

/*
 * Applies a cast that exists, and then the modifier of `to`. Only an explicit cast cuts a string
 * that is too long. NULL for NULL, and on an error.
 */
Datum cast_datum(riffle_pool *pool, Datum datum, const PgType *from, const PgType *to,
                 CastContext context, PgError *error);

/* Applies only the modifier of `type`, to a datum of that type. */
Datum cast_to_modifier(riffle_pool *pool, Datum datum, const PgType *type, CastContext context,
                       PgError *error);

/* The type that CASE or UNION gives two types, or NULL if they are of different categories. */
const PgType *cast_common_type(const PgType *a, const PgType *b);

/* Types of one category can meet in CASE or UNION. It is named by its preferred kind. */
PgKind cast_category(const PgType *type);

#endif
