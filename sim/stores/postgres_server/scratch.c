#include "sim/stores/postgres_server/scratch.h"

#include "sim/base/timestamp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  JANITOR_SECONDS = 30,
  GLANCE_MICROSECONDS = 1000,
  WIPES_PER_VACUUM = 100,
  OLDEST_VERSION = 130000
};

/* The model's settings, and no timer that the server's owner may have set. */
#define SETTINGS                                                                                   \
  "-c TimeZone=UTC -c DateStyle=ISO,MDY -c IntervalStyle=postgres -c bytea_output=hex "            \
  "-c extra_float_digits=1 -c standard_conforming_strings=on -c synchronous_commit=off "           \
  "-c jit=off -c lock_timeout=0 -c statement_timeout=0 -c idle_in_transaction_session_timeout=0 "  \
  "-c default_transaction_isolation=read\\ committed"

static PGconn *connect_named(const Scratch *scratch, bool inside, ConnectSettings more,
                             Problem *problem) {
  g_autofree char *fixed = g_strdup_printf(
      SETTINGS " -c search_path=%s -c riffle.began=%s -c riffle.series= %s",
      scratch->is_database ? "public" : scratch->name,
      timestamp_format(TIMESTAMP_SCENARIO_START).text, more.fixed ? more.fixed : "");
  const char *database = inside && scratch->is_database ? scratch->name : NULL;
  return connect_new(scratch->url, database, scratch->name, (ConnectSettings){more.defaults, fixed},
                     problem);
}

PGconn *scratch_connect_new(const Scratch *scratch, ConnectSettings settings, Problem *problem) {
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
  g_autoptr(PGconn) link = connect_named(scratch, false, (ConnectSettings){0}, &problem);
  if (!link) return false;
  g_autofree char *condition = g_strdup_printf("application_name = '%s'", scratch->name);
  dismiss(link, condition);
  const bool dropped =
      scratch->is_database
          ? link_execute(link, &problem, "DROP DATABASE IF EXISTS %s (FORCE)", scratch->name)
          : link_execute(link, &problem, "DROP SCHEMA IF EXISTS %s, %s CASCADE", scratch->name,
                         scratch->stand_ins);
  return dropped && server_roles_drop(scratch->roles, link, &problem);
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

#define USERS_SCHEMAS "FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'"

PGresult *scratch_ask_new(const Scratch *scratch, const char *sql, Problem *problem) {
  g_autofree char *one = g_strdup_printf("SELECT '%s'::regnamespace::oid", scratch->name);
  g_autoptr(GString) text = g_string_new(sql);
  g_string_replace(
      text, "#", scratch->is_database ? "SELECT oid " USERS_SCHEMAS " AND nspname <> '@'" : one, 0);
  g_string_replace(text, "@", scratch->stand_ins, 0);
  return link_query_new(scratch->control, problem, "%s", text->str);
}

bool scratch_tell(const Scratch *scratch, const char *sql, Problem *problem) {
  g_autoptr(PGresult) result = scratch_ask_new(scratch, sql, problem);
  return result != NULL;
}

static bool survey(Scratch *scratch, PGconn *link, Problem *problem) {
  g_autoptr(PGresult) rights =
      link_query_new(link, problem,
                     "SELECT rolsuper OR rolcreatedb, has_database_privilege(current_database(),"
                     " 'CREATE'), rolsuper FROM pg_roles WHERE rolname = current_user");
  if (!rights) return false;
  scratch->is_database = *PQgetvalue(rights, 0, 0) == 't';
  if (!scratch->is_database && *PQgetvalue(rights, 0, 1) != 't')
    return problem_set(problem, "--on needs a role that may create a database, or a schema in the "
                                "database of the URL");
  scratch->is_superuser = *PQgetvalue(rights, 0, 2) == 't';
  scratch->version = PQserverVersion(link);
  if (scratch->version < OLDEST_VERSION)
    return problem_set(problem, "--on needs PostgreSQL 13 or later, and this server is version %s",
                       PQparameterStatus(link, "server_version"));
  scratch->roles = server_roles_new(scratch->url, scratch->name, problem);
  scratch->schemas = link_names_new(link, "SELECT nspname " USERS_SCHEMAS, problem);
  return !problem->message;
}

static bool create(Scratch *scratch, PGconn *link, Problem *problem) {
  if (!link_execute(link, problem,
                    scratch->is_database ? "CREATE DATABASE %s TEMPLATE template0"
                                         : "CREATE SCHEMA %s",
                    scratch->name))
    return false;
  scratch->control = scratch_connect_new(
      scratch,
      (ConnectSettings){.fixed =
                            scratch->is_superuser ? "-c session_replication_role=replica" : ""},
      problem);
  if (!scratch->control) return false;
  /* A connection pooler may lead any name to one database, which a wipe would then empty. */
  g_auto(GStrv) reached = link_names_new(scratch->control, "SELECT current_database()", problem);
  if (scratch->is_database && g_strcmp0(*reached, scratch->name) != 0)
    return problem_set(problem, "--on needs a direct connection to the server, without a pooler");
  return scratch_tell(scratch, "CREATE SCHEMA @; GRANT USAGE ON SCHEMA @ TO PUBLIC", problem);
}

Scratch *scratch_new(const char *url, Problem *problem) {
  if (!connect_check_url(url, problem)) return NULL;
  g_autoptr(Scratch) scratch = g_new0(Scratch, 1);
  g_autofree char *uuid = g_uuid_string_random();
  scratch->url = g_strdup(url);
  scratch->name = g_strdelimit(g_strdup_printf("riffle_%.18s", uuid), "-", '_');
  scratch->stand_ins = g_strconcat(scratch->name, "_clock", NULL);
  g_autoptr(PGconn) link = connect_named(scratch, false, (ConnectSettings){0}, problem);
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
  server_roles_free(scratch->roles);
  g_strfreev(scratch->schemas);
  g_free(scratch);
}

/* Before PostgreSQL 15, the owner of a database may not drop its schema public, only empty it. */
static const char WIPE[] =
    "DO $$ DECLARE made regnamespace; thing text; BEGIN"
    " FOR made IN # AND pg_has_role(nspowner, 'USAGE') LOOP EXECUTE format('DROP SCHEMA %s "
    "CASCADE', made); END LOOP;"
    " LOOP SELECT replace(o.type, ' object', '') || ' ' || o.identity INTO thing"
    "  FROM pg_depend, pg_identify_object(classid, objid, 0) o WHERE deptype = 'n'"
    "  AND refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace('public')"
    "  ORDER BY o.type <> 'extension', o.type <> 'table', objid LIMIT 1;"
    "  EXIT WHEN NOT FOUND; EXECUTE format('DROP %s CASCADE', thing); END LOOP;"
    " IF to_regnamespace('public') IS NULL THEN CREATE SCHEMA public; GRANT USAGE ON SCHEMA public "
    "TO PUBLIC; END IF; END $$";

static bool wipe_database(Scratch *scratch, Problem *problem) {
  /* Each wipe leaves dead rows in the catalogs, faster than autovacuum comes for them. */
  if (++scratch->wipes % WIPES_PER_VACUUM == 0 &&
      !link_execute(scratch->control, problem, "VACUUM"))
    return false;
  return scratch_tell(scratch, WIPE, problem);
}

bool scratch_wipe(Scratch *scratch, Problem *problem) {
  bool wiped =
      scratch->is_database
          ? wipe_database(scratch, problem)
          : link_execute(
                scratch->control, problem,
                "DROP SCHEMA %s CASCADE; CREATE SCHEMA %s; GRANT USAGE ON SCHEMA %s TO PUBLIC",
                scratch->name, scratch->name, scratch->name);
  return wiped && server_roles_drop(scratch->roles, scratch->control, problem);
}
