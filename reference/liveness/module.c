/* liveness.h as the Lua module `liveness`. */
#include "liveness.h"

/* check(db, tenant [, seconds of silence]), which returns {scanned, newlyDown, recovered} */
static bool call_check(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  riffle_pool *pool = riffle_pool_of(db);
  const char *tenant = riffle_as_string(riffle_item(arguments, 0), "");
  int64_t seconds = riffle_as_integer(riffle_item(arguments, 1), LIVENESS_DEFAULT_SILENCE_SECONDS);
  Summary summary = {0};
  bool done = liveness_check(db, tenant, seconds * RIFFLE_SECOND, &summary);
  *result = RIFFLE_MAP_OF(pool, {"scanned", riffle_integer(pool, summary.scanned)},
                          {"newlyDown", riffle_integer(pool, summary.newly_down)},
                          {"recovered", riffle_integer(pool, summary.recovered)});
  return done;
}

static const riffle_export EXPORTS[] = {{"check", call_check}, {NULL, NULL}};

RIFFLE_MODULE(liveness, EXPORTS)
