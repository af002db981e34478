/* Values and names on the wire, in both directions. */
#include "sim/stores/firestore_json/wire.h"

#include "rules/documents/path.h"
#include "sim/base/timestamp.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const TAGS[] = {[RIFFLE_NULL] = "nullValue",
                                   [RIFFLE_BOOLEAN] = "booleanValue",
                                   [RIFFLE_INTEGER] = "integerValue",
                                   [RIFFLE_FLOAT] = "doubleValue",
                                   [RIFFLE_TIMESTAMP] = "timestampValue",
                                   [RIFFLE_STRING] = "stringValue",
                                   [RIFFLE_BYTES] = "bytesValue",
                                   [RIFFLE_REFERENCE] = "referenceValue",
                                   [RIFFLE_GEOPOINT] = "geoPointValue",
                                   [RIFFLE_LIST] = "arrayValue",
                                   [RIFFLE_MAP] = "mapValue"};

static json_t *new_text(const Wire *wire, const char *text, size_t length) {
  json_t *string = json_stringn(text, length);
  if (string) return string;
  problem_set(wire->problem, "a string that is not UTF-8 cannot be sent to Firestore");
  return json_null();
}

json_t *wire_new_name(const Wire *wire, const riffle_value *path) {
  return json_sprintf("%s/%s", wire->root, path->text);
}

json_t *wire_new_field_path(const Wire *wire, const riffle_value *const *names, size_t count) {
  const riffle_value *text = field_path_format(wire->pool, names, count);
  return new_text(wire, text->text, text->length);
}

static json_t *new_members(const Wire *wire, const riffle_value *value) {
  bool list = value->type == RIFFLE_LIST;
  json_t *members = list ? json_array() : json_object();
  for (size_t i = 0; i < value->length; i++) {
    json_t *member = wire_new_value(wire, list ? value->items[i] : value->fields[i].value);
    if (list)
      json_array_append_new(members, member);
    else if (json_object_setn_new(members, value->fields[i].key->text, value->fields[i].key->length,
                                  member) != 0)
      problem_set(wire->problem, "a field name that is not UTF-8 cannot be sent to Firestore");
  }
  return json_pack("{so}", list ? "values" : "fields", members);
}

static json_t *new_content(const Wire *wire, const riffle_value *value) {
  switch (value->type) {
  case RIFFLE_NULL: return json_null();
  case RIFFLE_BOOLEAN: return json_boolean(value->boolean);
  case RIFFLE_INTEGER: return json_sprintf("%" PRId64, value->integer);
  case RIFFLE_FLOAT:
    if (isfinite(value->number)) return json_real(value->number);
    return json_string(isnan(value->number) ? "NaN" : value->number > 0 ? "Infinity" : "-Infinity");
  case RIFFLE_TIMESTAMP: return json_string(timestamp_format(value->time).text);
  case RIFFLE_STRING: return new_text(wire, value->text, value->length);
  case RIFFLE_BYTES: {
    g_autofree char *base64 = g_base64_encode((const guchar *)value->text, value->length);
    return json_string(base64);
  }
  case RIFFLE_REFERENCE: return wire_new_name(wire, value);
  case RIFFLE_GEOPOINT:
    return json_pack("{sfsf}", "latitude", value->point[0], "longitude", value->point[1]);
  default: return new_members(wire, value);
  }
}

json_t *wire_new_value(const Wire *wire, const riffle_value *value) {
  return json_pack("{so}", TAGS[value->type], new_content(wire, value));
}

const riffle_value *wire_read_name(const Wire *wire, riffle_type type, const json_t *name) {
  const char *text = json_string_value(name);
  size_t root = strlen(wire->root);
  if (!text || !g_str_has_prefix(text, wire->root) || text[root] != '/') return NULL;
  return riffle_text(wire->pool, type, text + root + 1, json_string_length(name) - root - 1);
}

static const riffle_value *read_text(const Wire *wire, riffle_type type, const json_t *json) {
  const char *text = json_string_value(json);
  int64_t number = 0;
  switch (type) {
  case RIFFLE_INTEGER:
    if (!g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL)) return NULL;
    return riffle_integer(wire->pool, number);
  case RIFFLE_FLOAT: return riffle_float(wire->pool, g_ascii_strtod(text, NULL));
  case RIFFLE_TIMESTAMP:
    return timestamp_parse(text, &number) ? riffle_timestamp(wire->pool, number) : NULL;
  case RIFFLE_STRING: return riffle_text(wire->pool, type, text, json_string_length(json));
  case RIFFLE_BYTES: {
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(text, &length);
    return riffle_text(wire->pool, type, (const char *)bytes, length);
  }
  case RIFFLE_REFERENCE: {
    const riffle_value *reference = wire_read_name(wire, type, json);
    if (!reference) problem_set(wire->problem, "a reference to another database");
    return reference;
  }
  default: return NULL;
  }
}

const riffle_value *wire_read_values(const Wire *wire, const json_t *array_value) {
  const json_t *values = json_object_get(array_value, "values");
  size_t count = json_array_size(values);
  g_autofree const riffle_value **items = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = wire_read_value(wire, json_array_get(values, i));
    if (!items[i]) return NULL;
  }
  return riffle_list(wire->pool, items, count);
}

const riffle_value *wire_read_fields(const Wire *wire, const json_t *holder) {
  json_t *members = json_object_get(holder, "fields");
  g_autofree riffle_field *fields = g_new(riffle_field, json_object_size(members));
  size_t count = 0;
  const char *key = NULL;
  json_t *member = NULL;
  size_t length = 0;
  json_object_keylen_foreach(members, key, length, member) {
    fields[count] = (riffle_field){riffle_text(wire->pool, RIFFLE_STRING, key, length),
                                   wire_read_value(wire, member)};
    if (!fields[count++].value) return NULL;
  }
  return riffle_map(wire->pool, fields, count);
}

static const riffle_value *read_content(const Wire *wire, riffle_type type, const json_t *content) {
  if (type == RIFFLE_NULL) return riffle_null();
  if (json_is_string(content)) return read_text(wire, type, content);
  switch (type) {
  case RIFFLE_BOOLEAN: return riffle_boolean(json_is_true(content));
  case RIFFLE_FLOAT: return riffle_float(wire->pool, json_number_value(content));
  case RIFFLE_GEOPOINT:
    return riffle_geopoint(wire->pool, json_number_value(json_object_get(content, "latitude")),
                           json_number_value(json_object_get(content, "longitude")));
  case RIFFLE_LIST: return wire_read_values(wire, content);
  case RIFFLE_MAP: return wire_read_fields(wire, content);
  default: return NULL;
  }
}

const riffle_value *wire_read_value(const Wire *wire, const json_t *json) {
  for (size_t type = 0; type < G_N_ELEMENTS(TAGS); type++) {
    const json_t *content = json_object_get(json, TAGS[type]);
    if (content) return read_content(wire, (riffle_type)type, content);
  }
  return NULL;
}

const riffle_value *wire_read_time(const Wire *wire, const json_t *holder, const char *key) {
  const json_t *text = json_object_get(holder, key);
  return json_is_string(text) ? read_text(wire, RIFFLE_TIMESTAMP, text) : NULL;
}

Document wire_read_document(const Wire *wire, const json_t *document) {
  Document read = {.path = wire_read_name(wire, RIFFLE_STRING, json_object_get(document, "name"))};
  if (read.path && strchr(read.path->text, '/')) read.fields = wire_read_fields(wire, document);
  if (!read.fields) problem_set(wire->problem, "the emulator sent a malformed document");
  return read;
}

static void append_token_part(GString *token, json_t *json) {
  g_autofree char *text = json_dumps(json, JSON_COMPACT);
  json_decref(json);
  g_autofree char *base64 = g_base64_encode((const guchar *)text, strlen(text));
  g_strdelimit(g_strdelimit(base64, "+", '-'), "/", '_');
  g_string_append_printf(token, "%.*s.", (int)strcspn(base64, "="), base64);
}

/* The emulator takes a token with no signature. */
char *wire_new_bearer(const riffle_value *auth) {
  if (!auth) return g_strdup("owner");
  if (auth->type != RIFFLE_MAP) return NULL;
  json_t *uid = value_to_new_json(riffle_find(auth, "uid"));
  json_t *claims = json_pack("{sOso}", "sub", uid, "user_id", uid);
  const riffle_value *extra = riffle_find(auth, "token");
  if (extra) json_object_update_new(claims, value_to_new_json(extra));
  GString *token = g_string_new(NULL);
  append_token_part(token, json_pack("{ssss}", "alg", "none", "typ", "JWT"));
  append_token_part(token, claims);
  return g_string_free(token, FALSE);
}
