#include "sim/stores/postgres_server/gates.h"

/* Added to a process id, it makes a first key that no application is likely to use. */
#define KEY_BASE "1380000000"

static const char FUNCTIONS[] =
    "CREATE FUNCTION @.gate() RETURNS boolean LANGUAGE plpgsql AS $$"
    " DECLARE key int := " KEY_BASE " + pg_backend_pid(); turn int := max(objid::int) FROM pg_locks"
    "   WHERE locktype = 'advisory' AND classid = key::oid AND objsubid = 2;"
    " BEGIN PERFORM pg_advisory_lock_shared(key, turn), pg_advisory_unlock_shared(key, turn);"
    " RETURN true; END $$;"
    "CREATE FUNCTION @.delete_gate() RETURNS trigger LANGUAGE plpgsql AS"
    " $$ BEGIN PERFORM @.gate(); RETURN OLD; END $$";

static const char FIT[] =
    "SELECT pg_advisory_unlock_all();"
    "DO $$ DECLARE made regclass; BEGIN FOR made IN SELECT oid FROM pg_class"
    " WHERE relkind = 'r' AND relpersistence <> 't' AND relnamespace IN (#) LOOP EXECUTE format("
    " 'ALTER TABLE %s ADD CONSTRAINT riffle_gate CHECK (@.gate()) NO INHERIT NOT VALID;"
    " CREATE TRIGGER riffle_gate BEFORE DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION"
    " @.delete_gate()', made); END LOOP; END $$";

bool gates_create(const Scratch *scratch, Problem *problem) {
  return scratch_tell(scratch, FUNCTIONS, problem);
}

bool gates_fit(const Scratch *scratch, Problem *problem) {
  return scratch_tell(scratch, FIT, problem);
}

char *gates_new_select(const Scratch *scratch, const char *select) {
  return g_strdup_printf("WITH riffle_rows AS MATERIALIZED (%s\n) SELECT * FROM riffle_rows"
                         " WHERE %s.gate()",
                         select, scratch->stand_ins);
}

bool gates_shut(const Scratch *scratch, const PGconn *link, int *turns, Problem *problem) {
  ++*turns;
  return link_execute(scratch->control, problem,
                      "SELECT pg_advisory_lock(key, %d), pg_advisory_unlock(key, %d)"
                      " FROM (SELECT " KEY_BASE " + %d) keys (key)",
                      *turns, *turns - 1, PQbackendPID(link));
}
