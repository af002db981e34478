#include "sim/search/semantics/split.h"

/* Symmetry copes with fewer. */
enum { MIN_SPLIT_COPIES = 6 };

bool split_suits(const Scenario *scenario) {
  const Routines *actors = &scenario->routines[TASK_ACTOR];
  for (size_t i = 0; i < actors->count; i++) {
    if (actors->items[i].multiplexed) return false;
  }
  return !scenario->serial && !scenario->expected;
}

void split_note_draw(const Scenario *scenario, const Routine *actor, SearchControl *control) {
  if (!scenario->may_split || actor->copies < MIN_SPLIT_COPIES || control->halt) return;
  control->wants_split = true;
  control_halt(control, STATUS_INCONCLUSIVE, NULL, 0, "the copies of %s draw ids", actor->title);
}

Scenario split_scenario(const Scenario *scenario, Arena *arena) {
  g_assert(split_suits(scenario));
  const Routines *actors = &scenario->routines[TASK_ACTOR];
  size_t total = 0;
  for (size_t i = 0; i < actors->count; i++) total += actors->items[i].copies;
  Routine *items = ARENA_NEW(arena, Routine, total);
  size_t count = 0;
  for (const Routine *actor = actors->items; actor < actors->items + actors->count; actor++) {
    for (uint32_t copy = 1; copy <= actor->copies; copy++, count++) {
      items[count] = *actor;
      items[count].index = count;
      items[count].copies = 1;
      if (actor->many) items[count].title = arena_format(arena, "actor '%s#%u'", actor->name, copy);
    }
  }
  Scenario split = *scenario;
  split.routines[TASK_ACTOR] = (Routines){items, count};
  return split;
}
