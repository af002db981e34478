#include "rules/documents/path.h"

#include "sim/base/value_order.h"

#include <string.h>

bool document_name_is_reserved(const char *name, size_t length) {
  return length > 4 && memcmp(name, "__", 2) == 0 && memcmp(name + length - 2, "__", 2) == 0;
}

static const char *fault_of_id(const char *id, size_t length) {
  if (length == 0) return "has an empty segment";
  if (length > DOCUMENT_MAX_NAME_BYTES) return "has a segment of over 1500 bytes";
  if (length <= 2 && strspn(id, ".") == length) return "has '.' or '..' as a segment";
  if (document_name_is_reserved(id, length)) return "has a segment of the reserved form __name__";
  return NULL;
}

static bool check_path(const riffle_value *path, bool of_document, Problem *problem) {
  if (!riffle_is(path, RIFFLE_STRING) && !riffle_is(path, RIFFLE_REFERENCE))
    return problem_set(problem, "a path must be a string");
  if (!g_utf8_validate_len(path->text, path->length, NULL))
    return problem_set(problem, "a path must be UTF-8 text");
  size_t count = 0;
  for (size_t start = 0; start <= path->length; count++) {
    size_t length = strcspn(path->text + start, "/");
    const char *fault = fault_of_id(path->text + start, length);
    if (fault) return problem_set(problem, "the path '%s' %s", path->text, fault);
    start += length + 1;
  }
  if (count > DOCUMENT_MAX_PATH_SEGMENTS)
    return problem_set(problem, "a path has over %d segments", DOCUMENT_MAX_PATH_SEGMENTS);
  if ((count % 2 == 0) == of_document) return true;
  return problem_set(problem, "the path '%s' names a %s", path->text,
                     of_document ? "collection, not a document" : "document, not a collection");
}

bool document_path_check(const riffle_value *path, Problem *problem) {
  return check_path(path, true, problem);
}

bool collection_path_check(const riffle_value *path, Problem *problem) {
  return check_path(path, false, problem);
}

/* Reads one name into `name`, and returns what follows it, or NULL if a backquote is not closed. */
static const char *read_name(const char *at, const char *end, GString *name) {
  if (*at != '`') {
    for (; at < end && *at != '.'; at++) g_string_append_c(name, *at);
    return at;
  }
  for (at++; at < end && *at != '`'; at++) {
    if (*at == '\\' && at + 1 < end) at++;
    g_string_append_c(name, *at);
  }
  return at < end ? at + 1 : NULL;
}

const riffle_value *field_path_parse(riffle_pool *pool, const riffle_value *text,
                                     Problem *problem) {
  if (!riffle_is(text, RIFFLE_STRING)) {
    problem_set(problem, "a field path must be a string");
    return NULL;
  }
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GString) name = g_string_new(NULL);
  const char *end = text->text + text->length;
  for (const char *at = text->text; at <= end; at++) {
    at = read_name(at, end, g_string_truncate(name, 0));
    if (!at || name->len == 0 || (at < end && *at != '.')) {
      problem_set(problem, "'%s' is not a field path such as a.b or a.`b.c`", text->text);
      return NULL;
    }
    g_ptr_array_add(names, (void *)riffle_text(pool, RIFFLE_STRING, name->str, name->len));
  }
  return riffle_list(pool, (const riffle_value *const *)names->pdata, names->len);
}

const riffle_value *field_path_format(riffle_pool *pool, const riffle_value *const *names,
                                      size_t count) {
  static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < count; i++) {
    const riffle_value *name = names[i];
    bool plain = strspn(name->text, PLAIN) == name->length && !g_ascii_isdigit(name->text[0]);
    g_string_append_printf(text, "%s%s", i ? "." : "", plain ? "" : "`");
    for (size_t at = 0; at < name->length; at++) {
      if (name->text[at] == '`' || name->text[at] == '\\') g_string_append_c(text, '\\');
      g_string_append_c(text, name->text[at]);
    }
    if (!plain) g_string_append_c(text, '`');
  }
  return riffle_text(pool, RIFFLE_STRING, text->str, text->len);
}

bool field_path_starts_with(const riffle_value *path, const riffle_value *prefix) {
  return prefix->length <= path->length &&
         memcmp(path->items, prefix->items, prefix->length * sizeof *path->items) == 0;
}

const riffle_value *field_path_find(const riffle_value *fields, const riffle_value *path) {
  for (size_t i = 0; i < path->length; i++)
    fields = value_find(fields, path->items[i]->text, path->items[i]->length);
  return fields;
}

bool field_path_is_name(const riffle_value *path) {
  return path->length == 1 && strcmp(path->items[0]->text, "__name__") == 0;
}
