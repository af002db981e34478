/* What a search has found so far: one schedule for each violation, and the outcomes. */
#ifndef SIM_SEARCH_SEMANTICS_LEDGER_H
#define SIM_SEARCH_SEMANTICS_LEDGER_H

#include "sim/search/semantics/judge.h"

typedef struct Finding {
  Breach breach;
  GArray *moves;
  bool circling; /* stuck in a loop, rather than with nobody able to move */
  bool shortest; /* no schedule that breaks it has fewer steps */
} Finding;

typedef struct Ledger {
  const Scenario *scenario;
  bool thorough; /* go on after a violation */
  GPtrArray *findings;
  GHashTable *outcomes;
  bool *reached;
} Ledger;

Ledger ledger_make(const Scenario *scenario, bool thorough);
void ledger_clear(Ledger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

/* A new finding, whose moves the caller fills in, or NULL if this violation is known. */
Finding *ledger_note_breach(Ledger *ledger, const Breach *breach);

/* Notes the outcome and what it reaches, but not its breaches. */
void ledger_note_finale(Ledger *ledger, const Finale *finale);

bool ledger_is_satisfied(const Ledger *ledger);

/* Whether two breaches count as one violation: by name, and by whether the expected text occurs. */
bool ledger_confuses(const Ledger *ledger, const Breach *a, const Breach *b);

/* Whether the scenario's `expect` has a message, and it occurs in this one. */
bool breach_has_expected_message(const Scenario *scenario, const Breach *breach);

#endif
