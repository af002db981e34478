#include "sim/stores/postgres/sql/dump.h"

#include <pg_query.h>
#include <stdbool.h>
#include <string.h>

static const char PSQL_LINE[] =
    "^[ \\t]*(?:\\\\(?:restrict|unrestrict|echo|timing|set ON_ERROR_STOP)\\b[^\\n\\\\]*$"
    "|COPY[ \\t]([^\\n]*)[ \\t]FROM[ \\t]+stdin\\b([^\\n;]*);[ \\t\\r]*\\n)";

/* The groups of that pattern. */
enum { WHOLE_LINE, COPY_TARGET, COPY_OPTIONS };

static bool ends_inside_a_token(const char *start, const char *end) {
  g_autofree char *text = g_strndup(start, (size_t)(end - start));
  PgQueryScanResult result = pg_query_scan(text);
  bool unfinished = result.error;
  pg_query_free_scan_result(result);
  return unfinished;
}

static bool is_empty_line(const char *rest) {
  return strcspn(rest, "\r\n") == 0;
}

static bool ends_field(const char *place) {
  return !*place || strchr("\t\r\n", *place);
}

/* COPY's escapes are those of E'...', but for \v and \u. Returns the end of the field. */
static const char *append_field(GString *sql, const char *field) {
  if (g_str_has_prefix(field, "\\N") && ends_field(field + 2)) {
    g_string_append(sql, "NULL");
    return field + 2;
  }
  g_string_append(sql, "E'");
  for (; !ends_field(field); field++) {
    bool escaped = *field == '\\' && !is_empty_line(field + 1);
    field += escaped;
    if (escaped && *field == 'v')
      g_string_append_c(sql, '\v');
    else if (strchr(escaped ? "bfnrtx01234567\\'" : "\\'", *field))
      g_string_append_c(g_string_append_c(sql, '\\'), *field);
    else
      g_string_append_c(sql, *field);
  }
  g_string_append_c(sql, '\'');
  return field;
}

static void append_row(GString *sql, const char *line) {
  g_string_append_c(sql, '(');
  for (line = append_field(sql, line); *line == '\t'; line = append_field(sql, line + 1))
    g_string_append_c(sql, ',');
  g_string_append_c(sql, ')');
}

static bool ends_rows(const char *line) {
  return !*line || (g_str_has_prefix(line, "\\.") && is_empty_line(line + 2));
}

/* Returns where the SQL goes on after the rows, which start at `line`. */
static const char *append_copy(GString *sql, const GMatchInfo *match, const char *line) {
  g_autofree char *target = g_match_info_fetch(match, COPY_TARGET);
  g_autofree char *options = g_match_info_fetch(match, COPY_OPTIONS);
  bool plain = !*g_strstrip(options);
  if (!plain)
    g_string_append_printf(sql, "COPY %s FROM stdin %s", target, options);
  else if (!ends_rows(line))
    g_string_append_printf(sql, "INSERT INTO %s OVERRIDING SYSTEM VALUE VALUES", target);
  for (bool first = true; !ends_rows(line); first = false) {
    g_string_append(sql, plain && !first ? ",\n" : "\n");
    if (plain) append_row(sql, line);
    line = strchrnul(line, '\n');
    line += *line == '\n';
  }
  g_string_append(sql, ";\n");
  return strchrnul(line, '\n');
}

GString *dump_to_new_sql(const char *text) {
  if (!strchr(text, '\\') && !strcasestr(text, "stdin")) return g_string_new(text);
  GString *sql = g_string_new(NULL);
  g_autoptr(GRegex) pattern = g_regex_new(
      PSQL_LINE, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  const char *rest = text;
  for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, WHOLE_LINE, &start, &end);
    if (text + start < rest || ends_inside_a_token(rest, text + start)) continue;
    g_string_append_len(sql, rest, text + start - rest);
    rest = text + end;
    if (g_match_info_get_match_count(match) > COPY_TARGET) rest = append_copy(sql, match, rest);
  }
  return g_string_append(sql, rest);
}
