#include "sim/search/graph/stubborn.h"

#include <string.h>

/* An actor that has not finished. */
typedef struct Candidate {
  const TrieNode *node;
  const uint64_t *future;
  const EnabledMove *moves;
  size_t move_count;
  StepAccesses *usual; /* its step elsewhere, or NULL */
                       /* The rest is known once its steps have been tried, or guessed. */
  bool tried;
  bool guessed;
  bool can_move; /* without a fault */
  bool makes_urgent;
  SlotSet needs; /* those who must be in a stubborn set with it */
} Candidate;

typedef struct Choice {
  Graph *graph;
  WorldNode *world_node;
  bool guesses; /* a step that the store has not run in this world is taken to be the usual one */
  size_t count;
  uint8_t slots[STORE_MAX_SESSIONS];
  Candidate candidates[STORE_MAX_SESSIONS]; /* by slot */
} Choice;

static void add_rivals_of_step(Choice *choice, StepAccesses *step, SlotSet *needs) {
  conflicts_resolve(futures_conflicts(choice->graph->futures), step);
  for (const ConflictWord *word = step->words; word < step->words + step->word_count; word++) {
    for (size_t i = 0; i < choice->count; i++) {
      const size_t slot = choice->slots[i];
      if (choice->candidates[slot].future[word->index] & word->bits) slot_set_add(needs, slot);
    }
  }
}

static void anticipate(Choice *choice, size_t mover, Anticipation anticipation, SlotSet *needs) {
  Futures *futures = choice->graph->futures;
  const uint64_t *rivals = futures_rivals(futures, choice->candidates[mover].node, anticipation);
  for (size_t i = 0; rivals && i < choice->count; i++) {
    const size_t slot = choice->slots[i];
    if (futures_intersect(futures, choice->candidates[slot].future, rivals))
      slot_set_add(needs, slot);
  }
}

static void guess_step(Choice *choice, size_t slot) {
  Candidate *candidate = &choice->candidates[slot];
  for (size_t i = 0; candidate->usual->needed && i < choice->count; i++) {
    const StepAccesses *other = choice->candidates[choice->slots[i]].usual;
    if (choice->slots[i] == slot || !other || !conflicts_blocks(other, candidate->usual)) continue;
    slot_set_add(&candidate->needs, choice->slots[i]);
    return;
  }
  candidate->can_move = true;
  add_rivals_of_step(choice, candidate->usual, &candidate->needs);
}

static const Candidate *try_steps(Choice *choice, size_t slot) {
  Candidate *candidate = &choice->candidates[slot];
  if (candidate->tried && (choice->guesses || !candidate->guessed)) return candidate;
  candidate->tried = true;
  candidate->can_move = candidate->makes_urgent = false;
  candidate->needs = (SlotSet){0};
  candidate->guessed = choice->guesses && candidate->usual && !candidate->usual->keeps_snapshot &&
                       !candidate->usual->entangled &&
                       !world_node_step(choice->world_node, slot, candidate->node, FAULT_NONE);
  if (candidate->guessed) {
    guess_step(choice, slot);
    return candidate;
  }
  bool entangled = choice->world_node->slots[slot].phase != STORE_IDLE;
  for (size_t i = 0; i < candidate->move_count; i++) {
    const Fault fault = candidate->moves[i].fault;
    const CachedStep *step =
        graph_step(choice->graph, choice->world_node, slot, candidate->node, fault);
    if (!step) break;
    candidate->can_move |= step->count && !fault;
    candidate->makes_urgent |= step->makes_urgent;
    entangled |= step->accesses->entangled || step->accesses->keeps_snapshot;
    add_rivals_of_step(choice, step->accesses, &candidate->needs);
    if (step->blocker != FOOTPRINT_NO_BLOCKER)
      slot_set_add(&candidate->needs, (size_t)step->blocker);
    if (step->accesses->keeps_snapshot)
      anticipate(choice, slot, ANTICIPATE_RECALLED, &candidate->needs);
  }
  if (entangled) anticipate(choice, slot, ANTICIPATE_ENTANGLED, &candidate->needs);
  /* An actor that begins then runs to its end, all as one step. */
  if (choice->graph->policy.serial) anticipate(choice, slot, ANTICIPATE_ALL, &candidate->needs);
  return candidate;
}

/* A set on its way to being stubborn. */
typedef struct Closure {
  SlotSet set;
  uint8_t members[STORE_MAX_SESSIONS];
  size_t count;
  size_t tried;  /* how many of the members have had their needs added */
  size_t movers; /* among those, not counting twins */
  bool makes_urgent;
} Closure;

static void include(Closure *closure, const SlotSet *needs) {
  for (size_t i = 0; i < SLOT_SET_WORDS; i++) {
    for (uint64_t fresh = needs->words[i] & ~closure->set.words[i]; fresh; fresh &= fresh - 1)
      closure->members[closure->count++] = (uint8_t)(i * 64 + (size_t)__builtin_ctzll(fresh));
    closure->set.words[i] |= needs->words[i];
  }
}

static bool repeats_previous(const Choice *choice, size_t slot) {
  return choice->world_node->slots[slot].twin &&
         choice->candidates[slot].node->leader == choice->candidates[slot - 1].node->leader;
}

/*
 * What urgent sessions do next is part of the step that made them so. They are the mover and
 * members that wait, and their futures stand in for it.
 */
static void include_rivals_of_urgent(Choice *choice, Closure *closure) {
  SlotSet needs = {0};
  for (size_t i = 0; i < closure->count; i++) {
    const size_t slot = closure->members[i];
    if (choice->candidates[slot].makes_urgent ||
        choice->world_node->slots[slot].phase == STORE_IN_FLIGHT)
      anticipate(choice, slot, ANTICIPATE_ALL, &needs);
  }
  include(closure, &needs);
}

/* Returns false once the set has as many movers as `limit`. */
static bool close_set(Choice *choice, size_t seed, size_t limit, Closure *closure) {
  closure->set = (SlotSet){0};
  closure->members[0] = (uint8_t)seed;
  closure->count = 1;
  closure->tried = closure->movers = 0;
  closure->makes_urgent = false;
  slot_set_add(&closure->set, seed);
  while (closure->tried < closure->count) {
    const size_t slot = closure->members[closure->tried++];
    const Candidate *candidate = try_steps(choice, slot);
    closure->movers += candidate->can_move && !repeats_previous(choice, slot);
    if (closure->movers >= limit) return false;
    closure->makes_urgent |= candidate->makes_urgent;
    include(closure, &candidate->needs);
    if (closure->makes_urgent && closure->tried == closure->count)
      include_rivals_of_urgent(choice, closure);
  }
  return true;
}

static void list_candidates(Choice *choice, const uint32_t *state, const EnabledMove *moves,
                            size_t count) {
  for (size_t slot = 0; slot < choice->world_node->world.store.count; slot++)
    choice->candidates[slot].node = graph_node(choice->graph, state, slot);
  choice->count = 0;
  for (const EnabledMove *move = moves; move < moves + count; move++) {
    Candidate *candidate = &choice->candidates[move->slot];
    if (move == moves || move->slot != move[-1].slot) {
      choice->slots[choice->count++] = (uint8_t)move->slot;
      candidate->future = futures_of(choice->graph->futures, candidate->node);
      candidate->usual = futures_usual_step(choice->graph->futures, candidate->node,
                                            choice->world_node->world.store.sessions[move->slot]);
      candidate->moves = move;
      candidate->move_count = 0;
      candidate->tried = false;
    }
    candidate->move_count++;
  }
}

/* The actor from which the set with the fewest movers grows, or SIZE_MAX if none can move. */
static size_t best_seed(Choice *choice) {
  size_t best = SIZE_MAX;
  size_t fewest = SIZE_MAX;
  for (size_t i = 0; i < choice->count && fewest > 1; i++) {
    const size_t seed = choice->slots[i];
    Closure closure;
    if (repeats_previous(choice, seed) || !try_steps(choice, seed)->can_move ||
        !close_set(choice, seed, fewest, &closure))
      continue;
    fewest = closure.movers;
    best = seed;
  }
  return best;
}

/* Running the store costs most, so guesses pick the seed. The set itself rests on none. */
bool stubborn_choose(Graph *graph, const uint32_t *state, const EnabledMove *moves, size_t count,
                     SlotSet *chosen) {
  if (count == 0 || moves[0].slot == moves[count - 1].slot) return false;
  Choice choice;
  choice.graph = graph;
  choice.world_node = graph_world(graph, state);
  g_assert(!choice.world_node->has_urgent);
  list_candidates(&choice, state, moves, count);
  choice.guesses = !graph->policy.serial;
  size_t seed = best_seed(&choice);
  choice.guesses = false;
  if (seed == SIZE_MAX || !try_steps(&choice, seed)->can_move) seed = best_seed(&choice);
  if (seed == SIZE_MAX) return false;
  Closure closure;
  close_set(&choice, seed, SIZE_MAX, &closure);
  *chosen = closure.set;
  return closure.count < choice.count && !graph->system->control->halt;
}

static bool has_rival(Graph *graph, const WorldNode *world_node, const uint32_t *nodes, size_t slot,
                      StepAccesses *step) {
  conflicts_resolve(futures_conflicts(graph->futures), step);
  for (size_t other = 0; other < world_node->world.store.count; other++) {
    const TrieNode *node = graph->nodes_by_id->pdata[nodes[other]];
    if (other == slot || (!node->call && world_node->slots[other].phase == STORE_IDLE)) continue;
    if (conflicts_meet(step, futures_of(graph->futures, node))) return true;
  }
  return false;
}

const CachedStep *stubborn_lone_step(Graph *graph, WorldNode *world_node, const uint32_t *nodes,
                                     size_t slot) {
  g_assert(!world_node->has_faults && !world_node->has_urgent);
  const TrieNode *node = graph->nodes_by_id->pdata[nodes[slot]];
  if (!world_node_step(world_node, slot, node, FAULT_NONE)) {
    StepAccesses *usual =
        futures_usual_step(graph->futures, node, world_node->world.store.sessions[slot]);
    if (usual && has_rival(graph, world_node, nodes, slot, usual)) return NULL;
  }
  const CachedStep *step = graph_step(graph, world_node, slot, node, FAULT_NONE);
  if (!step || step->count != 1 || step->makes_urgent || step->accesses->keeps_snapshot)
    return NULL;
  if (has_rival(graph, world_node, nodes, slot, step->accesses)) return NULL;
  return futures_rivals(graph->futures, node, ANTICIPATE_ENTANGLED) ? NULL : step;
}
