/* SQL text, parsed by PostgreSQL's own grammar. */
#ifndef SIM_STORES_POSTGRES_SQL_SCRIPT_H
#define SIM_STORES_POSTGRES_SQL_SCRIPT_H

#include "sim/base/arena.h"
#include "sim/stores/postgres/sql/node.h"
#include "sim/stores/postgres/types/error.h"

typedef struct Script {
  const char *text;
  PgQuery__RawStmt *const *statements;
  size_t count;
} Script;

/*
 * Parses into the arena. `text[length]` is a NUL. The text may begin with a byte order mark, and
 * may be a dump. On an error, `*line` is where that is in the text, or 0.
 */
bool script_parse(Arena *arena, const char *text, size_t length, Script *script, int *line,
                  PgError *error);

/* Where in the text a statement begins, after any comments, and how long it is. */
const char *script_statement_text(const Script *script, size_t index, size_t *length);

/* The line of the text on which a statement begins, from 1. */
int script_line(const Script *script, size_t index);

/* Refuses a statement by the name that users know it by. */
void script_refuse(const Script *script, size_t index, PgError *error);

#endif
