/* A C module that misbehaves in the ways that the supervisor must survive. */
#include "riffle.h"

#include <signal.h>
#include <stdlib.h>

static bool spin(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  for (volatile bool again = true; again;) continue;
  return true;
}

static bool crash(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  riffle_now(db);
  return raise(SIGUSR2) == 0;
}

static bool leave(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  _Exit(EXIT_SUCCESS);
}

static bool count(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  static int calls;
  *result = riffle_integer(riffle_pool_of(db), ++calls);
  return true;
}

static bool decline(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  return arguments->length &&
         riffle_fail(db, "NO", riffle_as_string(riffle_item(arguments, 0), ""));
}

static const riffle_export EXPORTS[] = {{"spin", spin},   {"crash", crash},     {"leave", leave},
                                        {"count", count}, {"decline", decline}, {NULL, NULL}};
RIFFLE_MODULE(unruly, EXPORTS)
