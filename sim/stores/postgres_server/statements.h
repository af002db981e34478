/*
 * A call's SQL as the statements to send: split, rewritten, sorted by what they do to a
 * transaction, and refused if they would reach outside the scratch space.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_STATEMENTS_H
#define SIM_STORES_POSTGRES_SERVER_STATEMENTS_H

#include "sim/stores/postgres_server/scratch.h"

typedef enum StatementKind {
  STATEMENT_READ,
  STATEMENT_WRITE,
  STATEMENT_BEGIN,
  STATEMENT_COMMIT,
  STATEMENT_ROLLBACK,
  STATEMENT_SAVEPOINT, /* and its release, and the rollback to it */
  STATEMENT_OTHER
} StatementKind;

typedef struct ServerStatement {
  StatementKind kind;
  const char *sql;
  bool locks_rows; /* it is a SELECT with a locking clause of its own */
  int line;        /* in the call's SQL if that has several statements, else 0 */
} ServerStatement;

typedef struct Statements {
  size_t count;
  ServerStatement items[];
} Statements;

/* Features that cost a question to the server, which is saved until some SQL mentions them. */
typedef enum Mention {
  MENTIONS_ADVISORY_LOCKS = 1,
  MENTIONS_DEFERRAL = 2,
  MENTIONS_TIMEOUTS = 4,
  MENTIONS_OWN_SETTINGS = 8
} Mention;

typedef struct StatementCache StatementCache;

StatementCache *statement_cache_new(const Scratch *scratch);
void statement_cache_free(StatementCache *cache);

/* Each text is translated once. The result lasts as long as the cache. */
const Statements *statement_cache_translate(StatementCache *cache, const riffle_value *sql,
                                            Problem *problem);
bool statement_cache_mentions(const StatementCache *cache, Mention mention);

#endif
