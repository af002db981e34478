#include "sim/stores/postgres/types/regex.h"

#include <string.h>

typedef struct Rewriting {
  const char *at;
  GString *pattern;
  PgError *error;
  bool decided; /* whether the longest or the shortest match is wanted */
  bool shortest;
  int depth;
} Rewriting;

static void malformed(PgError *error, const char *cause) {
  pgerror_raise(error, "2201B", "invalid regular expression: %s", cause);
}

static void rewrite_escape(Rewriting *rewriting) {
  static const char LETTERS[] = "bBmMyYZv";
  static const char *const MEANINGS[] = {"\\x08", "\\\\", "\\b(?=\\w)", "\\b(?<=\\w)",
                                         "\\b",   "\\B",  "\\z",        "\\x0b"};
  char letter = *++rewriting->at;
  if (letter && strchr(LETTERS, letter)) {
    g_string_append(rewriting->pattern, MEANINGS[strchr(LETTERS, letter) - LETTERS]);
  } else if (letter == 'u' && strspn(rewriting->at + 1, "0123456789abcdefABCDEF") >= 4) {
    g_string_append_printf(rewriting->pattern, "\\x{%.4s}", rewriting->at + 1);
    rewriting->at += 4;
  } else if (letter && (!g_ascii_isalpha(letter) || strchr("adDefnrsStwWA", letter))) {
    g_string_append_c(g_string_append_c(rewriting->pattern, '\\'), letter);
  } else if (letter && strchr("cUx", letter)) {
    pgerror_refuse(rewriting->error, "\\%c in a regular expression", letter);
  } else {
    malformed(rewriting->error, "invalid escape \\ sequence");
  }
}

/* Copies all but the closing bracket. */
static void rewrite_class(Rewriting *rewriting) {
  const char *first = rewriting->at + 1 + (rewriting->at[1] == '^');
  bool in_name = false;
  for (; *rewriting->at && !rewriting->error->code; rewriting->at++) {
    const char *at = rewriting->at;
    if (*at == ']' && at > first && !in_name) return;
    if (at >= first && *at == '[' && at[1] && strchr(".=", at[1]))
      pgerror_refuse(rewriting->error, "a collating element in a regular expression");
    in_name = *at != ']' && (in_name || (at >= first && g_str_has_prefix(at, "[:")));
    if (*at == '\\')
      rewrite_escape(rewriting);
    else
      g_string_append_c(rewriting->pattern, *at);
    if (!*rewriting->at) break;
  }
  malformed(rewriting->error, "brackets [] not balanced");
}

static void note_structure(Rewriting *rewriting) {
  const char *at = rewriting->at;
  rewriting->depth += (*at == '(') - (*at == ')');
  if (*at == '|' && !rewriting->depth) rewriting->shortest = false;
  if (*at == '|') rewriting->decided = true;
  if (g_str_has_prefix(at, "(?") || g_str_has_prefix(at, "(*")) {
    if (at[1] == '*' || !at[2] || !strchr(":=!<i", at[2]) || (at[2] == '<' && !strchr("=!", at[3])))
      pgerror_refuse(rewriting->error, "this use of (? in a regular expression");
    g_string_append_c(rewriting->pattern, *rewriting->at++);
  } else if (strchr("*+?}", *at)) {
    if (at[1] == '+' && *at != '}') malformed(rewriting->error, "quantifier operand invalid");
    if (!rewriting->decided) rewriting->shortest = at[1] == '?';
    rewriting->decided = true;
  }
}

static void rewrite(Rewriting *rewriting) {
  for (; !rewriting->error->code && *rewriting->at; rewriting->at++) {
    if (*rewriting->at == '\\') {
      rewrite_escape(rewriting);
      continue;
    }
    if (*rewriting->at == '[')
      rewrite_class(rewriting);
    else
      note_structure(rewriting);
    g_string_append_c(rewriting->pattern, *rewriting->at);
  }
}

Regex regex_compile(const char *pattern, const char *flags, PgError *error) {
  Regex regex = {.global = strchr(flags, 'g')};
  unsigned options = G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY;
  for (const char *flag = flags; *flag; flag++) {
    if (*flag == 'i' || *flag == 'c')
      options = *flag == 'i' ? options | G_REGEX_CASELESS : options & ~(unsigned)G_REGEX_CASELESS;
    else if (strchr("bemnpqwx", *flag))
      pgerror_refuse(error, "the regular expression option %c", *flag);
    else if (!strchr("gst", *flag))
      pgerror_raise(error, "22023", "invalid regular expression option: \"%c\"", *flag);
  }
  if (g_str_has_prefix(pattern, "***")) pgerror_refuse(error, "*** in a regular expression");
  g_autoptr(GString) rewritten = g_string_new(NULL);
  Rewriting rewriting = {.at = pattern, .pattern = rewritten, .error = error};
  rewrite(&rewriting);
  if (error->code) return regex;
  g_autoptr(GError) failure = NULL;
  regex.compiled = g_regex_new(rewritten->str, (GRegexCompileFlags)options, 0, &failure);
  regex.shortest = rewriting.shortest;
  if (g_error_matches(failure, G_REGEX_ERROR, G_REGEX_ERROR_VARIABLE_LENGTH_LOOKBEHIND))
    pgerror_refuse(error, "a lookbehind of varying length");
  if (failure) malformed(error, failure->message);
  return regex;
}

void regex_clear(Regex *regex) {
  g_clear_pointer(&regex->compiled, g_regex_unref);
}

static GMatchInfo *new_match(const Regex *regex, const char *text, int from, PgError *error) {
  if (!regex->compiled) return NULL;
  GMatchInfo *match = NULL;
  g_autoptr(GError) failure = NULL;
  if (g_regex_match_full(regex->compiled, text, -1, from, 0, &match, &failure)) return match;
  g_match_info_free(match);
  return failure ? pgerror_refuse(error, "a regular expression that backtracks this much") : NULL;
}

bool regex_test(const Regex *regex, const char *text, PgError *error) {
  g_autoptr(GMatchInfo) match = new_match(regex, text, 0, error);
  return match != NULL;
}

static bool is_preferred(const Regex *regex, const char *text, int start, int end) {
  g_autoptr(GMatchInfo) all = NULL;
  /* This lists the matches from the longest down. It cannot follow back references. */
  if (g_regex_get_max_backref(regex->compiled) ||
      !g_regex_match_all_full(regex->compiled, text, -1, start, G_REGEX_MATCH_ANCHORED, &all, NULL))
    return true;
  int preferred_end = 0;
  g_match_info_fetch_pos(all, regex->shortest ? g_match_info_get_match_count(all) - 1 : 0, NULL,
                         &preferred_end);
  return preferred_end == end;
}

void regex_each(const Regex *regex, const char *text, RegexVisitor *visit, void *context,
                PgError *error) {
  /* Each search checks the whole text again. */
  enum { MAX_SEARCHED_BYTES = 1 << 30 };
  size_t length = strlen(text);
  size_t searched = 0;
  for (int from = 0; (size_t)from <= length;) {
    g_autoptr(GMatchInfo) match = new_match(regex, text, from, error);
    int start = 0;
    if (!match || !g_match_info_fetch_pos(match, 0, &start, &from)) return;
    if (!is_preferred(regex, text, start, from))
      pgerror_refuse(error, "a regular expression whose first match is not its longest");
    searched += length;
    if (searched > MAX_SEARCHED_BYTES) pgerror_refuse(error, "so many matches in so long a text");
    if (!error->code) visit(context, match, start, from);
    if (error->code || !regex->global) return;
    if (start == from) from = (int)(g_utf8_next_char(text + from) - text);
  }
}
