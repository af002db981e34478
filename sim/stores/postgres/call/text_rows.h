/* The model's side of sim/stores/statement.h. */
#ifndef SIM_STORES_POSTGRES_CALL_TEXT_ROWS_H
#define SIM_STORES_POSTGRES_CALL_TEXT_ROWS_H

#include "sim/stores/postgres/exec/stream.h"

/* The list of the oids that a program's parameters declare, or NULL if it has none. */
const riffle_value *text_rows_declared(riffle_pool *pool, const riffle_value *parameters);
Datum text_rows_parameter(PgExec *exec, const PgType *type, const riffle_value *parameter);

const riffle_value *text_rows_read(PgExec *exec, const PlanQuery *query, Stream *stream);
const riffle_value *text_rows_describe(riffle_pool *pool, const Plan *plan);
/* The answer to SHOW, from its one row. */
const riffle_value *text_rows_of_setting(riffle_pool *pool, const riffle_value *row);

/* The fields of an error beyond its code and message. */
const riffle_value *text_rows_error_fields(riffle_pool *pool, const Catalog *catalog,
                                           const PgError *error);

#endif
