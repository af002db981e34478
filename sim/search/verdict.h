/* A scenario's report while it is being made, and the verdict that it comes to. */
#ifndef SIM_SEARCH_VERDICT_H
#define SIM_SEARCH_VERDICT_H

#include "sim/base/value_json.h"
#include "sim/search/options.h"
#include "sim/search/semantics/findings.h"

/* A report with every key that is always there, of a search that has done nothing. */
json_t *verdict_new_report(const char *name, const char *file);

/* Adds the violation and returns its JSON. The report takes ownership of `trace`, which may be
 * NULL. */
json_t *verdict_add_violation(json_t *report, const Violation *violation, json_t *trace);

void verdict_add_actors(json_t *report, const Scenario *scenario);

/* Adds to the `notes` or the `assumptions`, unless the sentence is there. */
void verdict_add_sentence(json_t *report, const char *key, const char *sentence);

void verdict_add_progress(json_t *report, const Progress *progress, const Findings *findings,
                          bool outcomes);

/* Marks the violations that `expect` covers. For a complete search, says what it lacks. */
Status verdict_decide(json_t *report, const Findings *findings, bool complete);

/* `problem` says why it is an error or inconclusive; it may be NULL. */
void verdict_close(json_t *report, Status status, const Problem *problem);

#endif
