#include "sim/stores/postgres/types/list_text.h"

#include "sim/stores/postgres/types/number.h"

#include <string.h>

#define SPACES " \t\r\n\v\f"

void *array_refuse_dimensions(PgError *error) {
  return pgerror_refuse(error,
                        "an array with several dimensions, or one that does not start at 1,");
}

/* Reads up to the comma or brace after an element. NULL if it is malformed. */
static const char *read_element(const char *at, GString *element, bool *is_null) {
  bool quoted = *at == '"';
  bool escaped = false;
  size_t kept = 0;
  for (at += quoted; !strchr(quoted ? "\"" : ",{}\"", *at); at++) {
    bool literal = *at == '\\';
    if (literal && !*++at) return NULL;
    g_string_append_c(element, *at);
    if (quoted || literal || !g_ascii_isspace(*at)) kept = element->len;
    escaped |= literal;
  }
  g_string_truncate(element, kept);
  *is_null = !quoted && !escaped && g_ascii_strcasecmp(element->str, "null") == 0;
  if (!*at || (!quoted && !kept)) return NULL;
  at = skip_spaces(at + quoted);
  return *at == ',' || *at == '}' ? at : NULL;
}

Datum array_parse(riffle_pool *pool, const PgType *element, const char *text, PgError *error) {
  const char *at = skip_spaces(text);
  if ((*at == '[' && strchr(at, '=')) || (*at == '{' && *skip_spaces(at + 1) == '{'))
    return array_refuse_dimensions(error);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_autoptr(GString) item = g_string_new(NULL);
  /* A fault in the braces is reported before one in an element. */
  PgError item_error = {0};
  if (*at != '{')
    at = NULL;
  else if (*skip_spaces(at + 1) == '}')
    at = skip_spaces(at + 1);
  while (at && *at != '}') {
    bool is_null = false;
    at = read_element(skip_spaces(at + 1), g_string_truncate(item, 0), &is_null);
    datum_append(items, is_null ? NULL : datum_parse(pool, element, item->str, &item_error));
  }
  if (!at || *skip_spaces(at + 1))
    return pgerror_raise(error, "22P02", "malformed array literal: \"%s\"", text);
  if (!error->code) *error = item_error;
  return datum_list(pool, items, error);
}

/* Arrays escape with a backslash, and records by doubling. */
static void print_quoted(GString *text, const char *member, bool doubling) {
  g_string_append_c(text, '"');
  for (const char *at = member; *at; at++) {
    if (*at == '"' || *at == '\\') g_string_append_c(text, doubling ? *at : '\\');
    g_string_append_c(text, *at);
  }
  g_string_append_c(text, '"');
}

void array_print_element(GString *text, const char *element) {
  if (!*element || strpbrk(element, "{},\"\\" SPACES) || g_ascii_strcasecmp(element, "null") == 0)
    print_quoted(text, element, false);
  else
    g_string_append(text, element);
}

void field_print(GString *text, const char *field, const char *special) {
  if (!*field || strpbrk(field, "(),\"\\" SPACES) || strpbrk(field, special))
    print_quoted(text, field, true);
  else
    g_string_append(text, field);
}

const char *field_read(const char *at, const char *ends, GString *field) {
  for (bool quoted = false; *at && (quoted || !strchr(ends, *at)); at++) {
    bool escaped = *at == '\\' || (quoted && at[0] == '"' && at[1] == '"');
    if (escaped && !*++at) return NULL;
    if (*at == '"' && !escaped)
      quoted = !quoted;
    else
      g_string_append_c(field, *at);
  }
  return *at ? at : NULL;
}

Datum record_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  g_autoptr(GPtrArray) fields = g_ptr_array_new();
  g_autoptr(GString) field = g_string_new(NULL);
  const char *at = skip_spaces(text);
  if (*at != '(') at = NULL;
  if (at && type->labels->length == 0) at++;
  for (size_t i = 0; at && i < type->labels->length; i++) {
    const char *start = at + 1;
    at = *at == ')' ? NULL : field_read(start, ",)", g_string_truncate(field, 0));
    if (at)
      datum_append(fields,
                   at == start ? NULL : datum_parse(pool, type->fields[i], field->str, error));
  }
  if (!at || *at != ')' || *skip_spaces(at + 1))
    return pgerror_raise(error, "22P02", "malformed record literal: \"%s\"", text);
  return datum_list(pool, fields, error);
}

void list_print(GString *text, const PgType *type, Datum list) {
  bool is_array = type->kind == PG_ARRAY;
  g_autoptr(GString) member = g_string_new(NULL);
  g_string_append_c(text, is_array ? '{' : '(');
  for (size_t i = 0; i < list->length && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append_c(text, ',');
    if (datum_item(list, i)) {
      datum_print(g_string_truncate(member, 0), pgtype_member(type, i), list->items[i]);
      if (is_array)
        array_print_element(text, member->str);
      else
        field_print(text, member->str, "");
    } else if (is_array) {
      g_string_append(text, "NULL");
    }
  }
  g_string_append_c(text, is_array ? '}' : ')');
}
