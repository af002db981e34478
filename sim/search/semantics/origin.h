/* Places a store's complaint in the file that the text of the request was read from, if any. */
#ifndef SIM_SEARCH_SEMANTICS_ORIGIN_H
#define SIM_SEARCH_SEMANTICS_ORIGIN_H

#include "sim/base/problem.h"
#include "sim/search/scenario.h"

/* For a problem that has no position yet. */
void origin_place_problem(const Program *program, const riffle_request *request, Problem *problem);

/* The message of an error, with "FILE:LINE: " in place of the line of the text. */
const riffle_value *origin_place_message(const Program *program, const riffle_request *request,
                                         riffle_pool *pool, const riffle_value *message);

/* A program's call has no line, so its problem goes to the actor, and quotes the call. */
void origin_name_caller(const Routine *routine, const riffle_request *request, Problem *problem);

#endif
