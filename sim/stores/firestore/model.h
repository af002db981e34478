/* The inside of the Store that firestore_new returns. */
#ifndef SIM_STORES_FIRESTORE_MODEL_H
#define SIM_STORES_FIRESTORE_MODEL_H

#include "rules/syntax/ruleset.h"
#include "sim/stores/firestore/database.h"
#include "sim/stores/firestore/firestore.h"

/* What a pass can rest on. */
typedef enum Assumption {
  ASSUMES_PATIENCE,
  ASSUMES_FAIRNESS,
  ASSUMES_RANGE_LOCKS,
  ASSUMES_INDEXES,
  ASSUMES_VALIDATION,
  ASSUMPTION_COUNT
} Assumption;

typedef struct FirestoreModel {
  Store store;
  riffle_pool *pool;
  bool optimistic;
  bool impatient;
  StoreShortcuts shortcuts;
  Ruleset *ruleset; /* or NULL */
  RulesCoverage *coverage;
  const Triggers *triggers;
  GHashTable *views; /* Selection -> QueryView */
  GArray *events;    /* those of the step under way */
  bool assumes[ASSUMPTION_COUNT];
} FirestoreModel;

#endif
