#include "sim/stores/postgres_server/connect.h"

#include <string.h>

#define CONNECT_SECONDS "4"

bool connect_check_url(const char *url, Problem *problem) {
  PQconninfoOption *options = PQconninfoParse(url, NULL);
  bool parsed = options != NULL;
  PQconninfoFree(options);
  /* After a raw @ or / in a password, libpq takes the rest of it for a host or a database. */
  if (parsed && !g_regex_match_simple("://[^@/]*[@/].*@", url, 0, 0)) return true;
  return problem_set(problem, "the URL of --on is malformed; its form is "
                              "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @, / or %% "
                              "in those parts written as %%40, %%2F or %%25");
}

static char *options_new(const char *url, ConnectSettings settings) {
  PQconninfoOption *parts = PQconninfoParse(url, NULL);
  const PQconninfoOption *own = parts;
  while (!g_str_equal(own->keyword, "options")) own++;
  char *options = g_strjoin(" ", settings.defaults ? settings.defaults : "",
                            own->val ? own->val : "", settings.fixed, NULL);
  PQconninfoFree(parts);
  return options;
}

static void ignore_notice(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *message) {}

PGconn *connect_new(const char *url, const char *database, const char *application,
                    ConnectSettings settings, Problem *problem) {
  g_autofree char *options = options_new(url, settings);
  /* The URL overrides what stands before it, and is overridden by what follows. */
  const char *const keys[] = {"connect_timeout",  "dbname",          "dbname", "options",
                              "application_name", "client_encoding", NULL};
  const char *const values[] = {CONNECT_SECONDS, url, database, options, application, "UTF8", NULL};
  g_autoptr(PGconn) link = PQconnectdbParams(keys, values, true);
  if (PQstatus(link) != CONNECTION_OK) {
    const char *cause = PQerrorMessage(link);
    problem_set(problem, "cannot connect to PostgreSQL: %.*s", (int)strcspn(cause, "\n"), cause);
    return NULL;
  }
  PQsetNoticeProcessor(link, ignore_notice, NULL);
  return g_steal_pointer(&link);
}

const char *result_error_code(const PGresult *result) {
  if (PQresultStatus(result) != PGRES_FATAL_ERROR) return NULL;
  const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  return code ? code : "08006";
}

const char *result_error_message(const PGresult *result) {
  const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  return message ? message : "the connection was lost";
}

bool result_succeeded(const PGresult *result, Problem *problem) {
  return !result_error_code(result) ||
         problem_set(problem, "the server failed: %s", result_error_message(result));
}

G_GNUC_PRINTF(3, 0)
static PGresult *ask_new(PGconn *link, Problem *problem, const char *format, va_list arguments) {
  g_autofree char *sql = g_strdup_vprintf(format, arguments);
  g_autoptr(PGresult) result = PQexec(link, sql);
  return result_succeeded(result, problem) ? g_steal_pointer(&result) : NULL;
}

PGresult *link_query_new(PGconn *link, Problem *problem, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PGresult *result = ask_new(link, problem, format, arguments);
  va_end(arguments);
  return result;
}

bool link_execute(PGconn *link, Problem *problem, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autoptr(PGresult) result = ask_new(link, problem, format, arguments);
  va_end(arguments);
  return result != NULL;
}

GStrv link_names_new(PGconn *link, const char *query, Problem *problem) {
  g_autoptr(PGresult) rows = link_query_new(link, problem, "%s", query);
  GStrv names = g_new0(char *, (size_t)PQntuples(rows) + 1);
  for (int i = 0; i < PQntuples(rows); i++) names[i] = g_strdup(PQgetvalue(rows, i, 0));
  return names;
}
