#include "sim/search/semantics/findings.h"

#include "sim/search/semantics/schedule.h"

#include <string.h>

static void free_finding(void *finding) {
  g_array_unref(((Finding *)finding)->moves);
  g_free(finding);
}

Findings findings_make(const Scenario *scenario, bool thorough) {
  return (Findings){.scenario = scenario,
                    .thorough = thorough,
                    .findings = g_ptr_array_new_with_free_func(free_finding),
                    .outcomes = g_hash_table_new(NULL, NULL),
                    .reached = g_new0(bool, scenario->routines[TASK_REACHABLE].count)};
}

void findings_clear(Findings *findings) {
  g_ptr_array_unref(findings->findings);
  g_hash_table_unref(findings->outcomes);
  g_free(findings->reached);
}

bool violation_has_expected_message(const Scenario *scenario, const Violation *violation) {
  return scenario->expected_message && strstr(violation->message, scenario->expected_message);
}

bool findings_count_as_one(const Findings *findings, const Violation *a, const Violation *b) {
  return strcmp(a->name, b->name) == 0 && violation_has_expected_message(findings->scenario, a) ==
                                              violation_has_expected_message(findings->scenario, b);
}

Finding *findings_note_violation(Findings *findings, const Violation *violation) {
  for (guint i = 0; i < findings->findings->len; i++) {
    const Finding *known = findings->findings->pdata[i];
    if (findings_count_as_one(findings, &known->violation, violation)) return NULL;
  }
  Finding *finding = g_new(Finding, 1);
  *finding = (Finding){.violation = *violation, .moves = moves_new()};
  g_ptr_array_add(findings->findings, finding);
  return finding;
}

GPtrArray *findings_take(Findings *findings) {
  GPtrArray *taken = findings->findings;
  findings->findings = g_ptr_array_new_with_free_func(free_finding);
  return taken;
}

void findings_drop_known(Findings *findings, const GPtrArray *known) {
  for (guint i = 0; i < known->len; i++) {
    const Violation *violation = &((const Finding *)known->pdata[i])->violation;
    for (guint j = findings->findings->len; j-- > 0;) {
      const Finding *finding = findings->findings->pdata[j];
      if (findings_count_as_one(findings, &finding->violation, violation))
        g_ptr_array_remove_index(findings->findings, j);
    }
  }
}

void findings_note_end_result(Findings *findings, const EndResult *end_result) {
  g_hash_table_add(findings->outcomes, (void *)end_result->outcome);
  for (size_t i = 0; i < findings->scenario->routines[TASK_REACHABLE].count; i++)
    findings->reached[i] |= end_result->reached[i];
}

bool findings_end_search(const Findings *findings) {
  return !findings->thorough && findings->findings->len > 0;
}
