/* The model of Firestore. docs/firestore.md says what it supports and where it differs. */
#ifndef SIM_STORES_FIRESTORE_FIRESTORE_H
#define SIM_STORES_FIRESTORE_FIRESTORE_H

#include "rules/eval/coverage.h"
#include "sim/stores/store.h"

typedef struct FirestoreOptions {
  bool optimistic;             /* for server transactions; those of web clients always are */
  bool impatient;              /* a contended transaction may be aborted without a deadlock */
  const char *rules_path;      /* the rules for web clients, or NULL */
  RulesCoverage *coverage;     /* where to count what the rules evaluate, or NULL */
  const char *const *triggers; /* path patterns such as "waves/{id}" */
  size_t trigger_count;
  StoreShortcuts shortcuts;
} FirestoreOptions;

/* NULL if the rules do not compile or a pattern is malformed. */
Store *firestore_new(riffle_pool *pool, const FirestoreOptions *options, Problem *problem);

/* The rules in force. Each part may be NULL, and stays its giver's. */
typedef struct Enforcement {
  const Ruleset *ruleset;
  RulesCoverage *coverage;
  GString *explanations; /* gains the reason for each verdict */
  const char *database;  /* its id, if that is not (default) */
} Enforcement;

/* For a server: judges the calls to come by these rules. */
void firestore_enforce(Store *store, Enforcement enforced);

#endif
