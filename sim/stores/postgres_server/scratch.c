#include "sim/stores/postgres_server/scratch.h"

#include "sim/base/timestamp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JANITOR_SECONDS = 30, GLANCE_MICROSECONDS = 1000, WIPES_PER_VACUUM = 100 };

/* The model's settings, and no timer that the server's owner may have set. */
#define SETTINGS                                                                                   \
  "-c TimeZone=UTC -c DateStyle=ISO,MDY -c IntervalStyle=postgres -c bytea_output=hex "            \
  "-c extra_float_digits=1 -c standard_conforming_strings=on -c synchronous_commit=off "           \
  "-c jit=off -c lock_timeout=0 -c statement_timeout=0 -c idle_in_transaction_session_timeout=0 "  \
  "-c default_transaction_isolation=read\\ committed"

/* The uuids are those that the model gives. */
static const char STAND_INS[] =
    "CREATE SCHEMA @; CREATE SEQUENCE @.clock MINVALUE -9223372036854775808;"
    "CREATE SEQUENCE @.uuids;"
    "GRANT USAGE ON SCHEMA @ TO PUBLIC; GRANT ALL ON @.clock, @.uuids TO PUBLIC;"
    "CREATE FUNCTION @.now() RETURNS timestamptz STABLE"
    "  RETURN current_setting('riffle.began')::timestamptz;"
    "CREATE FUNCTION @.clock_timestamp() RETURNS timestamptz"
    "  RETURN timestamptz 'epoch' + (pg_sequence_last_value('@.clock') || ' us')::interval;"
    "CREATE FUNCTION @.gen_random_uuid() RETURNS uuid RETURN overlay(overlay("
    "  md5(nextval('@.uuids')::text) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid;"
    "CREATE FUNCTION @.uuid_generate_v4() RETURNS uuid RETURN @.gen_random_uuid();"
    "CREATE FUNCTION @.transaction_timestamp() RETURNS timestamptz STABLE RETURN @.now();"
    "CREATE FUNCTION @.statement_timestamp() RETURNS timestamptz STABLE RETURN @.clock_timestamp();"
    "CREATE FUNCTION @.current_timestamp(digits int = 6) RETURNS timestamptz STABLE"
    "  RETURN pg_catalog.timestamptz(@.now(), digits);"
    "CREATE FUNCTION @.localtimestamp(digits int = 6) RETURNS timestamp STABLE"
    "  RETURN @.current_timestamp(digits);"
    "CREATE FUNCTION @.current_time(digits int = 6) RETURNS timetz STABLE"
    "  RETURN @.current_timestamp(digits);"
    "CREATE FUNCTION @.localtime(digits int = 6) RETURNS time STABLE"
    "  RETURN @.current_timestamp(digits);"
    "CREATE FUNCTION @.current_date() RETURNS date STABLE RETURN @.now()";

static PGconn *connect_named(const Scratch *scratch, bool inside, const char *more,
                             Problem *problem) {
  g_autofree char *settings =
      g_strdup_printf(SETTINGS " -c search_path=%s -c riffle.began=%s %s",
                      scratch->is_database ? "public" : scratch->name,
                      timestamp_format(TIMESTAMP_SCENARIO_START).text, more);
  const char *database = inside && scratch->is_database ? scratch->name : NULL;
  return connect_new(scratch->url, database, scratch->name, settings, problem);
}

PGconn *scratch_connect_new(const Scratch *scratch, const char *settings, Problem *problem) {
  return connect_named(scratch, true, settings, problem);
}

/* Ends the other connections that meet the condition, and waits until they have gone. */
static void dismiss(PGconn *link, const char *condition) {
  g_auto(Problem) ignored = {0};
  for (;; g_usleep(GLANCE_MICROSECONDS)) {
    g_autoptr(PGresult) left =
        link_query_new(link, &ignored,
                       "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                       " WHERE pid <> pg_backend_pid() AND %s",
                       condition);
    if (PQntuples(left) == 0) return;
  }
}

void scratch_hang_up(const Scratch *scratch, PGconn *link) {
  g_autofree char *condition = g_strdup_printf("pid = %d", PQbackendPID(link));
  dismiss(scratch->control, condition);
  PQfinish(link);
}

/* A statement of a process that has died may still be running, even CREATE DATABASE. */
static bool remove_from_server(const Scratch *scratch) {
  g_auto(Problem) problem = {0};
  g_autoptr(PGconn) link = connect_named(scratch, false, "", &problem);
  if (!link) return false;
  g_autofree char *condition = g_strdup_printf("application_name = '%s'", scratch->name);
  dismiss(link, condition);
  return scratch->is_database
             ? link_execute(link, &problem, "DROP DATABASE IF EXISTS %s (FORCE)", scratch->name)
             : link_execute(link, &problem, "DROP SCHEMA IF EXISTS %s, %s CASCADE", scratch->name,
                            scratch->stand_ins);
}

/* The janitor inherits the pipe that riffle's parent reads, which therefore waits for it too. */
static bool hire_janitor(Scratch *scratch, Problem *problem) {
  int ends[2];
  scratch->janitor = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (scratch->janitor < 0) return problem_set(problem, "cannot fork: %s", g_strerror(errno));
  if (scratch->janitor == 0) {
    setsid();
    close(ends[1]);
    char byte = 0;
    bool orphaned = read(ends[0], &byte, 1) == 0;
    alarm(JANITOR_SECONDS);
    _exit(orphaned && !remove_from_server(scratch));
  }
  close(ends[0]);
  scratch->lifeline = ends[1];
  return true;
}

static GStrv names_new(PGconn *link, const char *query, Problem *problem) {
  g_autoptr(PGresult) rows = link_query_new(link, problem, "%s", query);
  GStrv names = g_new0(char *, (size_t)PQntuples(rows) + 1);
  for (int i = 0; i < PQntuples(rows); i++) names[i] = g_strdup(PQgetvalue(rows, i, 0));
  return names;
}

#define USERS_SCHEMAS "FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'"

bool scratch_tell(const Scratch *scratch, const char *sql, Problem *problem) {
  g_autofree char *one = g_strdup_printf("SELECT '%s'::regnamespace::oid", scratch->name);
  g_autoptr(GString) text = g_string_new(sql);
  g_string_replace(
      text, "#", scratch->is_database ? "SELECT oid " USERS_SCHEMAS " AND nspname <> '@'" : one, 0);
  g_string_replace(text, "@", scratch->stand_ins, 0);
  return link_execute(scratch->control, problem, "%s", text->str);
}

static bool survey(Scratch *scratch, PGconn *link, Problem *problem) {
  g_autoptr(PGresult) rights =
      link_query_new(link, problem,
                     "SELECT rolsuper OR rolcreatedb, has_database_privilege(current_database(),"
                     " 'CREATE') FROM pg_roles WHERE rolname = current_user");
  if (!rights) return false;
  scratch->is_database = *PQgetvalue(rights, 0, 0) == 't';
  if (!scratch->is_database && *PQgetvalue(rights, 0, 1) != 't')
    return problem_set(problem, "--on needs a role that may create a database, or a schema in the "
                                "database of the URL");
  scratch->roles = names_new(link, "SELECT rolname FROM pg_roles", problem);
  scratch->schemas = names_new(link, "SELECT nspname " USERS_SCHEMAS, problem);
  return !problem->message;
}

static bool create(Scratch *scratch, PGconn *link, Problem *problem) {
  if (!link_execute(link, problem,
                    scratch->is_database ? "CREATE DATABASE %s TEMPLATE template0"
                                         : "CREATE SCHEMA %s",
                    scratch->name))
    return false;
  scratch->control = scratch_connect_new(scratch, "", problem);
  if (!scratch->control) return false;
  /* A connection pooler may lead any name to one database, which a wipe would then empty. */
  g_auto(GStrv) reached = names_new(scratch->control, "SELECT current_database()", problem);
  if (scratch->is_database && g_strcmp0(*reached, scratch->name) != 0)
    return problem_set(problem, "--on needs a direct connection to the server, without a pooler");
  return scratch_tell(scratch, STAND_INS, problem);
}

Scratch *scratch_new(const char *url, Problem *problem) {
  if (!connect_check_url(url, problem)) return NULL;
  g_autoptr(Scratch) scratch = g_new0(Scratch, 1);
  g_autofree char *uuid = g_uuid_string_random();
  scratch->url = g_strdup(url);
  scratch->name = g_strdelimit(g_strdup_printf("riffle_%.18s", uuid), "-", '_');
  scratch->stand_ins = g_strconcat(scratch->name, "_clock", NULL);
  g_autoptr(PGconn) link = connect_named(scratch, false, "", problem);
  bool made = link && survey(scratch, link, problem) && hire_janitor(scratch, problem) &&
              create(scratch, link, problem);
  g_clear_pointer(&link, PQfinish);
  return made ? g_steal_pointer(&scratch) : NULL;
}

void scratch_free(Scratch *scratch) {
  PQfinish(scratch->control);
  if (scratch->janitor > 0) {
    /* Without the byte, the janitor tries once more. */
    G_GNUC_UNUSED ssize_t sent = write(scratch->lifeline, "", remove_from_server(scratch));
    close(scratch->lifeline);
    waitpid(scratch->janitor, NULL, 0);
  }
  g_free(scratch->url);
  g_free(scratch->name);
  g_free(scratch->stand_ins);
  g_strfreev(scratch->roles);
  g_strfreev(scratch->schemas);
  g_free(scratch);
}

static bool wipe_database(Scratch *scratch, Problem *problem) {
  /* Each wipe leaves dead rows in the catalogs, faster than autovacuum comes for them. */
  if (++scratch->wipes % WIPES_PER_VACUUM == 0 &&
      !link_execute(scratch->control, problem, "VACUUM"))
    return false;
  return scratch_tell(scratch,
                      "DO $$ DECLARE made regnamespace; BEGIN FOR made IN # LOOP"
                      " EXECUTE format('DROP SCHEMA %s CASCADE', made); END LOOP; END $$;"
                      " CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC",
                      problem);
}

bool scratch_wipe(Scratch *scratch, Problem *problem) {
  bool wiped = scratch->is_database ? wipe_database(scratch, problem)
                                    : link_execute(scratch->control, problem,
                                                   "DROP SCHEMA %s CASCADE; CREATE SCHEMA %s",
                                                   scratch->name, scratch->name);
  return wiped && scratch_tell(scratch, "SELECT setval('@.uuids', 1, false)", problem);
}

bool scratch_set_clock(Scratch *scratch, riffle_time now, Problem *problem) {
  if (now == scratch->clock) return true;
  scratch->clock = now;
  return link_execute(scratch->control, problem, "SELECT setval('%s.clock', %" PRId64 ")",
                      scratch->stand_ins, now);
}
