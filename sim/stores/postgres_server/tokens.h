/*
 * SQL as a row of tokens. It follows only the lexical rules, which PostgreSQL 13 to 18 share, and
 * takes any text: whether that is valid SQL is for the server to say.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_TOKENS_H
#define SIM_STORES_POSTGRES_SERVER_TOKENS_H

#include <glib.h>
#include <stdbool.h>

typedef enum SqlTokenKind {
  SQL_WORD, /* a keyword, or a name without quotes */
  SQL_QUOTED_NAME,
  SQL_STRING,
  SQL_NUMBER, /* or a parameter */
  SQL_SYMBOL  /* one character, or :: */
} SqlTokenKind;

typedef struct SqlToken {
  SqlTokenKind kind;
  const char *start; /* in the text, which must outlast the token */
  size_t length;
  char *word; /* folded or unquoted, as PostgreSQL reads a name; ' for a string */
  int depth;  /* how many brackets are around it; a bracket is outside itself */
} SqlToken;

/* An array of SqlToken, without the comments. */
GArray *tokens_new(const char *text);

/* The word at that index, or "" past either end. */
const char *tokens_word(const GArray *tokens, guint index);

/* Whether the word at that index is one of `words`, which are separated by spaces. */
bool tokens_see(const GArray *tokens, guint index, const char *words);
bool word_is_among(const char *word, const char *words);

/* The index of the semicolon that ends the statement that begins at `first`, or the count. */
guint tokens_end_of_statement(const GArray *tokens, guint first);

/* The length of the quote at each end of a string in plain or dollar quotes; 0 for other forms. */
size_t token_quote_length(const SqlToken *token);

static inline const SqlToken *tokens_at(const GArray *tokens, guint index) {
  return &g_array_index(tokens, SqlToken, index);
}

#endif
