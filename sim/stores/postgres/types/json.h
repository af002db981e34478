/*
 * json, which is its text, and jsonb, which is a tree. JSON libraries turn numbers into doubles and
 * forget how a value was spelled, and these types need both, so the parser is riffle's own.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_JSON_H
#define SIM_STORES_POSTGRES_TYPES_JSON_H

#include "sim/stores/postgres/types/datum.h"

enum { JSON_MAX_DEPTH = 200 };

/* In jsonb's order. */
typedef enum JsonKind {
  JSON_KIND_NULL,
  JSON_KIND_STRING,
  JSON_KIND_NUMBER,
  JSON_KIND_BOOLEAN,
  JSON_KIND_ARRAY,
  JSON_KIND_OBJECT
} JsonKind;

/* These take a datum of either type, and give members of the same type. */
JsonKind json_kind(const PgType *type, Datum json);
const char *json_kind_name(JsonKind kind);
/* An array's items, or an object's [key, value] pairs in the type's order. */
Datum json_members(riffle_pool *pool, const PgType *type, Datum json);
/* What ->> gives: a string without its quotes, NULL for null, and otherwise the JSON. */
Datum json_unquote(riffle_pool *pool, const PgType *type, Datum json);

/* Reads a step of a path as an index into an array. A negative one counts from the end. */
bool json_read_index(const char *step, size_t length, int64_t *index);

/* NULL, with an error, if the text is not JSON. */
Datum jsonb_parse(riffle_pool *pool, const char *text, PgError *error);
/* json_members for json. */
Datum json_split(riffle_pool *pool, const char *text);

Datum jsonb_null(riffle_pool *pool);
/* A number as a numeric datum, and the reverse. */
Datum jsonb_to_numeric(riffle_pool *pool, Datum number);
Datum jsonb_of_numeric(riffle_pool *pool, Datum number);

int jsonb_compare(Datum a, Datum b);
Datum jsonb_key(riffle_pool *pool, Datum json);

void jsonb_print(GString *text, Datum json);
void json_print_string(GString *text, const char *string);
/* What to_json gives for a datum of any type, or NULL. */
void json_print_datum(GString *text, const PgType *type, Datum datum);

#endif
