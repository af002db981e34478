#include "sim/search/replay/simplify.h"

enum { STEP_BUDGET = 100000 };

typedef struct Simplifier {
  Executor *executor;
  const Findings *findings;
  Finding *finding;
  size_t steps;
} Simplifier;

static Move move_at(const GArray *moves, guint index) {
  return g_array_index(moves, Move, index);
}

static uint64_t cost_of(const GArray *moves) {
  uint64_t faults = 0;
  for (guint i = 0; i < moves->len; i++) faults += move_at(moves, i).fault != FAULT_NONE;
  return (uint64_t)moves->len << 40 | faults << 24 | moves_count_switches(moves);
}

/* Makes those of the moves that can be made, and then lets the actors run on. */
static bool attempt_below(Simplifier *simplifier, const GArray *plan, uint64_t cost_to_beat) {
  Finding *finding = simplifier->finding;
  g_autoptr(Execution) execution =
      simplifier->steps < STEP_BUDGET ? execution_new(simplifier->executor, false) : NULL;
  if (!execution) return false;
  const Occurrence *occurrence =
      execution_find_occurrence(execution, simplifier->findings, &finding->violation);
  for (guint next = 0; !occurrence && execution->moves->len < finding->moves->len;) {
    if (next < plan->len)
      execution_take(execution, move_at(plan, next++));
    else if (!execution_continue(execution))
      break;
    occurrence = execution_find_occurrence(execution, simplifier->findings, &finding->violation);
  }
  simplifier->steps += execution->moves->len + execution->world.store.count;
  if (!occurrence) execution_conclude(execution);
  if (!execution_find_occurrence(execution, simplifier->findings, &finding->violation) ||
      cost_of(execution->moves) >= cost_to_beat)
    return false;
  g_array_unref(finding->moves);
  finding->moves = g_array_ref(execution->moves);
  return true;
}

static bool attempt(Simplifier *simplifier, const GArray *plan) {
  return attempt_below(simplifier, plan, cost_of(simplifier->finding->moves));
}

/* The same, for a plan that need only be no worse. */
static void attempt_equal(Simplifier *simplifier, const GArray *plan) {
  const GArray *moves = simplifier->finding->moves;
  const bool same = plan->len == moves->len && plan->len &&
                    memcmp(plan->data, moves->data, plan->len * sizeof(Move)) == 0;
  if (!same || !simplifier->finding->shortest) attempt_below(simplifier, plan, cost_of(moves) + 1);
}

/* The moves that are, or are not, by `actor`. The caller frees them. */
static GArray *moves_by(const GArray *moves, uint32_t actor, bool by_actor) {
  GArray *picked = moves_new();
  for (guint i = 0; i < moves->len; i++) {
    if ((move_at(moves, i).actor == actor) == by_actor)
      g_array_append_vals(picked, &g_array_index(moves, Move, i), 1);
  }
  return picked;
}

/* Lets one actor run before all the others, or else leaves it for last. */
static bool set_actor_aside(Simplifier *simplifier, uint32_t actor) {
  const GArray *moves = simplifier->finding->moves;
  g_autoptr(GArray) own = moves_by(moves, actor, true);
  g_autoptr(GArray) others = moves_by(moves, actor, false);
  if (own->len == 0 || others->len == 0) return false;
  return attempt(simplifier, others) ||
         attempt(simplifier, g_array_append_vals(own, others->data, others->len));
}

static bool drop_move(Simplifier *simplifier, guint index) {
  g_autoptr(GArray) plan = g_array_copy(simplifier->finding->moves);
  return attempt(simplifier, g_array_remove_index(plan, index));
}

/* Swaps the moves from `start` to `middle` with those from there to `end`. */
static bool swap_stretches(Simplifier *simplifier, guint start, guint middle, guint end) {
  GArray *moves = simplifier->finding->moves;
  g_autoptr(GArray) plan = g_array_remove_range(g_array_copy(moves), middle, end - middle);
  g_array_insert_vals(plan, start, &g_array_index(moves, Move, middle), end - middle);
  return attempt(simplifier, plan);
}

/* The first move from `index` on that is, or is not, by `actor`. */
static guint seek(const GArray *moves, guint index, uint32_t actor, bool by_actor) {
  while (index < moves->len && (move_at(moves, index).actor == actor) != by_actor) index++;
  return index;
}

/* Joins the stretch of one actor's moves that begins at `start` with that actor's next. */
static bool join_stretches(Simplifier *simplifier, guint start) {
  const GArray *moves = simplifier->finding->moves;
  uint32_t actor = move_at(moves, start).actor;
  if (start && move_at(moves, start - 1).actor == actor) return false;
  guint end = seek(moves, start, actor, false);
  guint next = seek(moves, end, actor, true);
  if (next == moves->len) return !simplifier->finding->shortest && drop_move(simplifier, end - 1);
  return swap_stretches(simplifier, start, end, next) ||
         swap_stretches(simplifier, end, next, seek(moves, next, actor, false));
}

/* Moves each actor that has no part in the race to the end, so that a long trace begins with it. */
static void postpone_bystanders(Simplifier *simplifier) {
  simplifier->steps = 0;
  for (uint32_t actor = 0; actor < simplifier->executor->system->actor_count; actor++) {
    g_autoptr(GArray) others = moves_by(simplifier->finding->moves, actor, false);
    g_autoptr(GArray) own = moves_by(simplifier->finding->moves, actor, true);
    attempt_equal(simplifier, g_array_append_vals(others, own->data, own->len));
  }
}

/* Numbers the copies of each riffle.times in the order in which they first move. */
static void renumber(Simplifier *simplifier) {
  const System *system = simplifier->executor->system;
  g_autoptr(GArray) plan = g_array_copy(simplifier->finding->moves);
  const ActorSlot *renamed[STORE_MAX_SESSIONS] = {0};
  bool taken[STORE_MAX_SESSIONS] = {0};
  for (guint i = 0; i < plan->len; i++) {
    uint32_t *actor = &g_array_index(plan, Move, i).actor;
    if (*actor >= system->actor_count) continue;
    for (size_t actor_slot = 0; !renamed[*actor]; actor_slot++) {
      if (taken[actor_slot] ||
          system->actor_slots[actor_slot].routine != system->actor_slots[*actor].routine)
        continue;
      renamed[*actor] = &system->actor_slots[actor_slot];
      taken[actor_slot] = true;
    }
    *actor = (uint32_t)(renamed[*actor] - system->actor_slots);
  }
  attempt_equal(simplifier, plan);
}

void simplify(Executor *executor, const Findings *findings, Finding *finding) {
  Simplifier simplifier = {executor, findings, finding, 0};
  if (finding->circling) return;
  for (bool improved = true; improved;) {
    improved = false;
    for (uint32_t actor = 0; actor < STORE_MAX_SESSIONS; actor++)
      improved |= set_actor_aside(&simplifier, actor);
    for (guint i = 0; i < finding->moves->len && simplifier.steps < STEP_BUDGET; i++) {
      bool faulty = move_at(finding->moves, i).fault != FAULT_NONE;
      improved |= (faulty && drop_move(&simplifier, i)) || join_stretches(&simplifier, i);
    }
  }
  if (!finding->shortest) postpone_bystanders(&simplifier);
  renumber(&simplifier);
}
