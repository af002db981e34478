/*
 * What the parts of the compiler share. The parser descends recursively and stops at the first
 * error, which it places on the line where Firebase does. A function that fails returns NULL or
 * false, having set the problem.
 */
#ifndef RULES_SYNTAX_PARSER_H
#define RULES_SYNTAX_PARSER_H

#include "rules/syntax/lexer.h"
#include "sim/base/pool.h"

/* A call by plain name, which cannot be resolved until its scopes have been read to the end. */
typedef struct CallSite {
  Expr *call;
  const Match *match;
  const Function *caller; /* NULL in an allow */
} CallSite;

typedef struct Parser {
  Ruleset *ruleset;
  Arena *arena;
  Problem *problem;
  Token token;   /* the next one */
  Span previous; /* of the last one taken */
  Match *match;
  Function *function; /* or NULL */
  bool reachable;     /* whether a request can get to the current match */
  int nesting;        /* of expressions */
  GPtrArray *allows, *functions, *exprs;
  GArray *call_sites;
  GHashTable *definitions; /* from a match and a name to a Function */
} Parser;

void parser_advance(Parser *parser);
/* Whether the next token is this symbol or keyword. `accept` and `expect` also take it. */
bool parser_at(const Parser *parser, const char *text);
bool parser_accept(Parser *parser, const char *text);
bool parser_expect(Parser *parser, const char *text);
/* Takes the next token, and returns its text, which is interned. */
const char *parser_take(Parser *parser);
/* The same if it is a name. `what` describes it for an error. */
const char *parser_name(Parser *parser, const char *what);

bool parser_fail(Parser *parser, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Fails at the next token, which is not `wanted`. */
bool parser_unexpected(Parser *parser, const char *wanted);

/* The span from `first` to the last token taken. */
Span parser_span_from(const Parser *parser, Span first);
/* A copy of the array's pointers that lasts as long as the ruleset. */
void *parser_keep(Parser *parser, const GPtrArray *array);

/* Fails if a variable cannot have this name. */
bool parser_check_variable(Parser *parser, const char *name, Span span);
bool name_is_package(const char *name);

/* Whether a wildcard such as /{id} comes next, and taking it. */
bool parser_at_wildcard(const Parser *parser);
bool parser_take_wildcard(Parser *parser, Segment *segment);
/* Takes a TOKEN_SEGMENT and decodes it. NULL, with no problem, if it is malformed. */
const char *parser_take_segment(Parser *parser);

/* The whole expression of an allow, a let or a return. */
Expr *parse_expression(Parser *parser);
bool parse_file(Parser *parser);

/* Records a function, unless its match already has one of that name. */
bool calls_define(Parser *parser, Function *function);
/* Binds each call to a function or a built-in, and rejects recursion and long chains of calls. */
bool calls_resolve(Parser *parser);

#endif
