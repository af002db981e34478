/* Searches one scenario, and reports as the JSON that docs/command-line.md describes. */
#ifndef SIM_SEARCH_SEARCH_H
#define SIM_SEARCH_SEARCH_H

#include "sim/base/value_json.h"
#include "sim/search/actor/control.h"
#include "sim/search/options.h"
#include "sim/search/scenario.h"
#include "sim/stores/store.h"

/* How to get the scenario's store, empty. */
typedef struct Stores {
  Store *(*open_model)(void *context, StoreShortcuts shortcuts, Problem *problem);
  Store *(*open_server)(void *context, Problem *problem); /* NULL: use the model */
  void *context;
} Stores;

typedef struct SearchRequest {
  const Scenario *scenario;
  Program *program;
  riffle_pool *pool;
  SearchControl *control;
  Stores stores;
  SearchOptions options;
} SearchRequest;

json_t *search_to_new_report(const SearchRequest *wanted);

/* The report of a scenario that ended with this problem before it could be searched. */
json_t *search_new_halted_report(const char *name, const char *file, Status status,
                                 const Problem *problem);

#endif
