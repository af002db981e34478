/* Runs a scenario's checks, and says what they find broken. */
#ifndef SIM_SEARCH_SEMANTICS_CHECKER_H
#define SIM_SEARCH_SEMANTICS_CHECKER_H

#include "sim/search/semantics/serial.h"
#include "sim/search/semantics/system.h"

#define UNCAUGHT_ERROR "uncaught error"
#define STUCK "stuck"
#define NOT_SERIAL "not serial"
#define UNREACHED "unreached: "

/* A violation as it shows in one state. Its texts last as long as the pool. */
typedef struct Violation {
  const char *name;
  const char *message;
  const char *file;
  int line;
  bool at_end;                  /* found after all actors had finished */
  const Routine *runtime_error; /* of an uncaught error of the language: whose it is */
} Violation;

typedef struct Violations {
  size_t count;
  Violation items[];
} Violations;

/* What holds once every actor has finished. */
typedef struct EndResult {
  const riffle_value *outcome;  /* {results, observe} */
  const Violations *violations; /* or NULL */
  const bool *reached;          /* for each `reachable` check */
} EndResult;

typedef struct CheckerOptions {
  bool cache;
  bool outcomes_only; /* run `observe` and no check */
  SerialEnds *serial; /* with `outcomes_only` the ends are added to it, else held to it; or NULL */
} CheckerOptions;

typedef struct Checker Checker;

Checker *checker_new(System *system, CheckerOptions options);
void checker_free(Checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checker, checker_free)

/*
 * The `always` checks that fail on a step, or NULL if none does or they halt. They are part of that
 * step, so what they read is added to its `footprint`, unless that is NULL.
 */
const Violations *checker_check_step(Checker *checker, const World *before, const World *after,
                                     Footprint *footprint);

/* To be called when the store has withdrawn a shortcut, and so may note other reads. */
void checker_forget(Checker *checker);

/*
 * `turns` holds the last turn of each slot. NULL if a check halts, or if an actor has raised an
 * error: that schedule is a violation already, and has no results to check.
 */
const EndResult *checker_check_end(Checker *checker, const World *world, const Turn *const *turns);

Violation violation_of_error(riffle_pool *pool, const Routine *routine, const Turn *turn);
Violation violation_of_stuck(const Scenario *scenario);

#endif
