#include "sim/stores/postgres_server/stand_ins.h"

#include "sim/base/ticks.h"

#include <inttypes.h>

#define STAND_IN(head, body) "CREATE FUNCTION @." head " LANGUAGE sql AS $$ SELECT " body " $$;"

static const char STAND_INS[] =
    "CREATE SEQUENCE @.clock MINVALUE -9223372036854775808; CREATE SEQUENCE @.uuids;"
    "CREATE SEQUENCE @.reversed MINVALUE 0; GRANT ALL ON @.clock, @.uuids, @.reversed TO PUBLIC;"
    // clang-format off
    STAND_IN("now() RETURNS timestamptz STABLE", "current_setting('riffle.began')::timestamptz")
    STAND_IN("clock_timestamp() RETURNS timestamptz",
             "timestamptz 'epoch' + us / 1000000 * interval '1 s' + us % 1000000 * interval '1 us'"
             " FROM pg_sequence_last_value('@.clock') us")
    STAND_IN("draw() RETURNS text", "md5(decode(series, 'hex') || nextval('@.uuids' ||"
             " CASE series WHEN '' THEN '' ELSE left(md5(series), 16) END)::text::bytea)"
             " FROM current_setting('riffle.series') series")
    STAND_IN("gen_random_uuid() RETURNS uuid", "overlay(overlay(translate(@.draw(),"
             " '0123456789abcdef', CASE pg_sequence_last_value('@.reversed')"
             " WHEN 1 THEN 'fedcba9876543210' ELSE '0123456789abcdef' END)"
             " PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid")
    STAND_IN("uuid_generate_v4() RETURNS uuid", "@.gen_random_uuid()")
    STAND_IN("uuidv4() RETURNS uuid", "@.gen_random_uuid()")
    STAND_IN("uuidv7() RETURNS uuid",
             "(lpad(to_hex(pg_sequence_last_value('@.clock') / 1000), 12, '0') || '70008'"
             " || lpad(to_hex(nextval('@.uuids')), 15, '0'))::uuid")
    STAND_IN("transaction_timestamp() RETURNS timestamptz STABLE", "@.now()")
    STAND_IN("statement_timestamp() RETURNS timestamptz STABLE", "@.clock_timestamp()")
    STAND_IN("current_timestamp(digits int = 6) RETURNS timestamptz STABLE",
             "pg_catalog.timestamptz(@.now(), digits)")
    STAND_IN("localtimestamp(digits int = 6) RETURNS timestamp STABLE",
             "@.current_timestamp(digits)::timestamp")
    STAND_IN("current_time(digits int = 6) RETURNS timetz STABLE",
             "@.current_timestamp(digits)::timetz")
    STAND_IN("localtime(digits int = 6) RETURNS time STABLE", "@.current_timestamp(digits)::time")
    STAND_IN("current_date() RETURNS date STABLE", "@.now()::date");
// clang-format on

struct StandIns {
  const Scratch *scratch;
  unsigned assume;
  riffle_time clock;
  int64_t setup_ticks, actor_ticks; /* how many have been taken */
  bool reversed;
  GString *series; /* the names of the actors' sequences of uuids, each after a comma */
};

StandIns *stand_ins_new(const Scratch *scratch, unsigned assume, Problem *problem) {
  StandIns *stand_ins = g_new(StandIns, 1);
  *stand_ins = (StandIns){.scratch = scratch, .assume = assume, .series = g_string_new(NULL)};
  scratch_tell(scratch, STAND_INS, problem);
  return stand_ins;
}

void stand_ins_free(StandIns *stand_ins) {
  g_string_free(stand_ins->series, TRUE);
  g_free(stand_ins);
}

bool stand_ins_rewind(StandIns *stand_ins, bool wiped, Problem *problem) {
  stand_ins->setup_ticks = stand_ins->actor_ticks = 0;
  g_autofree char *sql = g_strdup_printf(
      "SELECT setval(id, 1, false) FROM unnest(('{@.uuids%s}'::regclass[])[%d:]) id",
      stand_ins->series->str, wiped ? 1 : 2);
  return scratch_tell(stand_ins->scratch, sql, problem);
}

char *stand_ins_new_setting(StandIns *stand_ins, const StoreStep *step) {
  if (step->role != STORE_ACTOR || (stand_ins->assume & ASSUME_ONE_DRAW)) return g_strdup("");
  g_autofree char *series = g_strconcat(step->actor, ":", NULL);
  g_autoptr(GString) hex = g_string_new(NULL);
  for (const char *at = series; *at; at++) g_string_append_printf(hex, "%02x", (unsigned char)*at);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, hex->str, -1);
  g_autofree char *name = g_strdup_printf("@.uuids%.16s", digest);
  if (!strstr(stand_ins->series->str, name)) {
    g_string_append_printf(stand_ins->series, ",%s", name);
    g_autofree char *sql =
        g_strdup_printf("CREATE SEQUENCE %s; GRANT ALL ON %s TO PUBLIC", name, name);
    scratch_tell(stand_ins->scratch, sql, step->problem);
  }
  return g_strconcat("-c riffle.series=", hex->str, NULL);
}

riffle_time stand_ins_tick(StandIns *stand_ins, const StoreStep *step) {
  if (stand_ins->assume & ASSUME_FROZEN_CLOCK) return step->now;
  if (step->role == STORE_CHECK) return step->now + CHECK_TICK;
  const bool sets_up = step->role == STORE_SETUP;
  const int64_t tick =
      sets_up ? stand_ins->setup_ticks++ : FIRST_ACTOR_TICK + stand_ins->actor_ticks++;
  return step->now + MIN(tick, (sets_up ? FIRST_ACTOR_TICK : CHECK_TICK) - 1);
}

bool stand_ins_set_clock(StandIns *stand_ins, riffle_time time, Problem *problem) {
  if (time == stand_ins->clock) return true;
  stand_ins->clock = time;
  return link_execute(stand_ins->scratch->control, problem,
                      "SELECT setval('%s.clock', %" PRId64 ")", stand_ins->scratch->stand_ins,
                      time);
}

bool stand_ins_reverse_uuids(StandIns *stand_ins, bool reversed, Problem *problem) {
  if (reversed == stand_ins->reversed) return true;
  stand_ins->reversed = reversed;
  return link_execute(stand_ins->scratch->control, problem, "SELECT setval('%s.reversed', %d)",
                      stand_ins->scratch->stand_ins, reversed);
}

bool stand_ins_move_uuids(StandIns *stand_ins, Problem *problem) {
  return scratch_tell(stand_ins->scratch,
                      "ALTER FUNCTION @.draw RENAME TO usual_draw;" STAND_IN("draw() RETURNS text",
                                                                             "md5(@.usual_draw())"),
                      problem);
}

bool stand_ins_gave_uuids(const StandIns *stand_ins, Problem *problem) {
  g_autofree char *sql = g_strdup_printf(
      "SELECT FROM unnest('{@.uuids%s}'::regclass[]) id WHERE pg_sequence_last_value(id) > 0",
      stand_ins->series->str);
  g_autoptr(PGresult) called = scratch_ask_new(stand_ins->scratch, sql, problem);
  return PQntuples(called) > 0;
}
