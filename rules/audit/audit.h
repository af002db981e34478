/*
 * Audits one rules file: who can do what on each path, and the holes. The result is the JSON
 * document of docs/rules-audit.md, from which every report is made.
 */
#ifndef RULES_AUDIT_AUDIT_H
#define RULES_AUDIT_AUDIT_H

#include "rules/diff/diff.h"

json_t *rules_audit_new(const Ruleset *file, DiffLimits limits);

/* The findings of the report, and then its unknowns. */
json_t *audit_entries_new(const json_t *report);

/* accepted_apply, for the findings and the unknowns of the report. `entries` may be NULL. */
void audit_accept(const json_t *entries, json_t *report);

/* Fails on a finding that is not accepted, and is inconclusive on such an unknown. */
Status audit_status(const json_t *report);
Status audit_entry_status(const json_t *entry);

#endif
