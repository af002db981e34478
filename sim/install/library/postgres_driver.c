/* riffle_open_postgres: the driver for programs, on a libpq connection and the system's clock. */
#include "sim/client/handle.h"
#include "sim/stores/postgres_server/backend.h"
#include "sim/stores/postgres_server/tokens.h"

#include <string.h>

enum { ID_LENGTH = 20, POLL_MICROSECONDS = 900000 };

typedef struct Driver {
  Backend backend;
  riffle_pool *pool;
  riffle_effect *emit;
  void *context;
} Driver;

static riffle_answer misuse(const Driver *driver, const char *cause) {
  return (riffle_answer){NULL, riffle_string(driver->pool, "MISUSE"),
                         riffle_string(driver->pool, cause)};
}

/* Values travel as text, which other settings would spell differently. */
static bool has_default_settings(const PGconn *link) {
  static const char *const SETTINGS[][2] = {
      {"DateStyle", "ISO"}, {"IntervalStyle", "postgres"}, {"client_encoding", "UTF8"}};
  for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
    const char *value = PQparameterStatus(link, SETTINGS[i][0]);
    g_autofree char *first = value ? g_strndup(value, strcspn(value, ",")) : NULL;
    if (first && !g_str_equal(first, SETTINGS[i][1])) return false;
  }
  return true;
}

/* Such a COPY is refused before any of the call is sent, as it could delete the rows it sends. */
static bool copies_through_client(const char *sql) {
  if (!strcasestr(sql, "copy")) return false;
  g_autoptr(GArray) tokens = tokens_new(sql);
  for (guint first = 0, end = 0; first < tokens->len; first = end + 1) {
    end = tokens_end_of_statement(tokens, first);
    for (guint i = first; i < end && tokens_see(tokens, first, "copy"); i++) {
      if (tokens_at(tokens, i)->depth == 0 && tokens_see(tokens, i, "from to") &&
          tokens_see(tokens, i + 1, "stdin stdout"))
        return true;
    }
  }
  return false;
}

static riffle_answer run_sql(Driver *driver, const riffle_request *request) {
  Backend *backend = &driver->backend;
  if (!has_default_settings(backend->link))
    return misuse(driver, "the connection must have DateStyle ISO, IntervalStyle postgres and "
                          "client_encoding UTF8");
  if (copies_through_client(request->target->text))
    return (riffle_answer){
        NULL, riffle_string(driver->pool, "0A000"),
        riffle_string(driver->pool,
                      "COPY FROM STDIN and COPY TO STDOUT are not supported on a riffle handle; "
                      "use libpq on the same connection")};
  if (request->op == RIFFLE_OP_EXEC && !request->argument) {
    /* Only this protocol takes several statements. */
    g_autoptr(PGresult) result = PQexec(backend->link, request->target->text);
    return marshal_answer(backend->marshal, request->op, result);
  }
  backend_send(backend, request->target->text, request);
  for (; backend_is_busy(backend); backend_receive(backend))
    backends_await(&backend, 1, POLL_MICROSECONDS);
  return backend->answer;
}

static const riffle_value *random_id(riffle_pool *pool) {
  static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  /* GLib's shared generator would give every forked worker the same ids. */
  g_autoptr(GRand) random = g_rand_new();
  char id[ID_LENGTH];
  for (size_t i = 0; i < sizeof id; i++)
    id[i] = LETTERS[g_rand_int_range(random, 0, sizeof LETTERS - 1)];
  return riffle_text(pool, RIFFLE_STRING, id, sizeof id);
}

static riffle_answer call(void *context, const riffle_request *request) {
  Driver *driver = context;
  riffle_answer answer = {0};
  switch (request->op) {
  case RIFFLE_OP_QUERY:
  case RIFFLE_OP_EXEC: return run_sql(driver, request);
  case RIFFLE_OP_NOW: answer.value = riffle_timestamp(driver->pool, g_get_real_time()); break;
  case RIFFLE_OP_ADVANCE: g_usleep((gulong)request->argument->integer); break;
  case RIFFLE_OP_CHOOSE:
    answer.value =
        riffle_integer(driver->pool, 1 + g_random_int_range(0, (gint32)request->argument->integer));
    break;
  case RIFFLE_OP_NEW_ID: answer.value = random_id(driver->pool); break;
  case RIFFLE_OP_EMIT:
    if (driver->emit)
      driver->emit(driver->context, riffle_as_string(request->target, ""), request->argument);
    break;
  case RIFFLE_OP_EMITTED: return misuse(driver, "only a scenario knows what has been emitted");
  default: break;
  }
  return answer;
}

static void release(void *context) {
  Driver *driver = context;
  PQclear(driver->backend.result);
  marshal_free(driver->backend.marshal);
  g_free(driver);
}

riffle_db *riffle_open_postgres(PGconn *connection, riffle_pool *pool, riffle_effect *emit,
                                void *context) {
  Driver *driver = g_new(Driver, 1);
  *driver =
      (Driver){{.link = connection, .marshal = marshal_new(pool, connection)}, pool, emit, context};
  riffle_db *db = riffle_open((riffle_driver){RIFFLE_POSTGRES, call, driver}, pool);
  db->link->release_driver = release;
  return db;
}
