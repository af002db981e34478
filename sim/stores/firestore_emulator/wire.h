/* Values, writes and queries in the JSON of Firestore's REST API. */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_WIRE_H
#define SIM_STORES_FIRESTORE_EMULATOR_WIRE_H

#include "sim/base/value_json.h"
#include "sim/stores/firestore/selection.h"

#include "rules/documents/write.h"

typedef struct Wire {
  riffle_pool *pool;
  const char *root; /* projects/P/databases/(default)/documents */
  Problem *problem; /* gains what cannot be converted; the result is then of no use */
} Wire;

/* The full name of a document or collection. */
json_t *wire_new_name(const Wire *wire, const riffle_value *path);

/* A value with no transform in it. */
json_t *wire_new_value(const Wire *wire, const riffle_value *value);

/* A parsed field path as text, with backquotes where they are needed. */
json_t *wire_new_field_path(const Wire *wire, const riffle_value *const *names, size_t count);

/* A checked write, with the precondition of its kind. A server timestamp is sent as `time`. */
json_t *wire_new_write(const Wire *wire, const Write *write, riffle_time time);

/* The structuredQuery, which is sent to the parent of the query's collection. */
json_t *wire_new_query(const Wire *wire, const Query *query);

/* Its fields are NULL if it is malformed. */
Document wire_read_document(const Wire *wire, const json_t *document);

/* The bearer token, which the caller frees, for a request's `auth`; NULL if that is signed out. */
char *wire_new_bearer(const riffle_value *auth);

#endif
