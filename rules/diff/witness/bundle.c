#include "rules/diff/witness/bundle.h"

#include "rules/diff/witness/renaming.h"

#include <stdlib.h>
#include <string.h>

typedef struct Files {
  const Ruleset *before;
  const Ruleset *after;
} Files;

static Claim claim_of(Files files, const json_t *request) {
  bool loosens = strcmp(json_text(request, "expect"), "allow") == 0;
  return (Claim){loosens ? files.after : files.before, loosens ? files.before : files.after,
                 .demand = DEMAND_NOTHING};
}

static bool confirms(Files files, json_t *documents, json_t *request) {
  g_autoptr(json_t) witness = json_pack("{sOs[O]}", "documents", documents, "cases", request);
  return witness_confirm(claim_of(files, request), witness);
}

/* Adds the witness to the suite if all the cases then still hold. */
static bool try_adding(Files files, json_t *suite, const json_t *witness) {
  json_t *known = json_object_get(suite, "documents");
  json_t *cases = json_object_get(suite, "cases");
  g_autoptr(json_t) documents = json_copy(known);
  json_object_update_missing(documents, json_object_get(witness, "documents"));
  bool holds = confirms(files, documents, witness_case(witness));
  for (size_t i = 0;
       holds && json_object_size(documents) > json_object_size(known) && i < json_array_size(cases);
       i++)
    holds = confirms(files, documents, json_array_get(cases, i));
  if (!holds) return false;
  json_object_set(suite, "documents", documents);
  json_array_append(cases, witness_case(witness));
  return true;
}

json_t *witness_suites_new(const json_t *report, const Ruleset *before, const Ruleset *after) {
  Files files = {before, after};
  json_t *suites = json_array();
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    const json_t *witness = json_object_get(change, "witness");
    if (!witness) continue;
    /* Even where nothing clashes, sharing an id could turn one case's create into an update. */
    g_autoptr(json_t) renamed = index ? witness_renamed_new(claim_of(files, witness_case(witness)),
                                                            witness, index + 1, true)
                                      : json_deep_copy(witness);
    size_t place = 0;
    while (place < json_array_size(suites) &&
           !try_adding(files, json_array_get(suites, place), renamed))
      place++;
    if (place == json_array_size(suites)) json_array_append(suites, renamed);
  }
  return suites;
}
