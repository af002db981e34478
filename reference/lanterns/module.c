/* lanterns.h as the Lua module `lanterns`. An answer is a table of `status` and `body`. */
#include "lanterns.h"

static const char *string_at(const riffle_value *arguments, size_t index) {
  return riffle_as_string(riffle_item(arguments, index), "");
}

static const riffle_value *answer_value(riffle_db *db, Answer answer) {
  riffle_pool *pool = riffle_pool_of(db);
  return RIFFLE_MAP_OF(pool, {"status", riffle_integer(pool, answer.status)},
                       {"body", answer.body});
}

/* send(db, sender, recipient, venue) */
static bool call_send(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  Answer answer = {0};
  bool done = lanterns_send(db, string_at(arguments, 0), string_at(arguments, 1),
                            string_at(arguments, 2), &answer);
  *result = answer_value(db, answer);
  return done;
}

/* accept(db, wave_id, caller) */
static bool call_accept(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  Answer answer = {0};
  bool done = lanterns_accept(db, string_at(arguments, 0), string_at(arguments, 1), &answer);
  *result = answer_value(db, answer);
  return done;
}

/* push_accepted(db, event), which is the shape of a trigger */
static bool call_push(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  const riffle_value *event = riffle_item(arguments, 0);
  *result = NULL;
  return lanterns_push_accepted(db, riffle_find(event, "before"), riffle_find(event, "after"));
}

/* overview(db) */
static bool call_overview(riffle_db *db, const riffle_value *arguments,
                          const riffle_value **result) {
  (void)arguments;
  riffle_pool *pool = riffle_pool_of(db);
  Overview overview = {0};
  bool done = lanterns_overview(db, &overview);
  *result = RIFFLE_MAP_OF(pool, {"waves_accepted", riffle_integer(pool, overview.waves_accepted)},
                          {"waves_declined", riffle_integer(pool, overview.waves_declined)});
  return done;
}

/* purge(db), which returns how many connections it deleted */
static bool call_purge(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  (void)arguments;
  int64_t purged = 0;
  bool done = lanterns_purge(db, &purged);
  *result = riffle_integer(riffle_pool_of(db), purged);
  return done;
}

static const riffle_export EXPORTS[] = {
    {"send", call_send},         {"accept", call_accept}, {"push_accepted", call_push},
    {"overview", call_overview}, {"purge", call_purge},   {NULL, NULL},
};

RIFFLE_MODULE(lanterns, EXPORTS)
