/* The steps of a trace in words, for every report to lay out in its own way. */
#ifndef SIM_REPORT_STORY_H
#define SIM_REPORT_STORY_H

#include "sim/base/value_json.h"

typedef enum Telling {
  TELLING_CALL,
  TELLING_PARAMETERS,
  TELLING_EVENT, /* an injected fault, or a trigger that is woken */
  TELLING_WAIT,
  TELLING_ANSWER,
  TELLING_ERROR,
  TELLING_RETURN
} Telling;

typedef struct Sentence {
  Telling kind;
  char *text;
} Sentence;

/* An array of Sentences, which starts with the call. The step may be an `unfinished` one. */
GArray *story_new_step(const json_t *step);

/* The calls that can never end, to be shown after the steps; NULL unless the trace is stuck. */
const json_t *story_stuck_calls(const json_t *trace);

/* The trace to show of a report that has a `replay`. */
const json_t *story_replayed(const json_t *report);

/* Whether the violation listed before this one has the same schedule, which need not be retold. */
bool story_repeats(const json_t *report, size_t violation);

/* "The shortest schedule that breaks it, in 8 steps". The caller frees it. */
char *story_new_caption(const json_t *violation);

/* The `source` of a step or a violation as a file, which may be NULL, and a line. */
Problem story_new_place(const json_t *sourced);

/* The step's "file:line", without the folder if it lies beside the scenario's `file`. */
const char *story_source(const json_t *step, const char *file);

/* What a call gave, or "error CODE: message". The caller frees it. */
char *story_new_answer(const json_t *step);

/* A lock of a trace, such as "accounts/1 (FOR UPDATE)". The caller frees it. */
char *story_new_lock(const json_t *lock);

#endif
