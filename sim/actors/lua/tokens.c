#include "sim/actors/lua/tokens.h"

#include <string.h>

static const char KEYWORDS[] = "and break do else elseif end false for function goto if in local "
                               "nil not or repeat return then true until while";
static const char NAME_CHARACTERS[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_";

bool token_is(const LuaToken *token, const char *words) {
  for (const char *word = words; token->length && (word = strchr(word, *token->text)); word++) {
    if (word > words && word[-1] != ' ') continue;
    if (strcspn(word, " ") == token->length && memcmp(word, token->text, token->length) == 0)
      return true;
  }
  return false;
}

/* The end of the long string that starts at `at`, or NULL if none does. */
static const char *skip_long_string(const char *at) {
  if (*at != '[') return NULL;
  const size_t level = strspn(at + 1, "=");
  if (at[level + 1] != '[') return NULL;
  at = strchr(at, ']');
  while (strspn(at + 1, "=") != level || at[level + 1] != ']') at = strchr(at + 1, ']');
  return at + level + 2;
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\v\f");
    if (at[0] != '-' || at[1] != '-') return at;
    const char *end = skip_long_string(at + 2);
    at = end ? end : at + strcspn(at, "\r\n");
  }
}

static const char *skip_quoted(const char *at) {
  const char quote = *at++;
  while (*at != quote) at += *at == '\\' ? 2 : 1;
  return at + 1;
}

/* The sign of an exponent becomes an operator between two numbers, which does no harm. */
static const char *skip_number(const char *at) {
  while (g_ascii_isalnum(*at) || *at == '.') at++;
  return at;
}

static const char *skip_symbol(const char *at) {
  if (strncmp(at, "...", 3) == 0) return at + 3;
  if (token_is(&(LuaToken){.text = at, .length = 2}, "== ~= <= >= // :: << >> ..")) return at + 2;
  return at + 1;
}

static LuaToken read_token(const char *at) {
  LuaToken token = {.kind = LUA_TOKEN_STRING, .text = at};
  const char *end = *at == '"' || *at == '\'' ? skip_quoted(at) : skip_long_string(at);
  if (!end && g_ascii_isdigit(at[*at == '.'])) {
    token.kind = LUA_TOKEN_NUMBER;
    end = skip_number(at);
  } else if (!end) {
    const size_t letters = strspn(at, NAME_CHARACTERS);
    token.kind = letters ? LUA_TOKEN_NAME : LUA_TOKEN_SYMBOL;
    end = letters ? at + letters : skip_symbol(at);
  }
  token.length = (uint32_t)(end - at);
  if (token.kind == LUA_TOKEN_NAME && token_is(&token, KEYWORDS)) token.kind = LUA_TOKEN_KEYWORD;
  return token;
}

/* Lua takes a CR, an LF or one of each for a line's end. */
static int count_line_ends(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) {
    if (*from != '\r' && *from != '\n') continue;
    count++;
    if (from[1] == (*from == '\r' ? '\n' : '\r')) from++;
  }
  return count;
}

static void pair_brackets(LuaToken *tokens) {
  static const char REUSABLE[] = "function do repeat";
  g_autoptr(GPtrArray) open = g_ptr_array_new();
  size_t reusable_depth = 0;
  size_t if_depth = 0;
  for (LuaToken *token = tokens + 1; token->kind != LUA_TOKEN_EDGE; token++) {
    token->reusable = reusable_depth > 0;
    token->in_block = token->reusable || if_depth > 0;
    if (token_is(token, "( [ { function if do repeat")) {
      g_ptr_array_add(open, token);
      reusable_depth += token_is(token, REUSABLE);
      if_depth += token_is(token, "if");
    } else if (token_is(token, ") ] } end until")) {
      LuaToken *opener = g_ptr_array_steal_index(open, open->len - 1);
      opener->span = (uint32_t)(token - opener);
      reusable_depth -= token_is(opener, REUSABLE);
      if_depth -= token_is(opener, "if");
    }
  }
}

GArray *tokens_scan_new(const char *source) {
  GArray *tokens = g_array_new(FALSE, FALSE, sizeof(LuaToken));
  LuaToken last = {.kind = LUA_TOKEN_EDGE, .line = 1, .text = source};
  g_array_append_val(tokens, last);
  do {
    const char *at = skip_blanks(last.text + last.length);
    const int line = last.line + count_line_ends(last.text, at);
    last = *at ? read_token(at) : (LuaToken){.kind = LUA_TOKEN_EDGE, .text = at};
    last.line = line;
    g_array_append_val(tokens, last);
  } while (last.kind != LUA_TOKEN_EDGE);
  pair_brackets((LuaToken *)tokens->data);
  return tokens;
}

static bool can_end_expression(const LuaToken *token) {
  if (token->kind == LUA_TOKEN_KEYWORD) return !token_is(token, "and or not");
  return token->kind != LUA_TOKEN_SYMBOL || token_is(token, ") ] } ...");
}

static bool continues_expression(const LuaToken *token) {
  if (token->kind == LUA_TOKEN_SYMBOL) return !token_is(token, ", ; ) ] } ::");
  return token->kind == LUA_TOKEN_STRING || token_is(token, "and or");
}

const LuaToken *token_ending_expression(const LuaToken *first) {
  const LuaToken *last = first + first->span;
  while (!can_end_expression(last) || continues_expression(last + 1)) last += 1 + last[1].span;
  return last;
}
