#include "rules/syntax/pattern.h"

#include "rules/syntax/pattern_syntax.h"
#include "rules/syntax/utf16.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
  /* Backtracking steps: for one search, and besides for each byte that lies ahead of it. */
  BASE_STEPS = 200000,
  STEPS_PER_BYTE = 20,
  HEAP_KIB = 64 * 1024,
  /* Searches for one split or replacement that may each use the limit above. */
  COSTLY_SEARCHES = 20,
  CHEAP_STEPS = 500,
  /* The steps are counted anew at each starting place, so a search can take quadratic time. */
  SEARCH_SUBJECT_BYTES = 64 * 1024,
  /* The matcher that does not backtrack takes time quadratic in its workspace for each byte. */
  DFA_WORKSPACE = 3000,
  DFA_SUBJECT_BYTES = 16 * 1024
};

struct Pattern {
  Translation translation;
  pcre2_code *whole; /* NULL if the pattern is valid, but too large for PCRE2 */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_code, pcre2_code_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_context, pcre2_match_context_free)

static pcre2_code *compile(const Pattern *pattern, bool whole, int *error) {
  g_autofree char *text =
      g_strconcat(whole ? "(*LF)\\A(?:" : "(*LF)(?:", pattern->translation.text->str,
                  whole ? ")\\z" : ")", NULL);
  PCRE2_SIZE offset = 0;
  return pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                       PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX, error, &offset,
                       NULL);
}

Pattern *pattern_compile(const char *text, size_t length, Problem *problem) {
  g_autoptr(Pattern) pattern = g_new0(Pattern, 1);
  if (!pattern_translate(text, length, &pattern->translation, problem)) return NULL;
  int error = 0;
  pattern->whole = compile(pattern, true, &error);
  if (error != PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY) return g_steal_pointer(&pattern);
  problem_set(problem, "unknown Unicode class");
  return NULL;
}

void pattern_free(Pattern *pattern) {
  if (!pattern) return;
  translation_clear(&pattern->translation);
  pcre2_code_free(pattern->whole);
  g_free(pattern);
}

size_t pattern_group_count(const Pattern *pattern) {
  return pattern->translation.group_count;
}

size_t pattern_group_named(const Pattern *pattern, const char *name) {
  return GPOINTER_TO_SIZE(g_hash_table_lookup(pattern->translation.group_numbers, name));
}

/* Valid UTF-8 with the same offsets: U+FFFD is as long as the lone surrogate it stands for. */
static GString *subject_new(const char *subject, size_t length) {
  GString *valid = g_string_sized_new(length);
  utf16_append_whole(valid, subject, length, "\xEF\xBF\xBD");
  return valid;
}

static int search(const pcre2_code *code, const GString *subject, size_t start, size_t steps,
                  pcre2_match_data *data) {
  g_autoptr(pcre2_match_context) limits = pcre2_match_context_create(NULL);
  pcre2_set_match_limit(limits, (uint32_t)MIN(steps, UINT32_MAX));
  pcre2_set_heap_limit(limits, HEAP_KIB);
  return pcre2_match(code, (PCRE2_SPTR)subject->str, subject->len, start, PCRE2_NO_UTF_CHECK, data,
                     limits);
}

PatternResult pattern_match_whole(const Pattern *pattern, const char *subject, size_t length) {
  if (!pattern->whole) return PATTERN_GAVE_UP;
  g_autoptr(GString) valid = subject_new(subject, length);
  g_autoptr(pcre2_match_data) data = pcre2_match_data_create(1, NULL);
  int found = search(pattern->whole, valid, 0, BASE_STEPS + STEPS_PER_BYTE * length, data);
  if (found < PCRE2_ERROR_NOMATCH && length <= DFA_SUBJECT_BYTES) {
    g_autofree int *workspace = g_new(int, DFA_WORKSPACE);
    found = pcre2_dfa_match(pattern->whole, (PCRE2_SPTR)valid->str, length, 0, 0, data, NULL,
                            workspace, DFA_WORKSPACE);
  }
  if (found >= 0) return PATTERN_MATCH;
  return found == PCRE2_ERROR_NOMATCH ? PATTERN_NO_MATCH : PATTERN_GAVE_UP;
}

bool pattern_each_match(const Pattern *pattern, const char *subject, size_t length,
                        PatternVisitor *visit, void *context) {
  int error = 0;
  g_autoptr(pcre2_code) code = compile(pattern, false, &error);
  if (!code || length > SEARCH_SUBJECT_BYTES) return false;
  g_autoptr(GString) valid = subject_new(subject, length);
  g_autoptr(pcre2_match_data) data = pcre2_match_data_create_from_pattern(code, NULL);
  size_t *groups = pcre2_get_ovector_pointer(data);
  int costly = 0;
  for (size_t start = 0; start <= length;) {
    int found = search(code, valid, start, CHEAP_STEPS, data);
    if (found < PCRE2_ERROR_NOMATCH && costly++ < COSTLY_SEARCHES)
      found = search(code, valid, start, BASE_STEPS + STEPS_PER_BYTE * (length - start), data);
    if (found < 0) return found == PCRE2_ERROR_NOMATCH;
    visit(context, groups);
    start = groups[1];
    if (groups[0] == start) start = (size_t)(g_utf8_next_char(valid->str + start) - valid->str);
  }
  return true;
}
