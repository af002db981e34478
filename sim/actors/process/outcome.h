/* What a program gave as its result: a line of output, or an HTTP response. */
#ifndef SIM_ACTORS_PROCESS_OUTCOME_H
#define SIM_ACTORS_PROCESS_OUTCOME_H

#include "riffle.h"
#include "sim/base/problem.h"

/*
 * The last line that is not blank, or all the lines of an object or a list that ends there: as JSON
 * if that parses, else as a string. NULL if there is none.
 */
const riffle_value *outcome_of_output(riffle_pool *pool, const GByteArray *output);

/* Whether other lines come before those. */
bool outcome_omits_output(const GByteArray *output);

/* The last few lines, for a message. The caller frees them. */
char *outcome_new_excerpt(const GByteArray *output);

/*
 * {status, json} or {status, body}, or NULL while the response is not complete. `ended` says that
 * no more will come.
 */
const riffle_value *outcome_of_response(riffle_pool *pool, const riffle_value *request,
                                        const GByteArray *input, bool ended, Problem *problem);

#endif
