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

/* Gives back its argument, from a variable that others may write meanwhile. */
static bool echo(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  static double kept;
  riffle_now(db);
  kept = riffle_as_float(riffle_item(arguments, 0), 0);
  if (riffle_as_boolean(riffle_item(arguments, 1), false)) riffle_emit(db, "kept", NULL);
  *result = riffle_float(riffle_pool_of(db), kept);
  return true;
}

static bool decline(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  return arguments->length &&
         riffle_fail(db, "NO", riffle_as_string(riffle_item(arguments, 0), ""));
}

static const riffle_export EXPORTS[] = {{"spin", spin},   {"crash", crash},     {"leave", leave},
                                        {"count", count}, {"decline", decline}, {"echo", echo},
                                        {NULL, NULL}};
RIFFLE_MODULE(unruly, EXPORTS)
