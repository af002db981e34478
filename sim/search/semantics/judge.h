/* Runs a scenario's checks, and says what they find broken. */
#ifndef SIM_SEARCH_SEMANTICS_JUDGE_H
#define SIM_SEARCH_SEMANTICS_JUDGE_H

#include "sim/search/semantics/stage.h"

#define UNCAUGHT_ERROR "uncaught error"
#define STUCK "stuck"
#define NOT_SERIAL "not serial"
#define UNREACHED "unreached: "

/* A violation as it shows in one state. Its texts last as long as the pool. */
typedef struct Breach {
  const char *name;
  const char *message;
  const char *file;
  int line;
  bool at_end;         /* found after all actors had finished */
  const Routine *slip; /* of an uncaught error of the language: whose it is */
} Breach;

typedef struct Breaches {
  size_t count;
  Breach items[];
} Breaches;

/* What holds once every actor has finished. */
typedef struct Finale {
  const riffle_value *outcome; /* {results, observe} */
  const Breaches *breaches;    /* or NULL */
  const bool *reached;         /* for each `reachable` check */
} Finale;

typedef struct JudgeOptions {
  bool cache;
  bool outcomes_only;          /* run `observe` and no check */
  GHashTable *serial_outcomes; /* the outcomes that are allowed, or NULL for all */
} JudgeOptions;

typedef struct Judge Judge;

Judge *judge_new(Stage *stage, JudgeOptions options);
void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)

/* The `always` checks that fail on a step, or NULL if none does or they halt. */
const Breaches *judge_step(Judge *judge, const World *before, const World *after);

/*
 * `turns` holds the last turn of each slot. NULL if a check halts, or if an actor has raised an
 * error: that schedule is a violation already, and has no results to check.
 */
const Finale *judge_end(Judge *judge, const World *world, const Turn *const *turns);

Breach judge_error(riffle_pool *pool, const Routine *routine, const Turn *turn);
Breach judge_stuck(const Scenario *scenario);

#endif
