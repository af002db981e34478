#include "rules/syntax/lexer.h"

#include "rules/syntax/utf16.h"

#include <string.h>

/* In alphabetical order. Most have no meaning, but none can name a variable or a function. */
static const char KEYWORDS[][16] = {"allow",   "arguments", "break",    "case",   "continue",
                                    "default", "deny",      "do",       "else",   "extends",
                                    "false",   "for",       "function", "goto",   "if",
                                    "import",  "in",        "is",       "let",    "match",
                                    "not",     "null",      "package",  "return", "rules_version",
                                    "service", "switch",    "then",     "true",   "var",
                                    "while"};

static const char SIMPLE_ESCAPES[] = "btnfr\"'\\";
static const char SIMPLE_ESCAPE_VALUES[] = "\b\t\n\f\r\"'\\";

static bool is_among(char character, const char *set) {
  return character && strchr(set, character);
}

static bool is_keyword(const char *at, size_t length) {
  for (size_t i = 0; i < G_N_ELEMENTS(KEYWORDS) && KEYWORDS[i][0] <= *at; i++) {
    if (KEYWORDS[i][0] == *at && strncmp(KEYWORDS[i], at, length) == 0 && !KEYWORDS[i][length])
      return true;
  }
  return false;
}

static size_t word_length(const char *at, const char *punctuation) {
  size_t length = 0;
  while (g_ascii_isalnum(at[length]) || is_among(at[length], punctuation)) length++;
  return length;
}

/* Of the path segment that starts with the slash at `at`, or 0. */
static size_t segment_length(const char *at) {
  bool enclosed = at[1] == '(';
  size_t length = word_length(at + 1 + enclosed, "-._~%@:*+&'");
  if (length == 0 || (enclosed && at[length + 2] != ')')) return 0;
  return length + (enclosed ? 3 : 1);
}

/* Of the white space or comment at `at`, or 0. */
static size_t blank_length(const char *at) {
  if (*at != '/') return strspn(at, " \t\r\n\f");
  if (at[1] == '/') return strcspn(at, "\n");
  const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
  return close ? (size_t)(close + 2 - at) : 0;
}

static bool read_digits(const char *at, size_t count, int base, gunichar *value) {
  *value = 0;
  for (size_t i = 0; i < count; i++) {
    int digit = g_ascii_xdigit_value(at[i]);
    if (digit < 0 || digit >= base) return false;
    *value = *value * (gunichar)base + (gunichar)digit;
  }
  return true;
}

/* Reads the escape whose backslash is at `at`, and returns its length, or 0 if it is unknown. */
static size_t read_escape(const char *at, gunichar *value) {
  if (is_among(at[1], SIMPLE_ESCAPES)) {
    *value = (gunichar)SIMPLE_ESCAPE_VALUES[strchr(SIMPLE_ESCAPES, at[1]) - SIMPLE_ESCAPES];
    return 2;
  }
  if (at[1] == 'x') return read_digits(at + 2, 2, 16, value) ? 4 : 0;
  if (at[1] == 'u') return read_digits(at + 2, 4, 16, value) ? 6 : 0;
  return read_digits(at + 1, 3, 8, value) && *value <= UCHAR_MAX ? 4 : 0;
}

static const char *scan_string(const char *at, TokenKind *kind) {
  char quote = *at++;
  gunichar value = 0;
  while (*at != quote) {
    size_t length = *at == '\\' ? read_escape(at, &value) : *at && *at != '\n' && *at != '\r';
    if (length == 0) {
      *kind = TOKEN_OPEN_STRING;
      return at;
    }
    at += length;
  }
  return at + 1;
}

static const char *scan_number(const char *at, TokenKind *kind) {
  at += *at == '0' ? 1 : strspn(at, G_CSET_DIGITS);
  *kind = *at == '.' ? TOKEN_FLOAT : TOKEN_INTEGER;
  return *at == '.' ? at + 1 + strspn(at + 1, G_CSET_DIGITS) : at;
}

static size_t symbol_length(const char *at) {
  if (at[0] == '/' && at[1] == '$' && at[2] == '(') return 3;
  if (is_among(*at, "=!<>") && at[1] == '=') return 2;
  if (is_among(*at, "&|+-") && at[1] == *at) return 2;
  return is_among(*at, "{}[]()<>=!+-*/%?:;,.");
}

/* Returns the end of the token that starts at `at`. */
static const char *scan(const char *at, TokenKind *kind) {
  bool bytes = g_ascii_tolower(*at) == 'b';
  if (*at && (at[bytes] == '\'' || at[bytes] == '"')) {
    *kind = bytes ? TOKEN_BYTES : TOKEN_STRING;
    return scan_string(at + bytes, kind);
  }
  if (g_ascii_isdigit(at[*at == '.'])) return scan_number(at, kind);
  size_t length = word_length(at, "_$");
  if (length) {
    *kind = is_keyword(at, length) ? TOKEN_KEYWORD : TOKEN_NAME;
    return at + length;
  }
  length = *at == '/' ? segment_length(at) : 0;
  *kind = length ? TOKEN_SEGMENT : TOKEN_SYMBOL;
  if (!length) length = symbol_length(at);
  if (length) return at + length;
  *kind = *at ? TOKEN_STRAY : TOKEN_END;
  return *at ? g_utf8_next_char(at) : at;
}

Token token_after(const char *source, Span previous) {
  Token token = {.span.line = previous.line};
  const char *at = source + previous.end;
  for (size_t length = blank_length(at); length; length = blank_length(at)) {
    for (; length; length--) token.span.line += *at++ == '\n';
  }
  token.span.start = (uint32_t)(at - source);
  token.span.end = (uint32_t)(scan(at, &token.kind) - source);
  return token;
}

bool token_append_text(GString *text, const char *source, Token token) {
  bool bytes = token.kind == TOKEN_BYTES;
  const char *end = source + token.span.end - 1;
  for (const char *at = source + token.span.start + 1 + bytes; at < end;) {
    if (*at != '\\') {
      g_string_append_c(text, *at++);
      continue;
    }
    if (bytes && at[1] == 'u') return false;
    gunichar value = 0;
    at += read_escape(at, &value);
    if (bytes)
      g_string_append_c(text, (char)value);
    else
      utf16_append_unit(text, value);
  }
  return true;
}

char *segment_decode_new(const char *text, size_t length) {
  g_autofree char *spaced = g_strdelimit(g_strndup(text, length), "+", ' ');
  g_autofree char *decoded = g_uri_unescape_string(spaced, NULL);
  return decoded ? g_utf8_make_valid(decoded, -1) : NULL;
}
