/* The tokens of a PL/pgSQL body, as its parser reads them. After an error, they seem to have ended.
 */
#ifndef SIM_STORES_POSTGRES_SQL_PLPGSQL_TOKENS_H
#define SIM_STORES_POSTGRES_SQL_PLPGSQL_TOKENS_H

#include "sim/stores/postgres/sql/plpgsql.h"

typedef struct PlToken {
  const char *start, *end;
  const char *word; /* as written; a keyword or a plain identifier in lower case. "" at the end */
  const char *name; /* the identifier that it is, or NULL */
  bool is_string;
  int line;
} PlToken;

typedef struct PlParser {
  Arena *arena;
  const PlToken *at, *last; /* the last stands for the end */
  int depth;
  int *line;
  PgError *error;
} PlParser;

bool pl_scan(PlParser *parser, const char *source);

/* Raises a syntax error at the next token, and returns NULL. */
void *pl_unexpected(PlParser *parser);
/* Ends the parse with this error. */
void *pl_fail(PlParser *parser, const char *code, const char *message);

/* In all of these, `words` is a list with a space after each. */
bool pl_token_is(const PlToken *token, const char *words);
/* The token so many after the next. */
const PlToken *pl_peek(const PlParser *parser, size_t ahead);
/* Passes the next token if it is among the words. */
bool pl_accept(PlParser *parser, const char *words);
/* The same, but it is an error if it is not. */
void pl_expect(PlParser *parser, const char *words);
/* Passes an identifier, and returns it. It is an error, and gives "", if the token is none. */
const char *pl_name(PlParser *parser);

/* The first token from the next on that is among the words and outside brackets, or a `;`. */
const PlToken *pl_find(const PlParser *parser, const char *words);
/* The text from `first` up to `end`, which is left out. */
const char *pl_text(const PlParser *parser, const PlToken *first, const PlToken *end);
/* Passes the tokens up to pl_find's, of which there must be one, and puts them after `prefix`. */
PlSql *pl_sql(PlParser *parser, const char *prefix, const char *words);

#endif
