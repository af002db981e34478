/*
 * The few words of a statement that must change on its way to a server, in the bodies of functions
 * too. All else, comments included, is kept byte for byte.
 *
 *   now(), CURRENT_DATE, gen_random_uuid()    the scratch space's stand-ins
 *   SET lock_timeout                          riffle.lock_timeout, so that no real timer runs
 *   public.accounts                           the scratch schema's, where there is no database
 */
#ifndef SIM_STORES_POSTGRES_SERVER_REWRITE_H
#define SIM_STORES_POSTGRES_SERVER_REWRITE_H

#include "sim/stores/postgres_server/scratch.h"

#define CLOCK_FUNCTIONS "now transaction_timestamp statement_timestamp clock_timestamp"
#define CLOCK_KEYWORDS "current_timestamp current_date current_time localtimestamp localtime"

typedef struct Rewritten {
  GString *sql;
  /* Its tokens, each in lower case and followed by a space, with a string as ' and a body opened.
   */
  GString *outline;
  char *foreign_schema; /* one that it names outside the scratch schema, or NULL */
} Rewritten;

Rewritten rewrite_statement(const Scratch *scratch, const char *statement);
void rewritten_clear(Rewritten *rewritten);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rewritten, rewritten_clear)

#endif
