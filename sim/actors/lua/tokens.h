/* The tokens of Lua source that Lua has already accepted, with their brackets and blocks paired. */
#ifndef SIM_ACTORS_LUA_TOKENS_H
#define SIM_ACTORS_LUA_TOKENS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum LuaTokenKind {
  LUA_TOKEN_EDGE, /* one stands before the first token, and one after the last */
  LUA_TOKEN_NAME,
  LUA_TOKEN_KEYWORD,
  LUA_TOKEN_NUMBER,
  LUA_TOKEN_STRING,
  LUA_TOKEN_SYMBOL
} LuaTokenKind;

typedef struct LuaToken {
  LuaTokenKind kind;
  int line;
  const char *text; /* in the source */
  uint32_t length;
  uint32_t span; /* how many tokens on its bracket or block closes; 0 if it opens none */
  bool in_block; /* it is inside a function, a loop or an `if`, so it may not run */
  bool reusable; /* it is inside a function or a loop, so it may run more than once */
} LuaToken;

/* An array of LuaToken, in time linear in the source. */
GArray *tokens_scan_new(const char *source);

/* Whether the token is one of `words`, which spaces separate. */
bool token_is(const LuaToken *token, const char *words);

/* The last token of the expression that starts at `first`. */
const LuaToken *token_ending_expression(const LuaToken *first);

#endif
