/* Runs a program on PostgreSQL as an application would: a thread for each actor, and no scheduler.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_FREE_RUN_H
#define SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_FREE_RUN_H

#include <jansson.h>
#include <stdint.h>

/*
 * The distinct outcomes of `runs` runs, each as text and in the form of a recorded case, with the
 * conditions of a run that had it. Before each run the rows are stored in another order, and the
 * planner gets other settings and statistics. The seed fixes all that, but not the timing.
 */
json_t *free_run_new_outcomes(const char *url, json_t *program, int runs, uint32_t seed);

#endif
