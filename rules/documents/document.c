#include "rules/documents/document.h"

#include "rules/documents/path.h"

#include <math.h>

/* From Firestore's formula for storage size. */
enum { NUMBER_BYTES = 8, GEOPOINT_BYTES = 16, NAME_OVERHEAD = 17, DOCUMENT_OVERHEAD = 32 };

bool document_check_field_name(const riffle_value *name, Problem *problem) {
  if (name->length == 0) return problem_set(problem, "a field name cannot be empty");
  if (name->length > DOCUMENT_MAX_NAME_BYTES)
    return problem_set(problem, "a field name has over %d bytes", DOCUMENT_MAX_NAME_BYTES);
  if (document_name_is_reserved(name->text, name->length))
    return problem_set(problem, "the field name '%s' is reserved", name->text);
  return true;
}

const riffle_value *document_vector_components(const riffle_value *value) {
  if (value->type != RIFFLE_MAP || value->length != 2) return NULL;
  const riffle_value *components = riffle_find(value, "value");
  bool is_vector =
      g_str_equal(riffle_as_string(riffle_find(value, "__type__"), ""), "__vector__") &&
      components && components->type == RIFFLE_LIST;
  for (size_t i = 0; is_vector && i < components->length; i++)
    is_vector = components->items[i]->type == RIFFLE_FLOAT;
  return is_vector ? components : NULL;
}

static bool check_members(const riffle_value *value, size_t depth, Problem *problem) {
  if (depth > 0 && document_vector_components(value)) return true;
  for (size_t i = 0; i < value->length; i++) {
    bool map = value->type == RIFFLE_MAP;
    const riffle_value *member = map ? value->fields[i].value : value->items[i];
    if (map && !document_check_field_name(value->fields[i].key, problem)) return false;
    if (!map && member->type == RIFFLE_LIST)
      return problem_set(problem, "an array cannot hold an array directly");
    if (!document_check_value(member, depth + 1, problem)) return false;
  }
  return true;
}

bool document_check_value(const riffle_value *value, size_t depth, Problem *problem) {
  bool nests = value->type == RIFFLE_LIST || value->type == RIFFLE_MAP;
  if (depth > (nests ? DOCUMENT_MAX_DEPTH : DOCUMENT_MAX_DEPTH + 1))
    return problem_set(problem, "a field is nested over %d levels deep", DOCUMENT_MAX_DEPTH);
  switch (value->type) {
  case RIFFLE_REFERENCE: return document_path_check(value, problem);
  case RIFFLE_GEOPOINT:
    return (fabs(value->point[0]) <= 90 && fabs(value->point[1]) <= 180) ||
           problem_set(problem, "a latitude must be within 90 degrees, and a longitude within 180");
  case RIFFLE_LIST:
  case RIFFLE_MAP: return check_members(value, depth, problem);
  default:
    return value->type < RIFFLE_SERVER_TIMESTAMP ||
           problem_set(problem, "a transform or a field deletion can only be a field of a write, "
                                "outside any array");
  }
}

static size_t stored_size(const riffle_value *value) {
  size_t size = 0;
  switch (value->type) {
  case RIFFLE_NULL:
  case RIFFLE_BOOLEAN: return 1;
  case RIFFLE_STRING: return value->length + 1;
  case RIFFLE_BYTES: return value->length;
  case RIFFLE_REFERENCE: return value->length + NAME_OVERHEAD;
  case RIFFLE_GEOPOINT: return GEOPOINT_BYTES;
  case RIFFLE_LIST:
    for (size_t i = 0; i < value->length; i++) size += stored_size(value->items[i]);
    return size;
  case RIFFLE_MAP:
    for (size_t i = 0; i < value->length; i++)
      size += stored_size(value->fields[i].key) + stored_size(value->fields[i].value);
    return size + DOCUMENT_OVERHEAD;
  default: return NUMBER_BYTES;
  }
}

bool document_check_size(const riffle_value *path, const riffle_value *fields, Problem *problem) {
  size_t size = path->length + NAME_OVERHEAD + stored_size(fields);
  return size <= DOCUMENT_MAX_BYTES ||
         problem_set(problem, "the document '%s' takes %zu bytes, over the limit of %d", path->text,
                     size, DOCUMENT_MAX_BYTES);
}
