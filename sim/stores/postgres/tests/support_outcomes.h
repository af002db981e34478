/* Compares the outcomes of a program on PostgreSQL with those on the model. */
#ifndef SIM_STORES_POSTGRES_TESTS_SUPPORT_OUTCOMES_H
#define SIM_STORES_POSTGRES_TESTS_SUPPORT_OUTCOMES_H

#include "sim/tests/support_command.h"

/*
 * Appends a line to `faults` for each difference between the `outcomes` of the two reports. Where a
 * serializable transaction gets its 40001 depends on the plan, so there only the outcomes without
 * one must be the same, and the model must have one if the server does.
 */
void outcomes_compare(GString *faults, json_t *server, json_t *model, bool serializable);

#endif
