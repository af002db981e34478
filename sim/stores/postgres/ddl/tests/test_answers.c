/*
 * Holds the model to the answers that PostgreSQL gave to the statements in cases/.
 *
 *   -- # A title                 starts again with an empty database
 *   \i NAME;                     runs the whole of schemas/NAME
 *   STATEMENT;                   succeeds
 *   STATEMENT; --> 42P07         fails with this SQLSTATE
 *   SELECT ...; --> (1,a) (2,)   gives these rows, and so may a write with RETURNING
 *   STATEMENT; --> refused: X    is refused by riffle, in words that hold X
 *
 * With RECORD_ON set to a server's URL, it writes that server's answers into the files instead. It
 * works there in a database of its own, and leaves refused.sql alone.
 */
#include "sim/base/pool.h"
#include "sim/stores/postgres/postgres.h"
#include "sim/tests/support_command.h"

#include <libpq-fe.h>

#define FOLDER "sim/stores/postgres/ddl/tests"
#define SCRATCH_DATABASE "riffle_schema_answers"

static const char REFUSED[] = "refused: ";
/* 2026-01-01, which like the day of any recording is after every date in the cases. */
static const riffle_time NOW = 1767225600 * (riffle_time)G_USEC_PER_SEC;

typedef struct Subject {
  PGconn *admin, *server; /* when recording */
  riffle_pool *pool;
  Store *store;
  const void *shared, *session;
  riffle_answer answer;
} Subject;

static void close_database(Subject *subject) {
  if (subject->store) subject->store->methods->free(subject->store);
  g_clear_pointer(&subject->pool, riffle_pool_free);
  g_clear_pointer(&subject->server, PQfinish);
  if (subject->admin) PQclear(PQexec(subject->admin, "DROP DATABASE IF EXISTS " SCRATCH_DATABASE));
}

static void open_database(Subject *subject) {
  close_database(subject);
  if (subject->admin) {
    PQclear(PQexec(subject->admin, "CREATE DATABASE " SCRATCH_DATABASE));
    subject->server = PQconnectdbParams(
        (const char *[]){"dbname", "dbname", "options", NULL},
        (const char *[]){g_getenv("RECORD_ON"), SCRATCH_DATABASE, "-cclient_min_messages=error"},
        1);
    assert_int_equal(PQstatus(subject->server), CONNECTION_OK);
    return;
  }
  subject->pool = riffle_pool_new();
  subject->store = postgres_new(subject->pool, &(PostgresOptions){0});
  subject->session = NULL;
  subject->store->methods->start(subject->store, &subject->shared, NULL);
}

static const char *ask_server(const Subject *subject, const char *sql, bool has_rows) {
  PGresult *result = PQexec(subject->server, sql);
  const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char *answer = text_of("%s", code ? code : has_rows ? PQgetvalue(result, 0, 0) : "");
  PQclear(result);
  return answer;
}

static void take_successor(StoreStep *step, const StoreSuccessor *successor) {
  Subject *subject = step->context;
  subject->shared = successor->state.shared;
  subject->session = successor->state.sessions[0];
  subject->answer = successor->answer;
}

/* `detail` gets the message of an error. */
static const char *ask_model(Subject *subject, const char *sql, bool has_rows,
                             const char **detail) {
  g_auto(Problem) problem = {0};
  riffle_request request = {.op = RIFFLE_OP_QUERY, .target = riffle_string(subject->pool, sql)};
  StoreStep step = {{subject->shared, &subject->session, 1},
                    .request = &request,
                    .now = NOW,
                    .role = STORE_SETUP,
                    .problem = &problem,
                    .yield = take_successor,
                    .context = subject};
  g_assert(subject->store);
  subject->store->methods->step(subject->store, &step);
  if (problem.message) {
    *detail = text_of("%s", problem.message);
    const char *code = g_strrstr(problem.message, "(SQLSTATE ");
    return code ? text_of("%.5s", code + strlen("(SQLSTATE ")) : REFUSED;
  }
  *detail = riffle_as_string(subject->answer.message, "");
  if (subject->answer.code) return subject->answer.code->text;
  return has_rows ? riffle_item(subject->answer.value, 0)->fields[0].value->text : "";
}

static const char *load(Subject *subject, const char *path, const char **detail) {
  if (!subject->server) return ask_model(subject, content_of(path), false, detail);
  assert_status(RUN("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", g_getenv("RECORD_ON"), "-c",
                    text_of("\\connect %s", SCRATCH_DATABASE), "-f", path),
                0);
  return "";
}

static const char *ask(Subject *subject, const char *sql, const char **detail) {
  if (g_str_has_prefix(sql, "\\i "))
    return load(subject, text_of(FOLDER "/schemas/%s", sql + 3), detail);
  bool has_rows =
      g_regex_match_simple("^(\\(?SELECT (?!.* INTO )|(INSERT|UPDATE|DELETE) [^;]* RETURNING )",
                           sql, G_REGEX_CASELESS, 0);
  if (has_rows)
    sql = text_of("WITH answered AS (%s) SELECT coalesce(string_agg(answered::text, ' '), 'no "
                  "rows') FROM answered",
                  sql);
  return subject->server ? ask_server(subject, sql, has_rows)
                         : ask_model(subject, sql, has_rows, detail);
}

static void test_file(void **state) {
  const char *path = *state;
  bool records = g_getenv("RECORD_ON") && !g_str_has_suffix(path, "refused.sql");
  Subject subject = {records ? PQconnectdb(g_getenv("RECORD_ON")) : NULL};
  g_auto(GStrv) lines = g_strsplit(content_of(path), "\n", 0);
  g_autoptr(GString) sql = g_string_new(NULL);
  int asked = 0, wrong = 0;
  for (char **line = lines; *line; line++) {
    if (g_str_has_prefix(*line, "-- # ")) open_database(&subject);
    if (!**line || g_str_has_prefix(*line, "--")) continue;
    g_auto(GStrv) parts = g_strsplit(*line, " --> ", 2);
    g_string_append(sql, parts[0]);
    bool is_quoted = false;
    for (const char *at = sql->str; (at = strstr(at, "$$")); at += 2) is_quoted = !is_quoted;
    if (is_quoted) g_string_append_c(sql, '\n');
    if (!g_str_has_suffix(sql->str, ";")) continue;
    g_string_truncate(sql, sql->len - 1);
    const char *expected = parts[1] ? parts[1] : "";
    bool refused = g_str_has_prefix(expected, REFUSED);
    const char *detail = "";
    const char *answer = refused && subject.server ? expected : ask(&subject, sql->str, &detail);
    if (subject.server) {
      g_free(*line);
      *line = g_strconcat(parts[0], *answer ? " --> " : "", answer, NULL);
    } else if (refused ? answer != REFUSED || !strstr(detail, expected + strlen(REFUSED)) ||
                             !strstr(detail, "--on")
                       : !g_str_equal(answer, expected)) {
      print_error("%s:%td: %s\n  expected: %s\n  got: %s %s\n", path, line - lines + 1, sql->str,
                  expected, answer, detail);
      wrong++;
    }
    g_string_truncate(sql, 0);
    asked++;
  }
  g_autofree char *recorded = g_strjoinv("\n", lines);
  if (subject.server) assert_true(g_file_set_contents(path, recorded, -1, NULL));
  close_database(&subject);
  PQfinish(subject.admin);
  assert_int_not_equal(asked, 0);
  assert_int_equal(wrong, 0);
}

#define CASES(name)                                                                                \
  { name, test_file, NULL, NULL, FOLDER "/cases/" name ".sql" }

int main(void) {
  const struct CMUnitTest tests[] = {CASES("tables"),    CASES("constraints"), CASES("alter"),
                                     CASES("objects"),   CASES("drop"),        CASES("refused"),
                                     CASES("dump"),      CASES("drizzle"),     CASES("prisma"),
                                     CASES("django"),    CASES("rails"),       CASES("sqlalchemy"),
                                     CASES("queues"),    CASES("types"),       CASES("partitions"),
                                     CASES("exclusion"), CASES("catalogs"),    CASES("functions"),
                                     CASES("plpgsql"),   CASES("triggers"),    CASES("roles")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
