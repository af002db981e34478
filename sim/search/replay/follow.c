#include "sim/search/replay/follow.h"

static const char *hindrance(Walk *walk, Move move) {
  if (move.actor >= walk->world.store.count) return "has not begun";
  if (walk_has_finished(walk, move.actor)) return "has finished";
  if (!walk_branches(walk, move.actor, FAULT_NONE)) return "has to wait";
  return move.fault ? "cannot have that fault" : "does not have that choice";
}

bool follow_moves(Walk *walk, const GArray *moves, bool unfinished, Problem *problem) {
  for (guint i = 0; i < moves->len; i++) {
    Move move = g_array_index(moves, Move, i);
    if (walk_take(walk, move)) continue;
    const char *who =
        move.actor < walk->world.store.count ? walk->players[move.actor].name : "the delivery";
    return problem_set(problem, "the schedule no longer fits: at step %u, %s %s", i + 1, who,
                       hindrance(walk, move));
  }
  return walk_conclude(walk) || unfinished ||
         problem_set(problem,
                     "the schedule no longer fits: actors are still running after its "
                     "%u steps",
                     moves->len);
}

void follow_turns(Walk *walk, bool backwards) {
  const uint32_t count = (uint32_t)walk->trail->stage->seat_count;
  for (uint32_t i = 0; i < count; i++) {
    while (walk_take(walk, (Move){.actor = backwards ? count - 1 - i : i})) continue;
  }
  while (walk_on(walk)) continue;
}
