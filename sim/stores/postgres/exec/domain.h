/* Holding values to the constraints of their domains. */
#ifndef EXEC_DOMAIN_H
#define EXEC_DOMAIN_H

#include "sim/stores/postgres/exec/executor.h"

/* Checks a datum, NULL included, and the items and fields in it. False if it breaks a constraint.
 */
bool domain_check(PgExec *exec, const PgType *type, Datum datum);

#endif
