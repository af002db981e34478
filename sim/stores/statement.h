/*
 * SQL as a program sends it on PostgreSQL's wire, where all values are text.
 *
 * The target of RIFFLE_OP_STATEMENT is one statement. Its argument, if it has parameters, is a list
 * of [type oid or 0, text or null]. Its answer is absent, or a count, or a map of:
 *
 *   columns      for each, a list by ColumnPart; absent if the statement gives no rows
 *   rows         each a list of texts and nulls
 *   count        of the rows that it gave or changed
 *
 * RIFFLE_OP_DESCRIBE takes the same and runs nothing. It answers `columns`, and `parameters` in the
 * same form. The value of either's error is a map from the protocol's field letters to texts.
 */
#ifndef SIM_STORES_STATEMENT_H
#define SIM_STORES_STATEMENT_H

#include "riffle.h"

typedef enum ColumnPart {
  COLUMN_NAME,
  COLUMN_OID,
  COLUMN_MODIFIER,
  COLUMN_SHAPE,  /* the oid of a built-in type with the same binary form, or 0 */
  COLUMN_ELEMENT /* the oid of an array's elements, or 0 */
} ColumnPart;

enum { PARAMETER_OID, PARAMETER_TEXT };

static inline bool request_is_from_wire(const riffle_request *request) {
  return request->op == RIFFLE_OP_STATEMENT || request->op == RIFFLE_OP_DESCRIBE;
}

static inline const riffle_value *statement_column(riffle_pool *pool, const char *name, int64_t oid,
                                                   int32_t modifier, int64_t shape,
                                                   int64_t element) {
  return RIFFLE_LIST_OF(pool, riffle_string(pool, name), riffle_integer(pool, oid),
                        riffle_integer(pool, modifier), riffle_integer(pool, shape),
                        riffle_integer(pool, element));
}

/* The name of the column in which SHOW gives a setting. */
const char *statement_setting_title(const char *name);

/* For reports: the parameters of any SQL, and the wire's rows as maps or else its count. */
const riffle_value *statement_shown_parameters(riffle_pool *pool, const riffle_request *request);
const riffle_value *statement_shown_result(riffle_pool *pool, const riffle_answer *answer);

#endif
