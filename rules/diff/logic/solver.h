/*
 * Facts, preferences and models. Facts must hold. Preferences steer a model towards a request that
 * is easy to build and to read, and are given up where the facts leave no choice.
 */
#ifndef RULES_DIFF_LOGIC_SOLVER_H
#define RULES_DIFF_LOGIC_SOLVER_H

#include "rules/diff/logic/term.h"

typedef struct Solver Solver;

typedef struct SolverLimits {
  int64_t deadline; /* on the clock of g_get_monotonic_time */
  unsigned megabytes;
} SolverLimits;

typedef enum SolverAnswer {
  ANSWER_IMPOSSIBLE,
  ANSWER_MODEL,
  ANSWER_OUT_OF_TIME,
  ANSWER_OUT_OF_MEMORY,
  ANSWER_GAVE_UP
} SolverAnswer;

/* Of preferences in conflict, the lowest goes first, and of those the oldest. */
typedef enum Priority {
  PRIORITY_GUESS,      /* a value worth trying */
  PRIORITY_READABLE,   /* it makes the witness plainer */
  PRIORITY_REPLAYABLE, /* it lets the witness run on an emulator, at any time */
  PRIORITY_BUILDABLE   /* without it there may be no witness */
} Priority;

Solver *solver_new(Logic *logic, SolverLimits limits);
void solver_free(Solver *solver);

/* Adding a fact or a preference a second time does nothing. */
void solver_assume(Solver *solver, Term fact);
void solver_prefer(Solver *solver, Priority priority, Term wish);

/* From now on a guess outranks what is only readable. */
void solver_favour_guesses(Solver *solver);

/* Grows with each new fact or preference that the latest model breaks. */
size_t solver_progress(const Solver *solver);

SolverAnswer solver_check(Solver *solver);

bool solver_has_model(const Solver *solver);
/* The value of any term in the latest model. Equal values are one pointer. */
Term solver_value(Solver *solver, Term term);
bool solver_holds(Solver *solver, Term formula);

#endif
