#include "sim/stores/postgres_server/tests/support_server.h"

#include <libpq-fe.h>

const char *server_url(void) {
  const char *url = g_getenv("RIFFLE_TEST_POSTGRES");
  if (!url) skip();
  return url;
}

const char *server_ask(const char *url, const char *sql) {
  PGconn *link = PQconnectdb(url);
  PGresult *result = PQexec(link, sql);
  assert_string_equal(PQresultErrorMessage(result), "");
  const char *answer = text_of("%s", PQntuples(result) ? PQgetvalue(result, 0, 0) : "");
  PQclear(result);
  PQfinish(link);
  return answer;
}

const char *server_new_user(const char *name, const char *rights) {
  server_ask(server_url(), text_of("CREATE ROLE %s_%d LOGIN %s", name, getpid(), rights));
  server_ask(server_url(),
             text_of("CREATE DATABASE %s_%d OWNER %s_%d", name, getpid(), name, getpid()));
  const char *url = text_of("%s&user=%s_%d&dbname=%s_%d&password=" PASSWORD, server_url(), name,
                            getpid(), name, getpid());
  server_ask(url, "CREATE TABLE t (n int); INSERT INTO t VALUES (7); CREATE SCHEMA billing");
  return url;
}

bool server_eventually(const char *url, const char *condition) {
  for (int tries = 0; tries < 3000; tries++, g_usleep(20000)) {
    if (*server_ask(url, condition) == 't') return true;
  }
  return false;
}

int server_version(void) {
  return (int)g_ascii_strtoll(server_ask(server_url(), "SHOW server_version_num"), NULL, 10) /
         10000;
}
