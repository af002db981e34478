/*
 * A small program on libpq, for tests that need neither Node nor Python.
 *
 *   client [--serve] STATEMENT...
 *
 * It sends the statements on one connection, and prints the last value that one returned. A later
 * statement reads that value as $1. With --serve it does so for one HTTP request, whose body is the
 * first value.
 */
#include <libpq-fe.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TEXT_BYTES = 4096 };

static _Noreturn void fail(const char *cause) {
  fputs(cause, stderr);
  exit(1);
}

static void run(char **statements, char *value) {
  PGconn *connection = PQconnectdb(getenv("DATABASE_URL"));
  for (; *statements; statements++) {
    PGresult *result = PQexecParams(connection, *statements, strstr(*statements, "$1") != NULL,
                                    NULL, (const char *[]){value}, NULL, NULL, 0);
    if (*PQerrorMessage(connection)) fail(PQerrorMessage(connection));
    if (PQntuples(result)) snprintf(value, TEXT_BYTES, "%s", PQgetvalue(result, 0, 0));
    PQclear(result);
  }
  PQfinish(connection);
}

static void serve(char **statements, char *value) {
  const char *port = getenv("PORT");
  const struct sockaddr_in address = {AF_INET, htons((uint16_t)strtol(port ? port : "", NULL, 10)),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr *)&address, sizeof address) || listen(listener, 1))
    fail("cannot listen");
  const int caller = accept(listener, NULL, NULL);
  char request[TEXT_BYTES] = "";
  const char *blank =
      read(caller, request, sizeof request - 1) > 0 ? strstr(request, "\r\n\r\n") : NULL;
  if (!blank) fail("no request");
  snprintf(value, TEXT_BYTES, "%s", blank + 4);
  run(statements, value);
  dprintf(caller,
          "HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n%zx\r\n%s\r\n0\r\n\r\n",
          strlen(value), value);
  pause();
}

int main(int argc, char **argv) {
  char value[TEXT_BYTES] = "";
  if (argc > 1 && strcmp(argv[1], "--serve") == 0) serve(argv + 2, value);
  run(argv + 1, value);
  puts(value);
  return 0;
}
