#include "sim/base/migrations.h"

#include "sim/base/file.h"

#include <string.h>

enum { MAX_MIGRATION_BYTES = 64 * 1024 * 1024, DATE_DIGITS = 8 };

static const char DIGITS[] = "0123456789";

/* `name` is the part of a path below the folder. */
static bool is_down_migration(const char *name) {
  return g_regex_match_simple("(^|[/.])down\\.sql$|(^|/)down/|(^|/)U[0-9._]+__[^/]*$", name,
                              G_REGEX_RAW, 0);
}

/* Counters compare by value. Dates come after them, and compare as text, with or without a time. */
static int compare_versions(const char *a, const char *b) {
  bool a_is_date = strspn(a, DIGITS) >= DATE_DIGITS;
  bool b_is_date = strspn(b, DIGITS) >= DATE_DIGITS;
  if (a_is_date != b_is_date) return a_is_date - b_is_date;
  if (a_is_date) return strcmp(a, b);
  return (int)(g_ascii_strtoll(a, NULL, 10) - g_ascii_strtoll(b, NULL, 10));
}

static int compare_paths(const void *first, const void *second) {
  const char *a = *(const char *const *)first;
  const char *b = *(const char *const *)second;
  while (*a || *b) {
    bool versions = g_ascii_isdigit(*a) && g_ascii_isdigit(*b);
    int order = versions ? compare_versions(a, b) : (guchar)*a - (guchar)*b;
    if (order) return order;
    a += versions ? strspn(a, DIGITS) : 1;
    b += versions ? strspn(b, DIGITS) : 1;
  }
  return 0;
}

bool migrations_find(const char *path, GPtrArray *paths, Problem *problem) {
  g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
  if (!file_find(path, ".sql", found, problem)) return false;
  g_ptr_array_sort(found, compare_paths);
  guint before = paths->len;
  for (guint i = 0; i < found->len; i++) {
    const char *file = found->pdata[i];
    const char *name = g_str_has_prefix(file, path) ? file + strlen(path) : file;
    if (!is_down_migration(name)) g_ptr_array_add(paths, g_strdup(file));
  }
  return paths->len > before ||
         problem_set_at(problem, path, 0, 0, "the folder holds no .sql migration");
}

/* The offset of the line that opens a down section, or the length of `sql`. */
static size_t up_section_length(const char *sql) {
  /* The words of node-pg-migrate are a marker only after their counterpart. */
  g_autoptr(GRegex) marker =
      g_regex_new("^--\\s*up migration\\b[\\s\\S]*?\\K^--\\s*down migration\\b|"
                  "^--\\s*(migrate:down|\\+(goose|migrate) down)\\b",
                  G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0;
  if (!g_regex_match(marker, sql, 0, &match)) return strlen(sql);
  g_match_info_fetch_pos(match, 0, &start, NULL);
  return (size_t)start;
}

char *migration_read_new(const char *path, Problem *problem) {
  g_autoptr(GString) text = file_read_new(path, MAX_MIGRATION_BYTES, problem);
  if (!text) return NULL;
  if (memchr(text->str, 0, text->len)) {
    problem_set_at(problem, path, 1, 0, "the file is UTF-16 or not text; save it as UTF-8");
    return NULL;
  }
  const char *from = text->str + (g_str_has_prefix(text->str, FILE_BOM) ? strlen(FILE_BOM) : 0);
  size_t length = 0;
  for (; *from; from++) {
    if (from[0] != '\r' || from[1] != '\n') text->str[length++] = *from;
  }
  g_string_truncate(text, length);
  return g_strndup(text->str, up_section_length(text->str));
}
