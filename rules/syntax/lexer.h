/*
 * Splits rules into tokens as Firebase does: by longest match, with no regard to context. So `/2`
 * is a path segment even in `4/2`, and so is the start of a comment that is never closed.
 */
#ifndef RULES_SYNTAX_LEXER_H
#define RULES_SYNTAX_LEXER_H

#include "rules/syntax/ruleset.h"

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_KEYWORD,
  TOKEN_SYMBOL,
  TOKEN_INTEGER,
  TOKEN_FLOAT,
  TOKEN_STRING,
  TOKEN_BYTES,
  TOKEN_SEGMENT,     /* with its slash */
  TOKEN_OPEN_STRING, /* up to the end of the line, or to an unknown escape */
  TOKEN_STRAY        /* one character that the language has no use for */
} TokenKind;

typedef struct Token {
  TokenKind kind;
  Span span;
} Token;

/* The token that follows `previous`, which is {0, 0, 1} at first. `source` is UTF-8 with a NUL. */
Token token_after(const char *source, Span previous);

/* Appends what a string or bytes token stands for. False for an escape that bytes cannot hold. */
bool token_append_text(GString *text, const char *source, Token token);

/* Decodes a path segment as a URL's query is. The caller frees it; NULL if it is malformed. */
char *segment_decode_new(const char *text, size_t length);

#endif
