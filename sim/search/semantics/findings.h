/* What a search has found so far: one schedule for each violation, and the outcomes. */
#ifndef SIM_SEARCH_SEMANTICS_FINDINGS_H
#define SIM_SEARCH_SEMANTICS_FINDINGS_H

#include "sim/search/semantics/checker.h"

typedef struct Finding {
  Violation violation;
  GArray *moves;
  bool circling; /* stuck in a loop, rather than with nobody able to move */
  bool shortest; /* no schedule that breaks it has fewer steps */
} Finding;

typedef struct Findings {
  const Scenario *scenario;
  bool thorough; /* go on after a violation */
  GPtrArray *findings;
  GHashTable *outcomes;
  bool *reached;
} Findings;

Findings findings_make(const Scenario *scenario, bool thorough);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* A new finding, whose moves the caller fills in, or NULL if this violation is known. */
Finding *findings_note_violation(Findings *findings, const Violation *violation);

/* Hands the caller the findings so far, and keeps the outcomes and what they reach. */
GPtrArray *findings_take(Findings *findings);

/* Removes each finding that counts as one of `known`, a list that findings_take gave. */
void findings_drop_known(Findings *findings, const GPtrArray *known);

/* Notes the outcome and what it reaches, but not its violations. */
void findings_note_end_result(Findings *findings, const EndResult *end_result);

bool findings_end_search(const Findings *findings);

/* Whether two violations count as one violation: by name, and by whether the expected text occurs.
 */
bool findings_count_as_one(const Findings *findings, const Violation *a, const Violation *b);

/* Whether the scenario's `expect` has a message, and it occurs in this one. */
bool violation_has_expected_message(const Scenario *scenario, const Violation *violation);

#endif
