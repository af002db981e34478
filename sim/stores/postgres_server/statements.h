/*
 * A call's SQL as the statements to send: split, rewritten, sorted by what they do to a
 * transaction, and refused if they would reach outside the scratch space.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_STATEMENTS_H
#define SIM_STORES_POSTGRES_SERVER_STATEMENTS_H

#include "riffle.h"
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
  const char *excerpt;   /* the start of what the user wrote, on one line */
  bool locks_rows;       /* it is a SELECT with a locking clause of its own */
  bool is_local;         /* it changes no more than its connection, as SET does */
  bool names_roles;      /* it is for server_roles_new_statement to finish */
  bool creates_roles;    /* perhaps; it must then run in a transaction */
  bool raises_isolation; /* it mentions repeatable read or serializable */
  int line;              /* on which it begins in the call's SQL */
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
  MENTIONS_OWN_SETTINGS = 8,
  MENTIONS_CLOCK = 16,
  MENTIONS_IMPATIENCE = 32,   /* something that tells a held lock from a free one without waiting */
  MENTIONS_INNER_COMMIT = 64, /* in a procedure or a DO block */
  MENTIONS_ROLE_CREATION = 128,
  MENTIONS_SETVAL = 256,
  MENTIONS_UUIDS = 512,
  MENTIONS_HANDLERS = 1024 /* of PL/pgSQL, that could catch a deadlock or a lock timeout */
} Mention;

typedef struct StatementCache StatementCache;

StatementCache *statement_cache_new(const Scratch *scratch);
void statement_cache_free(StatementCache *cache);

/* Each text is translated once. The result lasts as long as the cache. */
const Statements *statement_cache_translate(StatementCache *cache, const riffle_value *sql,
                                            Problem *problem);
/* Those of these Mention bits that some text has had. */
unsigned statement_cache_mentions(const StatementCache *cache, unsigned mentions);

#endif
