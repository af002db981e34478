#include "sim/stores/postgres_server/gates.h"

/* Added to a process id, it makes a first key that no application is likely to use. */
#define KEY_BASE "1380000000"

static const char FUNCTIONS[] =
    "CREATE FUNCTION @.gate() RETURNS boolean LANGUAGE plpgsql AS $$"
    " DECLARE key int := " KEY_BASE " + pg_backend_pid(); turn int; BEGIN"
    " IF pg_try_advisory_lock_shared(key, 0) THEN RETURN pg_advisory_unlock_shared(key, 0); END IF;"
    " turn := max(objid::int) FROM pg_lock_status()"
    "   WHERE locktype = 'advisory' AND classid = key::oid AND objsubid = 2;"
    " PERFORM pg_advisory_lock_shared(key, turn), pg_advisory_unlock_shared(key, turn);"
    " RETURN true; END $$;"
    "CREATE FUNCTION @.trigger_gate() RETURNS trigger LANGUAGE plpgsql AS"
    " $$ BEGIN PERFORM @.gate(); RETURN OLD; END $$";

/*
 * Triggers fire in order of name, and those of foreign keys begin with RI. A trigger of type 19
 * fires before each row of an update, which is locked for it.
 */
static const char FIT[] =
    "DO $$ DECLARE made pg_class; gate text := ' EXECUTE FUNCTION @.trigger_gate()'; BEGIN"
    " FOR made IN SELECT * FROM pg_class WHERE relkind IN ('r', 'p') AND relpersistence <> 't'"
    "  AND relnamespace IN (#) AND pg_has_role(relowner, 'USAGE') LOOP"
    "  EXECUTE format('CREATE TRIGGER riffle_gate_first BEFORE DELETE %s ON %s',"
    "   (SELECT 'OR UPDATE' FROM pg_trigger WHERE tgrelid = made.oid AND tgtype & 19 = 19 LIMIT 1),"
    "   made.oid::regclass) || gate;"
    "  CONTINUE WHEN made.relkind = 'p';"
    "  EXECUTE format('ALTER TABLE %s ADD CONSTRAINT riffle_gate CHECK (@.gate()) NO INHERIT NOT "
    "VALID;"
    "   CREATE TRIGGER riffle_gate BEFORE DELETE ON %1$s FOR EACH ROW', made.oid::regclass) || "
    "gate;"
    "  CONTINUE WHEN NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = made.oid AND tgisinternal);"
    "  EXECUTE format('CREATE TRIGGER \"A_riffle_gate\" AFTER INSERT OR UPDATE OR DELETE ON %s FOR "
    "EACH ROW',"
    "   made.oid::regclass) || gate;"
    " END LOOP; END $$";

bool gates_create(const Scratch *scratch, Problem *problem) {
  return scratch_tell(scratch, FUNCTIONS, problem);
}

bool gates_fit(const Scratch *scratch, Problem *problem) {
  return scratch_tell(scratch, FIT, problem);
}

char *gates_new_select(const Scratch *scratch, const char *select) {
  return g_strdup_printf("WITH riffle_rows AS MATERIALIZED (%s\n) SELECT * FROM riffle_rows"
                         " WHERE (SELECT %s.gate()) AND %s.gate()",
                         select, scratch->stand_ins, scratch->stand_ins);
}

static bool turn_key(const Scratch *scratch, const PGconn *link, const char *verb, int key,
                     Problem *problem) {
  return link_execute(scratch->control, problem, "SELECT pg_advisory_%s(" KEY_BASE " + %d, %d)",
                      verb, PQbackendPID(link), key);
}

bool gates_shut(const Scratch *scratch, const PGconn *link, Gates *gates, bool shut,
                Problem *problem) {
  if (gates->shut == shut) return true;
  gates->shut = shut;
  return (gates->turns || turn_key(scratch, link, "lock", ++gates->turns, problem)) &&
         turn_key(scratch, link, shut ? "lock" : "unlock", 0, problem);
}

bool gates_turn(const Scratch *scratch, const PGconn *link, Gates *gates, Problem *problem) {
  gates->turns++;
  return turn_key(scratch, link, "lock", gates->turns, problem) &&
         turn_key(scratch, link, "unlock", gates->turns - 1, problem);
}

bool gates_reset(const Scratch *scratch, Problem *problem) {
  return link_execute(scratch->control, problem, "SELECT pg_advisory_unlock_all()");
}
