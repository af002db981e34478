#include "sim/base/value_json.h"

#include "sim/base/timestamp.h"
#include "sim/base/value_text.h"

#include <math.h>
#include <string.h>

static const char *const TAGS[] = {[RIFFLE_FLOAT] = "$float",
                                   [RIFFLE_TIMESTAMP] = "$timestamp",
                                   [RIFFLE_BYTES] = "$bytes",
                                   [RIFFLE_REFERENCE] = "$ref",
                                   [RIFFLE_GEOPOINT] = "$latlng",
                                   [RIFFLE_SERVER_TIMESTAMP] = "$serverTimestamp",
                                   [RIFFLE_DELETE_FIELD] = "$delete",
                                   [RIFFLE_INCREMENT] = "$increment",
                                   [RIFFLE_ARRAY_UNION] = "$arrayUnion",
                                   [RIFFLE_ARRAY_REMOVE] = "$arrayRemove",
                                   [RIFFLE_MAXIMUM] = "$maximum",
                                   [RIFFLE_MINIMUM] = "$minimum"};

json_t *text_to_new_json(const char *text) {
  if (!text) return json_null();
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

const char *json_text(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

int json_int(const json_t *object, const char *key) {
  return (int)json_integer_value(json_object_get(object, key));
}

static json_t *tagged(riffle_type type, json_t *content) {
  return json_pack("{so}", TAGS[type], content);
}

static json_t *bytes_to_json(const riffle_value *value) {
  g_autofree char *base64 = g_base64_encode((const guchar *)value->text, value->length);
  return tagged(RIFFLE_BYTES, json_string(base64));
}

static json_t *float_to_json(double number) {
  if (isfinite(number)) return json_real(number);
  return tagged(RIFFLE_FLOAT, json_string(isnan(number) ? "nan" : number > 0 ? "inf" : "-inf"));
}

static json_t *list_to_json(const riffle_value *list) {
  json_t *array = json_array();
  for (size_t i = 0; i < list->length; i++)
    json_array_append_new(array, value_to_new_json(list->items[i]));
  return array;
}

static json_t *map_to_json(const riffle_value *map) {
  json_t *object = json_object();
  for (size_t i = 0; i < map->length; i++) {
    const riffle_value *key = map->fields[i].key;
    bool plain = key->type == RIFFLE_STRING && g_utf8_validate_len(key->text, key->length, NULL);
    g_autoptr(GString) spelled = g_string_new(plain ? key->text : NULL);
    if (!plain) value_append_text(spelled, key);
    json_object_set_new(object, spelled->str, value_to_new_json(map->fields[i].value));
  }
  return object;
}

json_t *value_to_new_json(const riffle_value *value) {
  switch (value ? value->type : RIFFLE_NULL) {
  case RIFFLE_NULL: return json_null();
  case RIFFLE_BOOLEAN: return json_boolean(value->boolean);
  case RIFFLE_INTEGER: return json_integer(value->integer);
  case RIFFLE_FLOAT: return float_to_json(value->number);
  case RIFFLE_TIMESTAMP:
    return tagged(value->type, json_string(timestamp_format(value->time).text));
  case RIFFLE_STRING: {
    json_t *string = json_stringn(value->text, value->length);
    return string ? string : bytes_to_json(value);
  }
  case RIFFLE_BYTES: return bytes_to_json(value);
  case RIFFLE_REFERENCE: return tagged(value->type, text_to_new_json(value->text));
  case RIFFLE_GEOPOINT:
    return tagged(value->type, json_pack("[oo]", float_to_json(value->point[0]),
                                         float_to_json(value->point[1])));
  case RIFFLE_LIST: return list_to_json(value);
  case RIFFLE_MAP: return map_to_json(value);
  case RIFFLE_SERVER_TIMESTAMP:
  case RIFFLE_DELETE_FIELD: return tagged(value->type, json_true());
  default: return tagged(value->type, value_to_new_json(value->operand));
  }
}

static const riffle_value *bytes_from_text(riffle_pool *pool, const char *base64) {
  gsize length = 0;
  g_autofree guchar *bytes = g_base64_decode(base64, &length);
  /* GLib skips what is not base64, so check by encoding again. */
  g_autofree char *again = g_base64_encode(bytes, length);
  return strcmp(again, base64) == 0 ? riffle_text(pool, RIFFLE_BYTES, (char *)bytes, length) : NULL;
}

static const riffle_value *typed_from_text(riffle_pool *pool, riffle_type type, const char *text) {
  riffle_time time = 0;
  char *end = NULL;
  switch (type) {
  case RIFFLE_TIMESTAMP: return timestamp_parse(text, &time) ? riffle_timestamp(pool, time) : NULL;
  case RIFFLE_BYTES: return bytes_from_text(pool, text);
  case RIFFLE_REFERENCE: return riffle_text(pool, type, text, strlen(text));
  case RIFFLE_FLOAT: {
    double number = g_ascii_strtod(text, &end);
    return *text && !*end ? riffle_float(pool, number) : NULL;
  }
  default: return NULL;
  }
}

static const riffle_value *typed_from_json(riffle_pool *pool, riffle_type type,
                                           const json_t *content, Problem *problem) {
  double latitude = 0;
  double longitude = 0;
  switch (type) {
  case RIFFLE_GEOPOINT:
    if (json_unpack((json_t *)content, "[FF!]", &latitude, &longitude) != 0) return NULL;
    return riffle_geopoint(pool, latitude, longitude);
  case RIFFLE_SERVER_TIMESTAMP:
  case RIFFLE_DELETE_FIELD:
    return json_is_true(content) ? riffle_transform(pool, type, NULL) : NULL;
  case RIFFLE_INCREMENT:
  case RIFFLE_MAXIMUM:
  case RIFFLE_MINIMUM:
  case RIFFLE_ARRAY_UNION:
  case RIFFLE_ARRAY_REMOVE: {
    bool of_array = type == RIFFLE_ARRAY_UNION || type == RIFFLE_ARRAY_REMOVE;
    bool fits = of_array ? json_is_array(content) : json_is_number(content);
    const riffle_value *operand = fits ? value_from_json(pool, content, problem) : NULL;
    return operand ? riffle_transform(pool, type, operand) : NULL;
  }
  default:
    return json_is_string(content) ? typed_from_text(pool, type, json_string_value(content)) : NULL;
  }
}

static const riffle_value *object_from_json(riffle_pool *pool, const json_t *object,
                                            Problem *problem) {
  size_t size = json_object_size(object);
  for (size_t type = 0; size == 1 && type < G_N_ELEMENTS(TAGS); type++) {
    const json_t *content = TAGS[type] ? json_object_get(object, TAGS[type]) : NULL;
    if (!content) continue;
    const riffle_value *value = typed_from_json(pool, (riffle_type)type, content, problem);
    if (!value) problem_set(problem, "malformed %s value", TAGS[type]);
    return value;
  }
  g_autofree riffle_field *fields = g_new(riffle_field, size);
  size_t count = 0;
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach((json_t *)object, key, member) {
    fields[count] =
        (riffle_field){riffle_string(pool, key), value_from_json(pool, member, problem)};
    if (!fields[count++].value) return NULL;
  }
  return riffle_map(pool, fields, count);
}

static const riffle_value *array_from_json(riffle_pool *pool, const json_t *array,
                                           Problem *problem) {
  size_t count = json_array_size(array);
  g_autofree const riffle_value **items = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = value_from_json(pool, json_array_get(array, i), problem);
    if (!items[i]) return NULL;
  }
  return riffle_list(pool, items, count);
}

const riffle_value *value_from_json(riffle_pool *pool, const json_t *json, Problem *problem) {
  switch (json_typeof(json)) {
  case JSON_OBJECT: return object_from_json(pool, json, problem);
  case JSON_ARRAY: return array_from_json(pool, json, problem);
  case JSON_STRING:
    return riffle_text(pool, RIFFLE_STRING, json_string_value(json), json_string_length(json));
  case JSON_INTEGER: return riffle_integer(pool, json_integer_value(json));
  case JSON_REAL: return riffle_float(pool, json_real_value(json));
  case JSON_NULL: return riffle_null();
  default: return riffle_boolean(json_is_true(json));
  }
}

const riffle_value *value_from_plain_json(riffle_pool *pool, json_t *json) {
  g_auto(Problem) none = {0};
  if (!json_is_array(json) && !json_is_object(json)) return value_from_json(pool, json, &none);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < json_array_size(json); i++)
    g_ptr_array_add(items, (void *)value_from_plain_json(pool, json_array_get(json, i)));
  if (json_is_array(json))
    return riffle_list(pool, (const riffle_value **)items->pdata, items->len);
  g_autoptr(GArray) fields = g_array_new(false, false, sizeof(riffle_field));
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach(json, key, member) {
    const riffle_field field = {riffle_string(pool, key), value_from_plain_json(pool, member)};
    g_array_append_val(fields, field);
  }
  return riffle_map(pool, (const riffle_field *)fields->data, fields->len);
}
