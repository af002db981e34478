/* Connections to a PostgreSQL server, and riffle's own statements on them. */
#ifndef SIM_STORES_POSTGRES_SERVER_CONNECT_H
#define SIM_STORES_POSTGRES_SERVER_CONNECT_H

#include "sim/base/problem.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Refuses a URL that libpq would misread, and so quote with its password. */
bool connect_check_url(const char *url, Problem *problem);

/* Each is a row of "-c name=value". The URL's own options come between the two. */
typedef struct ConnectSettings {
  const char *defaults; /* may be NULL */
  const char *fixed;
} ConnectSettings;

/* `database` replaces the URL's unless it is NULL. */
PGconn *connect_new(const char *url, const char *database, const char *application,
                    ConnectSettings settings, Problem *problem);

/* The first column of a query's rows. Empty on an error, which sets the problem. */
GStrv link_names_new(PGconn *link, const char *query, Problem *problem);

/* Runs statements and waits for them. On any error these set the problem, and give NULL or false.
 */
PGresult *link_query_new(PGconn *link, Problem *problem, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool link_execute(PGconn *link, Problem *problem, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The SQLSTATE of a result that is an error, or NULL. A lost connection has 08006. */
const char *result_error_code(const PGresult *result);
const char *result_error_message(const PGresult *result);

/* Sets the problem if the result is an error. */
bool result_succeeded(const PGresult *result, Problem *problem);

#endif
