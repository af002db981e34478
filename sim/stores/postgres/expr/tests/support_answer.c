#include "sim/stores/postgres/expr/tests/support_answer.h"

#include "sim/base/timestamp.h"
#include "sim/base/value_text.h"
#include "sim/stores/postgres/postgres.h"

#include <sqlite3.h>

const char SAMPLE_TABLES[] =
    "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');"
    "CREATE TABLE t (id int PRIMARY KEY, g text, n numeric, f float8, m mood, j jsonb, a int[],"
    "  at timestamptz, c char(3), v varchar(4), b bool, i interval);"
    "INSERT INTO t VALUES"
    "  (1, 'x', 1.0, 0.5, 'happy', '{\"a\": 1.0}', '{1,2}', '2026-01-01', 'a', 'a', true, '1 day'),"
    "  (2, 'x', 1.00, 'NaN', 'sad', '{\"a\": 1}', '{}', '2026-01-02', 'a ', 'a ', false, '24:00'),"
    "  (3, 'Y', 10, -2, 'ok', '[3]', '{1,NULL}', '2026-01-05', 'b', 'bb', true, '1 mon'),"
    "  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);"
    "CREATE EXTENSION IF NOT EXISTS citext SCHEMA public;"
    "CREATE TABLE people (email citext UNIQUE, ip inet, words tsvector, flags bit(3));"
    "INSERT INTO people VALUES ('ann@example.com'), ('Bob@example.com')";

static char *new_text_of_rows(const riffle_value *rows) {
  GString *text = g_string_new(rows->length ? "" : "no rows");
  for (size_t i = 0; i < rows->length; i++) {
    if (i) g_string_append(text, "; ");
    if (!rows->items[i]->length) g_string_append(text, "null");
    for (size_t j = 0; j < rows->items[i]->length; j++) {
      riffle_field field = rows->items[i]->fields[j];
      g_string_append_printf(text, "%s%s=", j ? " " : "", field.key->text);
      if (field.value->type == RIFFLE_STRING)
        g_string_append(text, field.value->text);
      else if (field.value->type == RIFFLE_BOOLEAN)
        g_string_append_c(text, field.value->boolean ? 't' : 'f');
      else
        value_append_text(text, field.value);
    }
  }
  g_string_replace(text, "\n", "\\n", 0);
  return g_string_free(text, false);
}

TestModel *model_new(void) {
  TestModel *model = g_new0(TestModel, 1);
  model->pool = riffle_pool_new();
  model->store = postgres_new(model->pool, &(PostgresOptions){0});
  model->store->methods->start(model->store, &model->shared, &(Problem){0});
  return model;
}

void model_free(TestModel *model) {
  model->store->methods->free(model->store);
  riffle_pool_free(model->pool);
  g_free(model);
}

static void take_successor(StoreStep *step, const StoreSuccessor *successor) {
  TestModel *model = step->context;
  model->shared = successor->state.shared;
  model->session = successor->state.sessions[0];
  model->answer = successor->answer;
  model->answered = successor->answered;
}

bool model_exec(TestModel *model, riffle_op op, const char *sql, const riffle_value *parameters,
                Problem *problem) {
  riffle_request request = {
      .op = op, .target = riffle_string(model->pool, sql), .argument = parameters};
  const void *session = model->session;
  StoreStep step = {.state = {model->shared, &session, 1},
                    .request = &request,
                    .now = TIMESTAMP_SCENARIO_START,
                    .role = STORE_SETUP,
                    .problem = problem,
                    .yield = take_successor,
                    .context = model};
  model->answer = (riffle_answer){0};
  model->store->methods->step(model->store, &step);
  return !problem->message;
}

/* One actor never waits, but it pauses inside a call. */
bool model_act(TestModel *model, const riffle_request *request, Problem *problem) {
  enum { MAX_STEPS = 100 };
  model->answered = false;
  for (int i = 0; i < MAX_STEPS && !problem->message; i++) {
    const void *session = model->session;
    model->store->methods->step(model->store, &(StoreStep){{model->shared, &session, 1},
                                                           .request = request,
                                                           .now = TIMESTAMP_SCENARIO_START,
                                                           .role = STORE_ACTOR,
                                                           .problem = problem,
                                                           .yield = take_successor,
                                                           .context = model});
    if (model->answered) return !problem->message;
  }
  return false;
}

char *model_new_answer(TestModel *model, const char *sql, const riffle_value *parameters) {
  g_auto(Problem) problem = {0};
  if (!model_exec(model, RIFFLE_OP_QUERY, sql, parameters, &problem)) {
    /* A mistake in the SQL itself ends the scenario too, and its message gives the code. */
    const char *code = g_strrstr(problem.message, "(SQLSTATE ");
    return code ? g_strdup_printf("error %.5s", strchr(code, ' ') + 1)
                : g_strdup_printf("refused: %s", problem.message);
  }
  if (model->answer.code) return g_strdup_printf("error %s", model->answer.code->text);
  return new_text_of_rows(model->answer.value);
}

void model_set_up(TestModel *model, const char *sql) {
  g_auto(Problem) problem = {0};
  if (!model_exec(model, RIFFLE_OP_EXEC, sql, NULL, &problem) || model->answer.code)
    g_error("%s\n%s", problem.message ? problem.message : model->answer.message->text, sql);
}

/* SQL can ask for any amount of work, so a statement is cut off after this many steps. */
enum { STEPS_PER_TICK = 100, MAX_TICKS = 300, INPUTS_PER_MODEL = 100 };

static int ticks;

static int tick(void *unused) {
  return ++ticks > MAX_TICKS;
}

static int watch_connection(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  sqlite3_progress_handler(db, STEPS_PER_TICK, tick, NULL);
  return SQLITE_OK;
}

/* Setting up costs more than most inputs, and a store's states never change, so one is shared. */
TestModel *fuzzed_model(const char *tables) {
  static TestModel *model;
  static const void *start;
  static int uses;
  if (uses++ % INPUTS_PER_MODEL == 0) {
    sqlite3_auto_extension((void (*)(void))watch_connection);
    g_clear_pointer(&model, model_free);
    model = model_new();
    model_set_up(model, tables);
    start = model->shared;
  }
  ticks = 0;
  model->shared = start;
  model->session = NULL;
  return model;
}

static void execute(PGconn *server, const char *sql) {
  PGresult *result = PQexec(server, sql);
  if (PQresultStatus(result) != PGRES_COMMAND_OK) g_error("%s", PQerrorMessage(server));
  PQclear(result);
}

PGconn *server_open(void) {
  const char *url = g_getenv("RIFFLE_TEST_POSTGRES");
  if (!url || !*url) return NULL;
  PGconn *server = PQconnectdb(url);
  execute(server,
          "SET search_path = pg_temp, public; SET timezone = 'UTC'; SET client_encoding = 'UTF8';"
          "SET client_min_messages = error; SET jit = off");
  return server;
}

void server_set_up(PGconn *server, const char *sql) {
  execute(server, "DISCARD TEMP");
  execute(server, sql);
}

char *server_new_answer(PGconn *server, const char *sql, const riffle_value *parameters) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  size_t count = parameters ? parameters->length : 0;
  const char **texts = ARENA_NEW(pool_arena(pool), const char *, count);
  for (size_t i = 0; i < count; i++) texts[i] = riffle_as_string(parameters->items[i], NULL);
  PGresult *result = PQexecParams(server, sql, (int)count, NULL, texts, NULL, NULL, 0);
  const riffle_value **rows = ARENA_NEW(pool_arena(pool), const riffle_value *, PQntuples(result));
  for (int row = 0; row < PQntuples(result); row++) {
    for (int column = 0; column < PQnfields(result); column++) {
      riffle_entry entry = {PQfname(result, column), NULL};
      if (!PQgetisnull(result, row, column))
        entry.value = riffle_string(pool, PQgetvalue(result, row, column));
      rows[row] = riffle_with(pool, rows[row], &entry, 1);
    }
  }
  const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  char *answer = code ? g_strdup_printf("error %s", code)
                      : new_text_of_rows(riffle_list(pool, rows, PQntuples(result)));
  PQclear(result);
  return answer;
}
