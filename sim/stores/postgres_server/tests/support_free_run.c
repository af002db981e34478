#include "sim/stores/postgres_server/tests/support_free_run.h"

#include "sim/stores/postgres/tests/support_outcomes.h"

#include <libpq-fe.h>
#include <pthread.h>

enum { MAX_ACTORS = 3, BOOL_OID = 16, INT8_OID = 20, INT4_OID = 23 };

static const char *const ACTOR_NAMES[MAX_ACTORS] = {"a", "b", "c"};

typedef struct FreeActor {
  char *settings;
  PGconn *link;
  json_t *script;
  bool goes_on;
  GRand *random;
  pthread_barrier_t *start;
} FreeActor;

static void tell(PGconn *link, const char *sql) {
  PGresult *result = PQexec(link, sql);
  if (*PQresultErrorMessage(result)) g_error("%s: %s", sql, PQresultErrorMessage(result));
  PQclear(result);
}

static PGconn *connect_new(const char *url) {
  PGconn *link = PQconnectdb(url);
  if (PQstatus(link) != CONNECTION_OK) g_error("%s", PQerrorMessage(link));
  tell(link, "SET client_min_messages = error; SET jit = off; SET riffle.nap = 0");
  char *path = g_strdup_printf("SET search_path = free_%d", getpid());
  tell(link, path);
  g_free(path);
  return link;
}

static json_t *rows_to_json(const PGresult *result) {
  json_t *rows = json_array();
  for (int i = 0; i < PQntuples(result); i++) {
    json_t *row = json_object();
    for (int j = 0; j < PQnfields(result); j++) {
      const char *text = PQgetvalue(result, i, j);
      const Oid type = PQftype(result, j);
      if (PQgetisnull(result, i, j)) continue;
      json_object_set_new(row, PQfname(result, j),
                          type == BOOL_OID ? json_boolean(*text == 't')
                          : type == INT4_OID || type == INT8_OID
                              ? json_integer(g_ascii_strtoll(text, NULL, 10))
                              : json_string(text));
    }
    json_array_append_new(rows, row);
  }
  return rows;
}

static json_t *perform(PGconn *link, const char *sql, bool *failed) {
  PGresult *result = PQexec(link, sql);
  const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char *count = PQcmdTuples(result);
  json_t *answer = code                                        ? json_sprintf("error:%s", code)
                   : PQresultStatus(result) == PGRES_TUPLES_OK ? rows_to_json(result)
                   : *count ? json_integer(g_ascii_strtoll(count, NULL, 10))
                            : json_string("ok");
  *failed = code;
  PQclear(result);
  return answer;
}

static void *act(void *context) {
  const FreeActor *actor = context;
  json_t *results = json_array();
  bool failed = false;
  tell(actor->link, actor->settings);
  pthread_barrier_wait(actor->start);
  for (size_t i = 0; i < json_array_size(actor->script) && (!failed || actor->goes_on); i++) {
    if (g_rand_boolean(actor->random)) g_usleep(g_rand_int_range(actor->random, 0, 3000));
    const char *sql = json_string_value(json_array_get(actor->script, i));
    json_array_append_new(results, perform(actor->link, sql, &failed));
  }
  tell(actor->link, "ROLLBACK; SELECT pg_advisory_unlock_all()");
  return results;
}

/* The conditions of a run ---------------------------------------------------------------------- */

/* Appends the statements of the setup that fill the tables, or else the others. */
static void append_setup(GString *sql, json_t *program, bool inserts) {
  json_t *setup = json_object_get(program, "setup");
  for (size_t i = 0; i < json_array_size(setup); i++) {
    const char *statement = json_string_value(json_array_get(setup, i));
    if (g_str_has_prefix(statement, "INSERT") == inserts)
      g_string_append_printf(sql, "%s; ", statement);
  }
}

/* Appends a block that runs `each` for every table, whose name stands in place of %1$I. */
static void append_for_tables(GString *sql, const char *each) {
  g_string_append_printf(
      sql,
      "DO $do$ DECLARE t name; BEGIN FOR t IN SELECT relname FROM pg_class WHERE relkind = 'r' AND "
      "relnamespace = current_schema::regnamespace ORDER BY 1 "
      "LOOP EXECUTE format($sql$%s$sql$, t); END LOOP; END $do$; ",
      each);
}

static void create_tables(PGconn *control, json_t *program) {
  g_autoptr(GString) sql = g_string_new(text_of("CREATE SCHEMA free_%d; ", getpid()));
  append_setup(sql, program, false);
  /* A nap before each write lets others into a statement, and changes no plan and no lock. */
  append_for_tables(
      sql, "ALTER TABLE %1$I SET (autovacuum_enabled = off), ADD CHECK "
           "(pg_sleep((random() - 0.5) * current_setting('riffle.nap')::float)::text = '')");
  tell(control, sql->str);
}

static void store_rows(PGconn *control, json_t *program, GRand *random, GString *conditions) {
  static const char *const STATISTICS[] = {
      "SELECT 'no statistics'", "ANALYZE %1$I",
      "UPDATE pg_class SET relpages = 1, reltuples = 1 WHERE oid = %1$L::regclass",
      "UPDATE pg_class SET relpages = 1, reltuples = 200 WHERE oid = %1$L::regclass"};
  /* A replica checks no foreign key, so a parent can move while it has children. */
  g_autoptr(GString) sql = g_string_new("SET LOCAL session_replication_role = replica; ");
  append_for_tables(sql, "TRUNCATE %1$I RESTART IDENTITY CASCADE");
  append_setup(sql, program, true);
  g_string_append_printf(conditions, "SELECT setseed(0.%u); ", g_rand_int(random));
  g_string_append(sql, conditions->str);
  append_for_tables(sql, "WITH gone AS (DELETE FROM %1$I RETURNING *) "
                         "INSERT INTO %1$I SELECT * FROM gone ORDER BY random()");
  const char *statistics = STATISTICS[g_rand_int_range(random, 0, G_N_ELEMENTS(STATISTICS))];
  g_string_append(sql, "COMMIT; ");
  append_for_tables(sql, statistics);
  g_string_append_printf(conditions, "%s; ", statistics);
  tell(control, sql->str);
}

static char *settings_new(json_t *program, GRand *random, GString *conditions) {
  static const char *const METHODS[] = {"seqscan",  "indexscan", "bitmapscan",
                                        "hashjoin", "mergejoin", "nestloop",
                                        "material", "hashagg",   "sort"};
  GString *sql = g_string_new(NULL);
  g_string_printf(sql, "SET default_transaction_isolation = '%s'; SET riffle.nap = %s",
                  json_text(program, "isolation"), g_rand_boolean(random) ? "0.002" : "0");
  for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
    const bool off = g_rand_int_range(random, 0, 3) == 0;
    g_string_append_printf(sql, "; SET enable_%s = %s", METHODS[i], off ? "off" : "on");
    if (off) g_string_append_printf(conditions, "no %s; ", METHODS[i]);
  }
  return g_string_free(sql, FALSE);
}

/* Runs ---------------------------------------------------------------------------------------- */

static json_t *run_actors(PGconn *const *links, json_t *program, const char *settings,
                          GRand *random) {
  json_t *scripts = json_object_get(program, "actors");
  const size_t count = json_object_size(scripts);
  FreeActor actors[MAX_ACTORS];
  GThread *threads[MAX_ACTORS];
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, count);
  for (size_t i = 0; i < count; i++) {
    g_assert(i < G_N_ELEMENTS(ACTOR_NAMES));
    char *sql =
        g_strdup_printf("%s; SET deadlock_timeout = %d", settings, g_rand_int_range(random, 2, 20));
    actors[i] = (FreeActor){sql,
                            links[i],
                            json_object_get(scripts, ACTOR_NAMES[i]),
                            json_is_true(json_object_get(program, "continue_on_error")),
                            g_rand_new_with_seed(g_rand_int(random)),
                            &start};
    threads[i] = g_thread_new(NULL, act, &actors[i]);
  }
  json_t *outcome = json_object();
  for (size_t i = 0; i < count; i++) {
    json_object_set_new(outcome, ACTOR_NAMES[i], g_thread_join(threads[i]));
    g_rand_free(actors[i].random);
    g_free(actors[i].settings);
  }
  pthread_barrier_destroy(&start);
  return outcome;
}

static json_t *observe(PGconn *control, json_t *queries) {
  json_t *tables = json_array();
  bool failed = false;
  for (size_t i = 0; i < json_array_size(queries); i++)
    json_array_append_new(tables,
                          perform(control, json_string_value(json_array_get(queries, i)), &failed));
  return tables;
}

json_t *free_run_new_outcomes(const char *url, json_t *program, int runs, uint32_t seed) {
  const size_t count = json_object_size(json_object_get(program, "actors"));
  g_assert(count <= MAX_ACTORS);
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  PGconn *control = connect_new(url);
  PGconn *links[MAX_ACTORS];
  for (size_t i = 0; i < count; i++) links[i] = connect_new(url);
  create_tables(control, program);
  json_t *outcomes = json_object();
  for (int run = 0; run < runs; run++) {
    g_autoptr(GString) conditions = g_string_new(NULL);
    store_rows(control, program, random, conditions);
    g_autofree char *settings = settings_new(program, random, conditions);
    json_auto_t *outcome = run_actors(links, program, settings, random);
    json_object_set_new(outcome, "observe", observe(control, json_object_get(program, "observe")));
    g_autofree char *text = outcome_to_new_text(outcome);
    json_object_set_new(outcomes, text, json_string(conditions->str));
  }
  for (size_t i = 0; i < count; i++) PQfinish(links[i]);
  tell(control, text_of("DROP SCHEMA free_%d CASCADE", getpid()));
  PQfinish(control);
  return outcomes;
}
