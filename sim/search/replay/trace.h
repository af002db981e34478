/* A traced execution as JSON. */
#ifndef SIM_SEARCH_REPLAY_TRACE_H
#define SIM_SEARCH_REPLAY_TRACE_H

#include "sim/base/value_json.h"
#include "sim/search/replay/execution.h"

/*
 * An object with the `schedule` and the `steps` of the first `count` moves, and with those who are
 * `unfinished` if that is all of them. On a model it has a `timeline` too.
 */
json_t *trace_to_new_json(const Execution *execution, size_t count);

/* The number under which a trace shows the move at `index`. A statement is one step of a trace
 * unless another actor moves in the middle of it. */
size_t trace_step_number(const Execution *execution, size_t index);

/* The parts of a step: its actor, call, parameters and source; and its result or error. */
json_t *trace_new_call(const Execution *execution, uint32_t actor, const riffle_request *request);
void trace_add_answer(json_t *json, const TraceStep *step);

/* "file:line", or null. */
json_t *position_to_new_json(const char *file, int line);

#endif
