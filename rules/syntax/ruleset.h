/*
 * A compiled rules file: an immutable tree whose names are resolved.
 *
 *   Ruleset - root Match (the file) - Match (the service) - Match /databases/{database}/documents
 *                                                             |- Function: lets, result
 *                                                             |- Allow: methods, condition
 *                                                             '- Match /notes/{id} ...
 *
 * Everything lasts until ruleset_free. No function is recursive, and no expression is higher than
 * RULES_MAX_TREE_HEIGHT, so the tree can be walked recursively.
 */
#ifndef RULES_SYNTAX_RULESET_H
#define RULES_SYNTAX_RULESET_H

#include "riffle.h"
#include "rules/syntax/pattern.h"
#include "sim/base/problem.h"

/* Firebase's limits on a file. */
enum {
  RULES_MAX_SOURCE_BYTES = 256 * 1024,
  RULES_MAX_EXPRESSION_DEPTH =
      99,                      /* parentheses count; `-`, and the object of `.` or `[`, do not */
  RULES_MAX_TREE_HEIGHT = 600, /* with those; the emulator overflows its stack near here */
  RULES_MAX_CALL_DEPTH = 21,
  RULES_MAX_PARAMETERS = 7,
  RULES_MAX_LETS = 11,
  RULES_MAX_MATCH_DEPTH = 11,
  RULES_MAX_WILDCARDS = 20, /* in a match and those around it */
  RULES_MAX_SEGMENTS = 100  /* likewise */
};

/* The bytes [start, end) of the source, and the line on which they start. */
typedef struct Span {
  uint32_t start, end;
  int line;
} Span;

typedef enum ExprKind {
  /* kind                 operands                    also */
  EXPR_LITERAL,     /* -                           literal */
  EXPR_LIST,        /* items */
  EXPR_MAP,         /* key, value, key, value... */
  EXPR_PATH,        /* segments: an EXPR_SEGMENT, an EXPR_PLACEHOLDER or what is in $(...) */
  EXPR_SEGMENT,     /* -                           name (decoded); NULL if that fails, an error */
  EXPR_PLACEHOLDER, /* -                           name, of a {name} that bind() fills */
  EXPR_REQUEST,     /* - */
  EXPR_RESOURCE,    /* - */
  EXPR_WILDCARD,    /* -                           name, slot (that of a Segment) */
  EXPR_LOCAL,       /* -                           name, slot (parameters, then lets) */
  EXPR_UNKNOWN,     /* -                           name; an error when reached */
  EXPR_FIELD,       /* object                      name */
  EXPR_INDEX,       /* object, index */
  EXPR_SLICE,       /* object, from, to            a bound that is left out is NULL */
  EXPR_CALL,        /* arguments                   name, function; their count may be wrong */
  EXPR_BUILTIN,     /* arguments                   name: "get", "math.abs", or unknown */
  EXPR_METHOD,      /* object, arguments           name, which may be unknown */
  EXPR_IS,          /* value                       name (of the type) */
  EXPR_NOT,         /* value */
  EXPR_NEGATE,      /* value */
  EXPR_CONDITIONAL, /* condition, then, else */
  EXPR_OR,          /* left, right, as for all the rest */
  EXPR_AND,
  EXPR_IN,
  EXPR_EQUAL,
  EXPR_NOT_EQUAL,
  EXPR_LESS,
  EXPR_LESS_EQUAL,
  EXPR_GREATER,
  EXPR_GREATER_EQUAL,
  EXPR_ADD,
  EXPR_SUBTRACT,
  EXPR_MULTIPLY,
  EXPR_DIVIDE,
  EXPR_REMAINDER
} ExprKind;

typedef struct Expr Expr;
typedef struct Function Function;
typedef struct Match Match;

struct Expr {
  ExprKind kind;
  Span span;
  size_t id; /* its place in the ruleset's exprs */
  Expr **operands;
  size_t count;
  const char *name;
  const riffle_value
      *literal; /* null, boolean, integer, float, string or bytes; see Ruleset.pool */
  const Function *function;
  const Pattern *pattern; /* compiled, if this is the literal pattern of matches() or split() */
  size_t slot;
  int height;      /* of the tree from here; a leaf has 1 */
  int parentheses; /* how many pairs enclose it directly; the span includes them */
};

typedef struct Local {
  const char *name;
  Span span;   /* of the name */
  Expr *value; /* NULL for a parameter */
} Local;

struct Function {
  const char *name;
  Span span; /* of the name */
  size_t id; /* its place in the ruleset's functions */
  const Match *match;
  Local *locals; /* parameters, then lets */
  size_t parameter_count, local_count;
  Expr *result;
};

typedef enum Method {
  METHOD_GET,
  METHOD_LIST,
  METHOD_CREATE,
  METHOD_UPDATE,
  METHOD_DELETE,
  METHOD_COUNT
} Method;

const char *method_name(Method method);

typedef struct Allow {
  Span span;
  size_t id; /* its place in the ruleset's allows */
  /* Bit 1 << Method for each. None if no request can reach it: it is in another service, or in
   * version 1 below a recursive wildcard. */
  unsigned methods;
  Span unknown_method; /* a word that names no method; empty if there is none */
  const Match *match;
  Expr *condition; /* NULL for `allow read;`, which always allows */
} Allow;

typedef enum SegmentKind { SEGMENT_LITERAL, SEGMENT_WILDCARD, SEGMENT_RECURSIVE } SegmentKind;

typedef struct Segment {
  SegmentKind kind;
  const char *text; /* the literal, or the wildcard's name */
  size_t slot;      /* wildcards count from 0 along the whole path */
} Segment;

struct Match {
  Span span; /* of its own path */
  const Match *parent;
  /* The whole path, with at most one recursive wildcard if it can be reached. The first `inherited`
   * are the parent's. */
  Segment *segments;
  size_t segment_count, inherited;
  const char *path; /* the whole path as text, without /databases/{database}/documents */
  Function **functions;
  Allow **allows;
  Match **matches;
  size_t function_count, allow_count, match_count;
};

typedef struct Ruleset {
  const char *file;
  const char *source; /* a NUL follows */
  size_t source_length;
  uint64_t fingerprint; /* of the file's name and source */
  int version;          /* 1 or 2 */
  bool has_firestore_service;
  Match *root;
  /* All of them, in source order. */
  Allow **allows;
  Function **functions;
  Expr **exprs; /* by id */
  size_t allow_count, function_count, expr_count;
  riffle_pool *pool; /* its own: compare its literals with others by content, not by address */
} Ruleset;

/* Both return NULL, with the position and cause of the first error, for a file Firebase rejects. */
Ruleset *ruleset_compile(const char *file, const char *source, size_t length, Problem *problem);
Ruleset *ruleset_load(const char *file, Problem *problem);

void ruleset_free(Ruleset *ruleset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ruleset, ruleset_free)

/* The source of `span` on one line, with each run of spaces and comments as one space. */
void ruleset_append_source(GString *text, const Ruleset *ruleset, Span span);

#endif
