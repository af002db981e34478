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
  ASSUMES_OWN_TIMES,
  ASSUMPTION_COUNT
} Assumption;

typedef struct FirestoreModel {
  Store store;
  riffle_pool *pool;
  bool optimistic;
  bool impatient;
  StoreShortcuts shortcuts;
  bool keeps_times; /* update times tell states apart, so it starts only when a call uses them */
  Ruleset *loaded;  /* from `rules_path`, or NULL */
  Enforcement enforced;
  const Triggers *triggers;
  GHashTable *views; /* Selection -> QueryView */
  GArray *events;    /* those of the step under way */
  bool assumes[ASSUMPTION_COUNT];
} FirestoreModel;

#endif
