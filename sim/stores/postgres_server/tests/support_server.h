/* The PostgreSQL server that sim/stores/postgres_server/with-postgres starts. */
#ifndef SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_SERVER_H
#define SIM_STORES_POSTGRES_SERVER_TESTS_SUPPORT_SERVER_H

#include "sim/tests/support_scenario.h"

/* Skips the test if there is none. */
const char *server_url(void);

#endif
