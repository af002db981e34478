/* Runs scenarios that a test writes inline. */
#ifndef SIM_TESTS_SUPPORT_SCENARIO_H
#define SIM_TESTS_SUPPORT_SCENARIO_H

#include "sim/tests/support_command.h"

/*
 * Writes s.lua and returns its path. Line 1 of `source` stays line 1, and has `riffle` in scope, as
 * well as `firestore{...}` and `postgres{...}`, which declare a scenario named "s" on that store.
 */
const char *scenario_file(const char *source);

/* `riffle run --json --outcomes` with any further options. */
#define EXPLORE(source, ...)                                                                       \
  RIFFLE("run", "--json", "--outcomes", scenario_file(source), ##__VA_ARGS__)

/* A member of the first scenario's report, as json_text_at gives it. */
#define REPORTED(finished, path) json_text_at((finished).json, "scenarios.0." path)

/* The results of each outcome, as in `{"a":1} {"a":2}`. */
const char *results_of(Finished finished);

#endif
