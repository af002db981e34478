/* Compares rules given as text. */
#ifndef RULES_DIFF_TESTS_SUPPORT_DIFF_H
#define RULES_DIFF_TESTS_SUPPORT_DIFF_H

#include "sim/tests/support_command.h"

/*
 * A version 2 file around `body`, which stands under the database's documents. In it, NEW and OLD
 * are the written and the stored fields, UID is the caller, and DOCS starts the path of a lookup.
 */
const char *rules_around(const char *body);

/* The report on two sources. Each witness in it has been judged again under both. */
json_t *diff_sources_new(const char *before, const char *after);

/*
 * Checks each entry of verdicts/TOPIC.txt: a verdict and a method, then the old condition, then the
 * new, under /c/{id}. With "file" in place of a method, the two lines are whole matches.
 */
void assert_verdicts(const char *topic);

#endif
