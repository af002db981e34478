/* What the model can tell of a schema without running anything. */
#ifndef SIM_STORES_POSTGRES_SURVEY_H
#define SIM_STORES_POSTGRES_SURVEY_H

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/postgres.h"

/* Tells of what would be refused in the bodies of the functions in a shared state of the store. */
void postgres_survey_functions(Store *store, const void *shared, FunctionRefusalVisitor *visit,
                               void *context);

#endif
