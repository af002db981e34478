/*
 * Compares two rules files. The result is the JSON document of docs/rules-diff.md, from which every
 * report is made.
 */
#ifndef RULES_DIFF_DIFF_H
#define RULES_DIFF_DIFF_H

#include "rules/syntax/ruleset.h"
#include "sim/base/value_json.h"

enum { DIFF_DEFAULT_SECONDS = 60, DIFF_DEFAULT_MEGABYTES = 1024, DIFF_MAX_MEGABYTES = 4095 };

typedef struct DiffLimits {
  double seconds;     /* for the whole comparison */
  unsigned megabytes; /* for the solver */
} DiffLimits;

#define DIFF_DEFAULT_LIMITS ((DiffLimits){DIFF_DEFAULT_SECONDS, DIFF_DEFAULT_MEGABYTES})

json_t *rules_diff_new(const Ruleset *before, const Ruleset *after, DiffLimits limits);

/* accepted_apply, for the loosenings of the report. `entries` may be NULL. */
void diff_accept(const json_t *entries, json_t *report);

/* Whether the entry of "changes" loosens, or may. */
bool diff_change_loosens(const json_t *change);

/* Fails on a loosening that is not accepted, and if `on_any` on a tightening too. */
Status diff_status(const json_t *report, bool on_any);
Status diff_change_status(const json_t *change, bool on_any);

#endif
