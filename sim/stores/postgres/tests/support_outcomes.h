/* Compares the outcomes of a program on PostgreSQL with those on the model. */
#ifndef SIM_STORES_POSTGRES_TESTS_SUPPORT_OUTCOMES_H
#define SIM_STORES_POSTGRES_TESTS_SUPPORT_OUTCOMES_H

#include "sim/tests/support_command.h"

/* Writes a file with a scenario for each case in this JSON list or object, and returns its path. */
const char *recorded_scenarios_file(const char *cases);

/* As text, in which an empty map is an empty list, as it is to Lua. The caller frees it. */
char *outcome_to_new_text(const json_t *outcome);

/* An object whose keys are those texts, for the outcomes of a case or of a report. */
json_t *outcomes_new_set(json_t *outcomes);

/*
 * Appends a line to `faults` for each difference between the `outcomes` of the two reports. Where a
 * serializable transaction gets its 40001 depends on the plan, so there only the outcomes without
 * one must be the same, and the model must have one if the server does.
 */
void outcomes_compare(GString *faults, json_t *server, json_t *model, bool serializable);

#endif
