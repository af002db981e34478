/* shop.h on a real PostgreSQL server. */
#include "shop.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>

static void send_effect(void *stream, const char *name, const riffle_value *value) {
  fprintf(stream, "%s for %s\n", name, riffle_as_string(value, "nobody"));
}

/* A server would do this for each request, on a connection from its pool. */
static bool serve(PGconn *connection, const char *customer, const char *item) {
  riffle_pool *pool = riffle_pool_new();
  riffle_db *db = riffle_open_postgres(connection, pool, send_effect, stdout);
  bool sold = false;
  bool done = shop_buy(db, customer, item, &sold);
  if (done)
    puts(sold ? "sold" : "sold out");
  else
    fprintf(stderr, "%s: %s\n", riffle_last_error(db).code, riffle_last_error(db).message);
  riffle_close(db);
  riffle_pool_free(pool);
  return done;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: buy URL CUSTOMER ITEM\n", stderr);
    return EXIT_FAILURE;
  }
  PGconn *connection = PQconnectdb(argv[1]);
  bool connected = PQstatus(connection) == CONNECTION_OK;
  if (!connected) fputs(PQerrorMessage(connection), stderr);
  bool done = connected && serve(connection, argv[2], argv[3]);
  PQfinish(connection);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
