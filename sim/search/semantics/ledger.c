#include "sim/search/semantics/ledger.h"

#include "sim/search/semantics/schedule.h"

#include <string.h>

static void free_finding(void *finding) {
  g_array_unref(((Finding *)finding)->moves);
  g_free(finding);
}

Ledger ledger_make(const Scenario *scenario, bool thorough) {
  return (Ledger){.scenario = scenario,
                  .thorough = thorough,
                  .findings = g_ptr_array_new_with_free_func(free_finding),
                  .outcomes = g_hash_table_new(NULL, NULL),
                  .reached = g_new0(bool, scenario->routines[TASK_REACHABLE].count)};
}

void ledger_clear(Ledger *ledger) {
  g_ptr_array_unref(ledger->findings);
  g_hash_table_unref(ledger->outcomes);
  g_free(ledger->reached);
}

bool breach_has_expected_message(const Scenario *scenario, const Breach *breach) {
  return scenario->expected_message && strstr(breach->message, scenario->expected_message);
}

bool ledger_confuses(const Ledger *ledger, const Breach *a, const Breach *b) {
  return strcmp(a->name, b->name) == 0 && breach_has_expected_message(ledger->scenario, a) ==
                                              breach_has_expected_message(ledger->scenario, b);
}

Finding *ledger_note_breach(Ledger *ledger, const Breach *breach) {
  for (guint i = 0; i < ledger->findings->len; i++) {
    const Finding *known = ledger->findings->pdata[i];
    if (ledger_confuses(ledger, &known->breach, breach)) return NULL;
  }
  Finding *finding = g_new(Finding, 1);
  *finding = (Finding){.breach = *breach, .moves = moves_new()};
  g_ptr_array_add(ledger->findings, finding);
  return finding;
}

void ledger_note_finale(Ledger *ledger, const Finale *finale) {
  g_hash_table_add(ledger->outcomes, (void *)finale->outcome);
  for (size_t i = 0; i < ledger->scenario->routines[TASK_REACHABLE].count; i++)
    ledger->reached[i] |= finale->reached[i];
}

bool ledger_is_satisfied(const Ledger *ledger) {
  return !ledger->thorough && ledger->findings->len > 0;
}
