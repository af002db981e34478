/*
 * The statements of PL/pgSQL, as a tree whose expressions and commands are still SQL text.
 *
 * libpg_query's scanner gives the tokens, and its grammar later reads each piece of SQL. Its own
 * PL/pgSQL parser cannot serve: it has no catalog, and so rejects `RETURN NEXT;`, `row.field := 1`,
 * `$1` and loops over cursors. Names are not resolved here.
 */
#ifndef SIM_STORES_POSTGRES_SQL_PLPGSQL_H
#define SIM_STORES_POSTGRES_SQL_PLPGSQL_H

#include "sim/stores/postgres/sql/node.h"
#include "sim/stores/postgres/types/error.h"

typedef struct PlStatement PlStatement;

/* A piece of SQL. An expression is written as `SELECT expression`. */
typedef struct PlSql {
  const char *text;
  struct PlSql *next; /* in a list */
} PlSql;

/* A variable, with up to two qualifiers or fields. `$1` is a name too. */
typedef struct PlTarget {
  const char *names[3];
  size_t count;
  struct PlTarget *next;
} PlTarget;

typedef enum PlTypeForm { PL_TYPE_NAMED, PL_TYPE_OF, PL_TYPE_ROW, PL_TYPE_RECORD } PlTypeForm;

typedef struct PlDeclaration {
  const char *name;
  int line;
  PlTypeForm form;
  const PlSql *type;     /* for PL_TYPE_NAMED: `SELECT NULL::type` */
  const PlTarget *like;  /* what comes before %TYPE or %ROWTYPE */
  bool is_array;         /* of that */
  const PlTarget *alias; /* ALIAS FOR */
  const PlSql *initial;
  bool is_constant, not_null;
  const PlSql *query;                     /* of a cursor... */
  const struct PlDeclaration *parameters; /* ...and its own variables */
  struct PlDeclaration *next;
} PlDeclaration;

/* A branch of IF or CASE, a handler, or an option of RAISE or GET DIAGNOSTICS. */
typedef struct PlClause {
  const PlSql *sql;       /* the condition, which ELSE lacks, or an option's value */
  const char *word;       /* the option, or a handler's SQLSTATEs, each followed by a space */
  const PlTarget *target; /* of GET DIAGNOSTICS */
  const PlStatement *body;
  struct PlClause *next;
} PlClause;

typedef enum PlKind {
  PL_BLOCK,   /* declarations, body, and handlers as clauses */
  PL_ASSIGN,  /* targets := sql; with `path`, to a part of the variable */
  PL_IF,      /* clauses */
  PL_CASE,    /* clauses, whose conditions test PL_CASE_VARIABLE if there is sql */
  PL_LOOP,    /* body, while sql holds if there is any */
  PL_COUNT,   /* FOR targets IN arguments, which are the bounds and the step */
  PL_FOR,     /* FOR targets IN a query, or in the cursor `word` with arguments */
  PL_FOREACH, /* FOREACH targets IN ARRAY sql */
  PL_EXIT,    /* from label, when sql holds */
  PL_CONTINUE,
  PL_RETURN, /* sql, if there is any */
  PL_RETURN_NEXT,
  PL_RETURN_QUERY,
  PL_RAISE,   /* `word` is the SQLSTATE; sql the format, with arguments; clauses the options */
  PL_ASSERT,  /* sql, with its message in arguments */
  PL_QUERY,   /* a command, INTO targets if there are any */
  PL_PERFORM, /* sql */
  PL_DIAGNOSTICS,
  PL_OPEN,  /* the cursor in `word`, with arguments or for a query */
  PL_FETCH, /* the next row of the cursor in `word`, INTO targets if there are any */
  PL_CLOSE,
  PL_COMMIT,
  PL_NULL,
  PL_UNSUPPORTED /* `word` names the feature */
} PlKind;

#define PL_CASE_VARIABLE "case value"
/* Among a handler's SQLSTATEs. */
#define PL_OTHERS "*"

struct PlStatement {
  PlKind kind;
  int line;
  const char *head; /* its text, up to any statements inside it */
  const char *label, *word;
  const PlSql *sql, *arguments;
  const PlSql *path; /* an UPDATE that sets the same part of a column */
  const PlTarget *targets;
  const PlDeclaration *declarations;
  const PlClause *clauses;
  const PlStatement *body;
  bool is_dynamic; /* sql gives the text of the query, and arguments its parameters */
  bool is_strict, is_reverse;
  bool is_notice;  /* a RAISE below the level of EXCEPTION */
  bool is_stacked; /* GET STACKED DIAGNOSTICS */
  PlStatement *next;
};

/* What a name means that is both a variable and a column. */
typedef enum NameConflict {
  CONFLICT_ERROR,
  CONFLICT_USE_VARIABLE,
  CONFLICT_USE_COLUMN
} NameConflict;

typedef struct PlProgram {
  const PlStatement *block;
  NameConflict conflict;
} PlProgram;

/* Parses the body of a function into the arena. NULL on an error, which is at `*line` of it. */
const PlProgram *plpgsql_parse(Arena *arena, const char *source, int *line, PgError *error);

/* The SQLSTATE of a condition such as unique_violation, or NULL. */
const char *plpgsql_condition_code(const char *name);

#endif
