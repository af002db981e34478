#include "sim/stores/postgres_server/tokens.h"

#include <string.h>

static bool is_letter(char byte) {
  return g_ascii_isalpha(byte) || byte == '_' || (byte & 0x80);
}

static const char *past_block_comment(const char *at) {
  for (int depth = 0; *at;) {
    const bool opens = at[0] == '/' && at[1] == '*';
    const bool closes = at[0] == '*' && at[1] == '/';
    at += opens || closes ? 2 : 1;
    depth += opens - closes;
    if (depth == 0) break;
  }
  return at;
}

static const char *past_gap(const char *at) {
  for (;;) {
    if (g_ascii_isspace(*at) || *at == '\v')
      at++;
    else if (at[0] == '-' && at[1] == '-')
      at += strcspn(at, "\r\n");
    else if (at[0] == '/' && at[1] == '*')
      at = past_block_comment(at);
    else
      return at;
  }
}

/* `at` is the opening quote. A string goes on at a quote on a later line. */
static const char *past_quotes(const char *at, bool has_escapes) {
  const char quote = *at++;
  while (*at) {
    if ((has_escapes && *at == '\\' && at[1]) || (*at == quote && at[1] == quote)) {
      at += 2;
    } else if (*at++ == quote) {
      const char *next = has_escapes ? past_gap(at) : at;
      if (*next != quote || !memchr(at, '\n', (size_t)(next - at))) break;
      at = next + 1;
    }
  }
  return at;
}

static size_t dollar_quote_length(const char *at) {
  if (*at != '$' || g_ascii_isdigit(at[1])) return 0;
  size_t length = 1;
  while (is_letter(at[length]) || g_ascii_isdigit(at[length])) length++;
  return at[length] == '$' ? length + 1 : 0;
}

static const char *past_dollar_quotes(const char *at) {
  const size_t length = dollar_quote_length(at);
  g_autofree char *quote = g_strndup(at, length);
  const char *closing = strstr(at + length, quote);
  return closing ? closing + length : at + strlen(at);
}

static const char *past_token(const char *at, SqlTokenKind *kind) {
  *kind = SQL_STRING;
  if (*at == '\'') return past_quotes(at, false);
  if (at[1] == '\'' && strchr("eEbBxXnN", *at)) return past_quotes(at + 1, strchr("eE", *at));
  if (dollar_quote_length(at)) return past_dollar_quotes(at);
  *kind = SQL_QUOTED_NAME;
  if (*at == '"') return past_quotes(at, false);
  *kind = SQL_WORD;
  if (is_letter(*at)) {
    while (is_letter(*at) || g_ascii_isdigit(*at) || *at == '$') at++;
    return at;
  }
  *kind = SQL_NUMBER;
  if (g_ascii_isdigit(at[*at == '$'])) {
    for (at++; g_ascii_isalnum(*at) || *at == '_' || (*at == '.' && at[1] != '.');) at++;
    return at;
  }
  *kind = SQL_SYMBOL;
  return at + (at[0] == ':' && at[1] == ':' ? 2 : 1);
}

static char *word_new(const SqlToken *token) {
  if (token->kind == SQL_STRING) return g_strdup("'");
  if (token->kind != SQL_QUOTED_NAME || token->length <= 2)
    return g_ascii_strdown(token->start, (gssize)token->length);
  GString *name = g_string_new_len(token->start + 1, (gssize)token->length - 2);
  g_string_replace(name, "\"\"", "\"", 0);
  return g_string_free(name, FALSE);
}

static void clear_token(void *token) {
  g_free(((SqlToken *)token)->word);
}

GArray *tokens_new(const char *text) {
  GArray *tokens = g_array_new(FALSE, FALSE, sizeof(SqlToken));
  g_array_set_clear_func(tokens, clear_token);
  int depth = 0;
  for (const char *at = past_gap(text); *at;) {
    SqlToken token = {.start = at};
    token.length = (size_t)(past_token(at, &token.kind) - at);
    token.word = word_new(&token);
    if (strchr(")]", *at) && depth > 0) depth--;
    token.depth = depth;
    if (strchr("([", *at)) depth++;
    g_array_append_val(tokens, token);
    at = past_gap(at + token.length);
  }
  return tokens;
}

const char *tokens_word(const GArray *tokens, guint index) {
  return index < tokens->len ? tokens_at(tokens, index)->word : "";
}

bool word_is_among(const char *word, const char *words) {
  const size_t length = strlen(word);
  for (const char *at = words; length && (at = strstr(at, word)); at++) {
    if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  }
  return false;
}

bool tokens_see(const GArray *tokens, guint index, const char *words) {
  return word_is_among(tokens_word(tokens, index), words);
}

/* The body of a function in BEGIN ATOMIC has semicolons of its own, and perhaps CASE ... END. */
guint tokens_end_of_statement(const GArray *tokens, guint first) {
  int blocks = 0;
  for (guint i = first; i < tokens->len; i++) {
    const SqlToken *token = tokens_at(tokens, i);
    if (token->depth > 0) continue;
    if (*token->start == ';' && blocks == 0) return i;
    if (token->kind != SQL_WORD || tokens_see(tokens, i - 1, ". as")) continue;
    if (tokens_see(tokens, i, "atomic") && tokens_see(tokens, i - 1, "begin") &&
        tokens_see(tokens, first, "create"))
      blocks++;
    else if (blocks > 0)
      blocks += tokens_see(tokens, i, "case") - tokens_see(tokens, i, "end");
  }
  return tokens->len;
}

size_t token_quote_length(const SqlToken *token) {
  const size_t length = *token->start == '\'' ? 1 : dollar_quote_length(token->start);
  const bool closed = token->length >= 2 * length &&
                      memcmp(token->start, token->start + token->length - length, length) == 0;
  return closed ? length : 0;
}
