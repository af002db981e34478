/*
 * Witnesses as suites to keep. The cases of a suite share their stored documents, so ids are
 * renamed where two witnesses clash; one that clashes even so starts another suite.
 */
#ifndef RULES_DIFF_WITNESS_BUNDLE_H
#define RULES_DIFF_WITNESS_BUNDLE_H

#include "rules/diff/witness/witness.h"

/* An array of suites, without a "rules" key, each case of which is confirmed under both files. */
json_t *witness_suites_new(const json_t *report, const Ruleset *before, const Ruleset *after);

#endif
