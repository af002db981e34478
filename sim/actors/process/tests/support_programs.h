/* Shell scripts as actors. They reach the store through `client`, which is on their PATH. */
#ifndef SIM_ACTORS_PROCESS_TESTS_SUPPORT_PROGRAMS_H
#define SIM_ACTORS_PROCESS_TESTS_SUPPORT_PROGRAMS_H

#include "sim/tests/support_command.h"

#define LOSE_UPDATE "client 'SELECT n FROM t' 'UPDATE t SET n = $1::int + 1'"
#define ADD_ONE "client 'UPDATE t SET n = n + 1 RETURNING n'"

/* Puts the test's programs on PATH. It is a group set-up of cmocka. */
int find_programs(void **state);

/*
 * The path of a schema with t (n), which holds one 0, tag (note), which holds one empty text, and
 * log (id serial, token uuid, note).
 */
const char *schema_path(void);

/* `riffle race --json` on a script. The options come last, and end with NULL. */
Finished race_script(const char *script, const char *const *options);
#define RACE(script, ...)                                                                          \
  race_script(script, (const char *const[]){__VA_ARGS__ __VA_OPT__(, ) NULL})

/* A scenario on that schema with these further keys, in which sh(script) makes a command. */
const char *scenario_with(const char *keys);

#endif
