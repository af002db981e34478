/* The PostgreSQL server that sim/stores/postgres_server/with-postgres starts. */
#ifndef SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_SERVER_H
#define SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_SERVER_H

#include "sim/tests/support_scenario.h"

/* Skips the test if there is none. */
const char *server_url(void);

/* The major version of that server. */
int server_version(void);

/* The first cell of the answer, or "". */
const char *server_ask(const char *url, const char *sql);

/* Whether a query comes to answer true within a minute. */
bool server_eventually(const char *url, const char *condition);

#define PASSWORD "s3cr3t-word"

/*
 * The URL of a new role with a database of its own, which has a table t and a schema billing. Test
 * programs share the server, so this is how one tells its own traces from theirs.
 */
const char *server_new_user(const char *name, const char *rights);

#endif
