/* Loads a schema, and finds in one run all that riffle would refuse of it. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "sim/base/problem.h"

typedef struct SchemaFinding {
  const char *file; /* as it was given to schema_check_load */
  int line;
  bool is_error; /* PostgreSQL would reject the statement too, so the schema does not load */
  const char *message;
} SchemaFinding;

typedef struct SchemaCheck SchemaCheck;

SchemaCheck *schema_check_new(void);
void schema_check_free(SchemaCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchemaCheck, schema_check_free)

/* Runs a file's statements as a setup would, but goes on past each that fails. */
void schema_check_load(SchemaCheck *check, const char *file, const char *text);
/*
 * After the last file: the SchemaFindings, by file and line, which last as long as the check.
 * `*unchecked` gets the number of statements in functions that only running them could judge.
 */
const GArray *schema_check_finish(SchemaCheck *check, size_t *unchecked);

#endif
