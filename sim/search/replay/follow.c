#include "sim/search/replay/follow.h"

static const char *why_disabled(Execution *execution, Move move) {
  if (move.actor >= execution->world.store.count) return "has not begun";
  if (execution_has_finished(execution, move.actor)) return "has finished";
  if (!execution_can_move(execution, move.actor)) return "has to wait";
  return move.fault ? "cannot have that fault" : "does not have that choice";
}

bool follow_moves(Execution *execution, const GArray *moves, bool unfinished, Problem *problem) {
  for (guint i = 0; i < moves->len; i++) {
    Move move = g_array_index(moves, Move, i);
    if (execution_take(execution, move)) continue;
    const char *who = move.actor < execution->world.store.count ? execution->actors[move.actor].name
                                                                : "the delivery";
    return problem_set(problem, "the schedule no longer fits: at step %u, %s %s", i + 1, who,
                       why_disabled(execution, move));
  }
  return execution_conclude(execution) || unfinished ||
         problem_set(problem,
                     "the schedule no longer fits: actors are still running after its "
                     "%u steps",
                     moves->len);
}

void follow_turns(Execution *execution, bool backwards) {
  const uint32_t count = (uint32_t)execution->executor->system->actor_count;
  for (uint32_t i = 0; i < count; i++) {
    while (execution_step(execution, backwards ? count - 1 - i : i)) continue;
  }
  while (execution_continue(execution)) continue;
}
