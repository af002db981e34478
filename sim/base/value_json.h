/*
 * Values as JSON. 1 is an integer and 1.0 a float. What JSON lacks is an object of one key:
 *
 *   {"$timestamp": RFC3339}  {"$bytes": base64}  {"$ref": path}  {"$latlng": [lat, lng]}
 *   {"$float": "nan" | "inf" | "-inf"}  {"$serverTimestamp": true}  {"$delete": true}
 *   {"$increment": n}  {"$maximum": n}  {"$minimum": n}
 *   {"$arrayUnion": [...]}  {"$arrayRemove": [...]}
 */
#ifndef SIM_BASE_VALUE_JSON_H
#define SIM_BASE_VALUE_JSON_H

#include "riffle.h"
#include "sim/base/problem.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* An absent value is null, and a string that is not UTF-8 is written as bytes. */
json_t *value_to_new_json(const riffle_value *value);

/* NULL, with a problem that has no position, if a typed value is malformed. */
const riffle_value *value_from_json(riffle_pool *pool, const json_t *json, Problem *problem);
/* For other people's JSON, in which a key such as "$ref" has no meaning. */
const riffle_value *value_from_plain_json(riffle_pool *pool, json_t *json);

/* A JSON string of any C string, with U+FFFD for bytes that are not UTF-8; null for NULL. */
json_t *text_to_new_json(const char *text);

/* The string under `key` of an object, or "" if there is none. */
const char *json_text(const json_t *object, const char *key);

/* The integer under `key` of an object, or 0 if there is none. */
int json_int(const json_t *object, const char *key);

#endif
