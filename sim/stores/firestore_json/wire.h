/* Values, writes and queries in the JSON of Firestore's REST API. */
#ifndef SIM_STORES_FIRESTORE_JSON_WIRE_H
#define SIM_STORES_FIRESTORE_JSON_WIRE_H

#include "sim/base/value_json.h"
#include "sim/stores/firestore/selection.h"

#include "rules/documents/write.h"

typedef struct Wire {
  riffle_pool *pool;
  const char *root; /* projects/P/databases/(default)/documents */
  Problem *problem; /* gains what cannot be converted; the result is then of no use */
} Wire;

/* The API's names for transforms, by riffle_type, and for the operators of filters. */
extern const char *const WIRE_TRANSFORMS[RIFFLE_MINIMUM + 1];
extern const char *const WIRE_OPERATORS[FILTER_ARRAY_CONTAINS_ANY + 1];

/* The full name of a document or collection. */
json_t *wire_new_name(const Wire *wire, const riffle_value *path);

/* A value with no transform in it. */
json_t *wire_new_value(const Wire *wire, const riffle_value *value);

/* A parsed field path as text, with backquotes where they are needed. */
json_t *wire_new_field_path(const Wire *wire, const riffle_value *const *names, size_t count);

/* A parsed mask, as a DocumentMask. */
json_t *wire_new_mask(const Wire *wire, const riffle_value *mask);

/* A checked write, without its precondition. A server timestamp is sent as `time`. */
json_t *wire_new_write(const Wire *wire, const Write *write, riffle_time time);

/* The structuredQuery, which is sent to the parent of the query's collection. */
json_t *wire_new_query(const Wire *wire, const Query *query);

/* The structuredAggregationQuery, which takes the structuredQuery. */
json_t *wire_new_aggregation(const Wire *wire, json_t *query, Aggregations aggregations);

/* The `select` of a structuredQuery, for a parsed mask. */
json_t *wire_new_projection(const Wire *wire, const riffle_value *mask);

/* These four give NULL for what is malformed, or names something outside the database. */
const riffle_value *wire_read_value(const Wire *wire, const json_t *json);
const riffle_value *wire_read_name(const Wire *wire, riffle_type type, const json_t *name);
/* Of an arrayValue or a cursor. */
const riffle_value *wire_read_values(const Wire *wire, const json_t *array_value);
/* Of a document or a mapValue. */
const riffle_value *wire_read_fields(const Wire *wire, const json_t *holder);

/* The timestamp under this key, or NULL. */
const riffle_value *wire_read_time(const Wire *wire, const json_t *holder, const char *key);

/* Its fields are NULL if it is malformed. */
Document wire_read_document(const Wire *wire, const json_t *document);

/* The bearer token, which the caller frees, for a request's `auth`; NULL if that is signed out. */
char *wire_new_bearer(const riffle_value *auth);

#endif
