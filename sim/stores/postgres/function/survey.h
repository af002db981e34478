/* Plans each statement of a function without running any, to see which would be refused. */
#ifndef FUNCTION_SURVEY_H
#define FUNCTION_SURVEY_H

#include "sim/stores/postgres/exec/language.h"

typedef struct Survey {
  /* Told of each refusal, with its line in the body from 1. */
  void (*report)(void *context, int line, const char *message);
  void *context;
  /* Counts the statements that could not be planned, such as those whose text is only built as they
   * run. */
  size_t unplanned;
} Survey;

/* `trigger` is NULL unless it is the function of one. The executor must have an Interpreter. */
void survey_function(PgExec *exec, const PgFunction *function, const TriggerCall *trigger,
                     Survey *survey);

#endif
