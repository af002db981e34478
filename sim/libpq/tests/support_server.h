/* The PostgreSQL server that sim/libpq/with-postgres starts. */
#ifndef SIM_LIBPQ_TESTS_SUPPORT_SERVER_H
#define SIM_LIBPQ_TESTS_SUPPORT_SERVER_H

#include "sim/tests/support_scenario.h"

/* Skips the test if there is none. */
const char *server_url(void);

#endif
