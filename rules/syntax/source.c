#include "rules/syntax/source.h"

#include <string.h>

enum { EXCERPT_BYTES_EACH_SIDE = 100 };

static bool starts_character(char byte) {
  return (byte & 0xC0) != 0x80;
}

int source_column(const char *source, size_t offset) {
  int column = 1;
  for (; offset > 0 && source[offset - 1] != '\n'; offset--)
    column += starts_character(source[offset - 1]);
  return column;
}

Position source_position(const char *source, size_t offset) {
  Position position = {1, source_column(source, offset)};
  for (size_t i = 0; i < offset; i++) position.line += source[i] == '\n';
  return position;
}

bool source_check_utf8(const char *file, const char *source, size_t length, Problem *problem) {
  const char *bad = NULL;
  if (g_utf8_validate_len(source, length, &bad)) return true;
  Position position = source_position(source, (size_t)(bad - source));
  return problem_set_at(problem, file, position.line, position.column,
                        "the file is not UTF-8 text; save it as UTF-8");
}

size_t source_offset(const char *source, Position position) {
  const char *at = source;
  for (int line = 1; line < position.line; line++) at = strchr(at, '\n') + 1;
  return (size_t)(g_utf8_offset_to_pointer(at, position.column - 1) - source);
}

void source_append_excerpt(GString *text, const char *source, size_t offset, int line) {
  size_t start = offset;
  while (start > 0 && source[start - 1] != '\n' &&
         (offset - start < EXCERPT_BYTES_EACH_SIDE || !starts_character(source[start])))
    start--;
  size_t end = offset;
  while (source[end] && source[end] != '\n' && source[end] != '\r' &&
         (end - offset < EXCERPT_BYTES_EACH_SIDE || !starts_character(source[end])))
    end++;
  g_autofree char *shown = g_utf8_make_valid(source + start, (gssize)(end - start));
  for (char *at = shown; *at; at++) {
    if (g_ascii_iscntrl(*at) && *at != '\t') *at = ' ';
  }
  g_string_append_printf(text, "%5d | %s\n      | ", line, shown);
  for (size_t i = start; i < offset; i++) {
    if (starts_character(source[i])) g_string_append_c(text, source[i] == '\t' ? '\t' : ' ');
  }
  g_string_append(text, "^\n");
}
