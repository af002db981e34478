#include "sim/tests/support_scenario.h"

const char *scenario_file(const char *source) {
  return scratch_file("s.lua", text_of("local riffle = require 'riffle' "
                                       "local on = load [[local riffle, store = ... "
                                       "return function(t) t.store, t.name = store, t.name or 's' "
                                       "riffle.scenario(t) end]] "
                                       "local firestore, postgres = on(riffle, 'firestore'), "
                                       "on(riffle, 'postgres') %s",
                                       source));
}

const char *results_of(Finished finished) {
  if (finished.status == 2) fail_msg("%s", finished.err);
  const char *text = "";
  json_t *outcomes = json_at(finished.json, "scenarios.0.outcomes");
  for (size_t i = 0; i < json_array_size(outcomes); i++)
    text =
        text_of("%s%s%s", text, i ? " " : "", json_text_at(json_array_get(outcomes, i), "results"));
  return text;
}
