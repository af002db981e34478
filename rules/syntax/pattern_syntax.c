#include "rules/syntax/pattern_syntax.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REPEAT = 1000, MAX_CODE_POINT = 0x10FFFF, UNBOUNDED = -1 };

/* What the text so far ends with, which decides whether it can be repeated and how. */
typedef enum Last { LAST_NOTHING, LAST_CHARACTER, LAST_OTHER, LAST_REPEAT } Last;

typedef struct OpenGroup {
  size_t start;      /* in the output */
  bool ignores_case; /* outside it */
} OpenGroup;

typedef struct Translator {
  const char *at, *end;
  Translation *result;
  GString *out;
  GArray *open_groups;
  Last last;
  size_t last_start;
  bool ignores_case;
  Problem *problem;
} Translator;

static bool skip(Translator *t, const char *prefix) {
  bool found = g_str_has_prefix(t->at, prefix);
  if (found) t->at += strlen(prefix);
  return found;
}

static gunichar take_character(Translator *t) {
  gunichar character = g_utf8_get_char(t->at);
  t->at = g_utf8_next_char(t->at);
  return character;
}

static void put_character(Translator *t, gunichar character) {
  if (character < 0x80 && g_ascii_isalnum(character))
    g_string_append_c(t->out, (char)character);
  else
    g_string_append_printf(t->out, "\\x{%x}", g_unichar_validate(character) ? character : 0xFFFD);
}

static void start_item(Translator *t, Last kind) {
  t->last = kind;
  t->last_start = t->out->len;
}

static size_t take_digits(Translator *t, size_t most, int base, gunichar *value) {
  size_t count = 0;
  for (*value = 0; count < most && *value <= MAX_CODE_POINT; count++, t->at++) {
    int digit = g_ascii_xdigit_value(*t->at);
    if (digit < 0 || digit >= base) break;
    *value = *value * (gunichar)base + (gunichar)digit;
  }
  return count;
}

/* Reads one character, which may be escaped. */
static bool take_literal(Translator *t, gunichar *character) {
  static const char LETTERS[] = "afnrtv";
  if (!skip(t, "\\")) {
    *character = take_character(t);
    return true;
  }
  if (t->at == t->end) return problem_set(t->problem, "it ends with a backslash");
  char first = *t->at;
  bool valid = true;
  if (g_ascii_isdigit(first)) {
    valid = take_digits(t, 3, 8, character) > (first != '0');
  } else if (skip(t, "x{")) {
    valid =
        take_digits(t, G_MAXSIZE, 16, character) && *character <= MAX_CODE_POINT && skip(t, "}");
  } else if (skip(t, "x")) {
    valid = take_digits(t, 2, 16, character) == 2;
  } else if (g_ascii_isalpha(first)) {
    const char *letter = strchr(LETTERS, *t->at++);
    valid = letter != NULL;
    if (valid) *character = (gunichar) "\a\f\n\r\t\v"[letter - LETTERS];
  } else {
    *character = take_character(t);
  }
  return valid || problem_set(t->problem, "RE2 has no such escape as '\\%c'", first);
}

static bool put_unicode_class(Translator *t, bool negated) {
  static const char CATEGORIES[] = " C Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd "
                                   "Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs Any ";
  bool braced = skip(t, "{");
  if (braced && skip(t, "^")) negated = !negated;
  size_t length = braced ? strspn(t->at, G_CSET_A_2_Z G_CSET_a_2_z "_") : 1;
  if (!g_ascii_isupper(*t->at) || (braced && t->at[length] != '}'))
    return problem_set(t->problem, "unknown Unicode class");
  g_autofree char *name = g_strndup(t->at, length);
  g_autofree char *word = g_strconcat(" ", name, " ", NULL);
  t->at += length + braced;
  /* PCRE2 does not fold the case of a class. */
  bool cased = t->ignores_case && strstr(" Ll Lt Lu ", word);
  g_string_append_printf(t->out, "\\%c{%s%s}", negated ? 'P' : 'p',
                         strstr(CATEGORIES, word) ? "" : "sc:", cased ? "L&" : name);
  return true;
}

static bool at_class_escape(const Translator *t) {
  return t->at[0] == '\\' && t->at[1] && strchr("dDwWsSpP", t->at[1]);
}

/* PCRE2 does not fold a named class, so it misses the long s and the Kelvin sign. */
static void put_odd_cases(Translator *t) {
  if (t->ignores_case) g_string_append(t->out, "ks");
}

/* Writes an escape such as \d as members of a bracketed class. RE2's \s leaves out \v. */
static bool put_class_escape(Translator *t) {
  char letter = t->at[1];
  t->at += 2;
  if (letter == 'p' || letter == 'P') return put_unicode_class(t, letter == 'P');
  if (letter == 's')
    g_string_append(t->out, "\\t\\n\\f\\r ");
  else
    g_string_append_printf(t->out, letter == 'S' ? "\\%c\\x0b" : "\\%c", letter);
  if (letter == 'w') put_odd_cases(t);
  return true;
}

static bool put_posix_class(Translator *t, const char *close) {
  static const char NAMES[] =
      " alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit ";
  const char *name = t->at + 2 + (t->at[2] == '^');
  g_autofree char *word = g_strdup_printf(" %.*s ", (int)(close - name), name);
  if (!strstr(NAMES, word) || strchr(word + 1, ' ')[1])
    return problem_set(t->problem, "unknown class in [:name:]");
  g_string_append_len(t->out, t->at, close + 2 - t->at);
  if (name == t->at + 2 && !strstr(" blank cntrl digit punct space xdigit ", word))
    put_odd_cases(t);
  t->at = close + 2;
  return true;
}

static bool put_class_member(Translator *t) {
  const char *close = g_str_has_prefix(t->at, "[:") ? strstr(t->at + 2, ":]") : NULL;
  if (close) return put_posix_class(t, close);
  if (at_class_escape(t)) return put_class_escape(t);
  gunichar low = 0;
  gunichar high = 0;
  if (!take_literal(t, &low)) return false;
  put_character(t, low);
  if (t->at + 1 >= t->end || t->at[1] == ']' || !skip(t, "-")) return true;
  if (!take_literal(t, &high)) return false;
  g_string_append_c(t->out, '-');
  put_character(t, high);
  return low <= high || problem_set(t->problem, "a range runs backwards");
}

static bool put_class(Translator *t) {
  g_string_append(t->out, skip(t, "^") ? "[^" : "[");
  do {
    if (t->at == t->end) return problem_set(t->problem, "a '[' is not closed");
    if (!put_class_member(t)) return false;
  } while (!skip(t, "]"));
  g_string_append_c(t->out, ']');
  return true;
}

static bool name_group(Translator *t) {
  size_t length = strspn(t->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
  if (length == 0 || t->at[length] != '>')
    return problem_set(t->problem, "RE2 has no lookbehind, and a group's name must be a word");
  void *number = GSIZE_TO_POINTER(t->result->group_count + 1); // NOLINT(performance-no-int-to-ptr)
  if (!g_hash_table_insert(t->result->group_numbers, g_strndup(t->at, length), number))
    return problem_set(t->problem, "two groups have one name");
  t->at += length + 1;
  return true;
}

/* Copies the flags after "(?", and the ':' or ')' that ends them. */
static bool put_flags(Translator *t) {
  size_t set = strspn(t->at, "imsU");
  size_t cleared = t->at[set] == '-' ? strspn(t->at + set + 1, "imsU") : 0;
  size_t length = set + (cleared ? cleared + 1 : 0);
  if (t->at[length] != ':' && t->at[length] != ')')
    return problem_set(t->problem, "RE2 has no lookahead, and only the flags i, m, s and U");
  if (memchr(t->at, 'i', set)) t->ignores_case = true;
  if (memchr(t->at + set, 'i', length - set)) t->ignores_case = false;
  g_string_append_printf(t->out, "(?%.*s", (int)length + 1, t->at);
  t->at += length + 1;
  return true;
}

static bool open_group(Translator *t) {
  OpenGroup group = {t->out->len, t->ignores_case};
  bool named = skip(t, "?P<") || skip(t, "?<");
  if (named && !name_group(t)) return false;
  if (named || !skip(t, "?")) {
    t->result->group_count++;
    g_string_append_c(t->out, '(');
  } else if (!put_flags(t)) {
    return false;
  } else if (t->at[-1] == ')') {
    if (t->last != LAST_NOTHING) t->last = LAST_OTHER;
    return true;
  }
  g_array_append_val(t->open_groups, group);
  t->last = LAST_NOTHING;
  return true;
}

static bool close_group(Translator *t) {
  guint count = t->open_groups->len;
  if (count == 0) return problem_set(t->problem, "a ')' closes nothing");
  t->last = LAST_OTHER;
  OpenGroup group = g_array_index(t->open_groups, OpenGroup, count - 1);
  t->last_start = group.start;
  t->ignores_case = group.ignores_case;
  g_array_set_size(t->open_groups, count - 1);
  g_string_append_c(t->out, ')');
  return true;
}

static bool read_count(const char **at, long *count) {
  if (!g_ascii_isdigit(**at) || (**at == '0' && g_ascii_isdigit((*at)[1]))) return false;
  *count = strtol(*at, (char **)at, 10);
  return true;
}

/* Reads *, +, ? or {n,m}. A brace that starts no count is an ordinary character. */
static bool take_repeat(Translator *t, long *least, long *most) {
  const char *at = t->at + 1;
  *least = *t->at == '+';
  *most = *t->at == '?' ? 1 : UNBOUNDED;
  if (*t->at == '{') {
    if (!read_count(&at, least)) return false;
    if (*at != ',')
      *most = *least;
    else if (*++at != '}' && !read_count(&at, most))
      return false;
    if (*at++ != '}') return false;
  } else if (!*t->at || !strchr("*+?", *t->at)) {
    return false;
  }
  t->at = at;
  return true;
}

static bool put_repeat(Translator *t, long least, long most) {
  if (t->last == LAST_NOTHING) return problem_set(t->problem, "there is nothing to repeat");
  if (t->last == LAST_REPEAT) return problem_set(t->problem, "a repetition is repeated");
  if (MAX(least, most) > MAX_REPEAT || (most != UNBOUNDED && most < least))
    return problem_set(t->problem, "counts must be in order, and at most %d", MAX_REPEAT);
  if (t->last == LAST_OTHER) {
    g_string_insert(t->out, (gssize)t->last_start, "(?:");
    g_string_append_c(t->out, ')');
  } else if (least == 1 && most == UNBOUNDED) {
    /* For x+, PCRE2's second matcher keeps a state for each count. For xx* it keeps one. */
    g_autofree char *character = g_strdup(t->out->str + t->last_start);
    g_string_append(t->out, character);
    least = 0;
  }
  g_string_append_printf(t->out, most == UNBOUNDED ? "{%ld,}" : "{%ld,%ld}", least, most);
  if (skip(t, "?")) g_string_append_c(t->out, '?');
  t->last = LAST_REPEAT;
  return true;
}

static void put_quoted(Translator *t) {
  while (t->at < t->end && !skip(t, "\\E")) {
    start_item(t, LAST_CHARACTER);
    put_character(t, take_character(t));
  }
}

static bool put_item(Translator *t) {
  static const char *const VERBATIM[] = {".", "^", "$", "\\A", "\\z", "\\b", "\\B"};
  for (size_t i = 0; i < G_N_ELEMENTS(VERBATIM); i++) {
    if (!skip(t, VERBATIM[i])) continue;
    start_item(t, i == 0 ? LAST_CHARACTER : LAST_OTHER);
    g_string_append(t->out, VERBATIM[i]);
    return true;
  }
  /* The emulator does not let a plain brace be repeated. */
  start_item(t, *t->at == '{' ? LAST_REPEAT : LAST_CHARACTER);
  if (skip(t, "[")) return put_class(t);
  if (at_class_escape(t)) {
    g_string_append_c(t->out, '[');
    bool known = put_class_escape(t);
    g_string_append_c(t->out, ']');
    return known;
  }
  gunichar character = 0;
  if (!take_literal(t, &character)) return false;
  put_character(t, character);
  return true;
}

static bool put_next(Translator *t) {
  long least = 0;
  long most = 0;
  if (take_repeat(t, &least, &most)) return put_repeat(t, least, most);
  if (skip(t, "(")) return open_group(t);
  if (skip(t, ")")) return close_group(t);
  if (skip(t, "|")) {
    g_string_append_c(t->out, '|');
    t->last = LAST_NOTHING;
  } else if (skip(t, "\\Q")) {
    put_quoted(t);
  } else {
    return put_item(t);
  }
  return true;
}

bool pattern_translate(const char *text, size_t length, Translation *translation,
                       Problem *problem) {
  *translation =
      (Translation){.text = g_string_new(NULL),
                    .group_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  g_autoptr(GArray) open_groups = g_array_new(FALSE, FALSE, sizeof(OpenGroup));
  Translator t = {.at = text,
                  .end = text + length,
                  .result = translation,
                  .out = translation->text,
                  .open_groups = open_groups,
                  .problem = problem};
  while (t.at < t.end) {
    if (!put_next(&t)) return false;
  }
  return open_groups->len == 0 || problem_set(problem, "a '(' is not closed");
}

void translation_clear(Translation *translation) {
  g_string_free(translation->text, TRUE);
  g_hash_table_unref(translation->group_numbers);
}
