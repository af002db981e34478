/* Holds the report of an audit against requests that the evaluator allows. */
#ifndef RULES_DIFF_TESTS_SUPPORT_AUDIT_H
#define RULES_DIFF_TESTS_SUPPORT_AUDIT_H

#include "rules/suite/suite.h"
#include "sim/base/value_json.h"

/* A uid that no document or path of the tests has. */
#define AUDIT_STRANGER "outsider"

/*
 * What the suite's first case refutes of the report, or NULL. Adds 1 to `*allowed` if it is a lone
 * request that the file allows.
 */
const char *audit_refuted_by(const json_t *report, const Ruleset *file, const Suite *suite,
                             size_t *allowed);

#endif
