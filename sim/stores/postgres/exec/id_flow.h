/* Tells the engine's classes of ids what the statements that run do with them. */
#ifndef SIM_STORES_POSTGRES_EXEC_ID_FLOW_H
#define SIM_STORES_POSTGRES_EXEC_ID_FLOW_H

#include "sim/stores/postgres/exec/executor.h"

/* Whether the engine keeps classes, and this is not the setup. The others do nothing if not. */
bool id_flow_is_followed(const PgExec *exec);

/* For a statement that a caller has sent with these parameters, before it runs. */
void id_flow_note_call(PgExec *exec, Plan *plan, const riffle_value *given,
                       const Datum *parameters);
/* For any plan that runs. Unless it is a call's, whatever enters or leaves it is looked at. */
void id_flow_note_plan(PgExec *exec, Plan *plan);

/* The order in which a plan, or else a table, gives rows can be told, and not all are tried. */
void id_flow_note_order(PgExec *exec, const Plan *plan, const Table *table);

#endif
