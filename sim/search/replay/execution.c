#include "sim/search/replay/execution.h"

#include "sim/base/pool.h"
#include "sim/search/semantics/connections.h"

Executor *executor_new(System *system, CheckerOptions options) {
  if (!system) return NULL;
  Executor *executor = g_new(Executor, 1);
  *executor = (Executor){.system = system,
                         .checker = checker_new(system, options),
                         .trie = trie_new(&system->runner, (TrieOptions){0})};
  return executor;
}

void executor_free(Executor *executor) {
  if (!executor) return;
  trie_free(executor->trie);
  checker_free(executor->checker);
  system_free(executor->system);
  g_free(executor);
}

static void note_violations(Execution *execution, const Violation *violations, size_t count) {
  for (size_t i = 0; i < count; i++) {
    Occurrence occurrence = {violations[i], execution->moves->len};
    g_array_append_val(execution->occurrences, occurrence);
  }
}

static void check_step(Execution *execution, const World *before) {
  const Violations *violations =
      checker_check_step(execution->executor->checker, before, &execution->world, NULL);
  if (violations) note_violations(execution, violations->items, violations->count);
}

/* Runs the actor on to its next turn. The first `answer` is NULL. */
static bool advance(Execution *execution, RunningActor *running, const riffle_answer *answer) {
  Trie *trie = execution->executor->trie;
  const Turn *turn = run_repeat(running->run, answer);
  if (!turn) return false;
  answer = answer ? trie_answer(trie, answer) : NULL;
  if (!trie_find(trie, running->task, running->node, answer) &&
      !run_left_variables_alone(running->run))
    return false;
  running->node = trie_record(trie, running->task, running->node, answer, turn);
  running->turn = *turn;
  if (turn_is_error(turn)) {
    Violation error =
        violation_of_error(execution->executor->system->pool, running->task.routine, turn);
    note_violations(execution, &error, 1);
  }
  return running->node != NULL;
}

static bool add_running_actor(Execution *execution, Task task, const char *name) {
  System *system = execution->executor->system;
  size_t *count = &execution->world.store.count;
  if (!system_has_room(system, *count + 1, task.routine)) return false;
  if (!name)
    name =
        riffle_format(system->pool, "%s +%zu", task.routine->name, *count - system->actor_count + 1)
            ->text;
  execution->actors =
      g_renew(RunningActor, execution->actors, MAX(*count + 1, system->actor_count));
  RunningActor *running = &execution->actors[(*count)++];
  *running = (RunningActor){.task = task, .name = name, .run = run_new(&system->runner, task)};
  return advance(execution, running, NULL);
}

Execution *execution_new(Executor *executor, bool tracing) {
  System *system = executor->system;
  if (system->store->live && executor->used) {
    if (!system_set_up(system)) return NULL;
    /* The setup may have drawn other ids this time, so earlier runs say nothing of these. */
    trie_free(executor->trie);
    executor->trie = trie_new(&system->runner, (TrieOptions){0});
  }
  executor->used = true;
  g_autoptr(Execution) execution = g_new(Execution, 1);
  *execution = (Execution){
      .executor = executor,
      .world = {{system->start.store.shared, execution->sessions, 0}, system->start.environment},
      .moves = moves_new(),
      .occurrences = g_array_new(FALSE, FALSE, sizeof(Occurrence)),
      .steps = tracing ? g_array_new(FALSE, FALSE, sizeof(TraceStep)) : NULL};
  check_step(execution, &system->start);
  for (const ActorSlot *actor_slot = system->actor_slots;
       actor_slot < system->actor_slots + system->actor_count; actor_slot++) {
    if (!add_running_actor(execution, (Task){.routine = actor_slot->routine}, actor_slot->name))
      return NULL;
  }
  return g_steal_pointer(&execution);
}

void execution_free(Execution *execution) {
  if (!execution) return;
  for (size_t i = 0; i < execution->world.store.count; i++) run_free(execution->actors[i].run);
  g_free(execution->actors);
  g_array_unref(execution->moves);
  g_array_unref(execution->occurrences);
  if (execution->steps) g_array_unref(execution->steps);
  g_free(execution);
}

bool execution_has_finished(const Execution *execution, uint32_t actor) {
  const Mover mover = execution_mover(execution, actor);
  return mover_has_finished(&mover);
}

bool execution_is_finished(const Execution *execution) {
  for (uint32_t actor = 0; actor < execution->world.store.count; actor++) {
    if (!execution_has_finished(execution, actor)) return false;
  }
  return true;
}

Mover execution_mover(const Execution *execution, uint32_t actor) {
  const RunningActor *running = &execution->actors[actor];
  StorePhase phase = system_phase(execution->executor->system, &execution->world, actor);
  return (Mover){actor, running->task.routine, &running->turn, running->calls_answered == 0, phase,
                 0};
}

static size_t list_enabled(const Execution *execution, EnabledMove *moves) {
  if (execution->executor->system->control->halt) return 0;
  Mover movers[STORE_MAX_SESSIONS];
  for (uint32_t actor = 0; actor < execution->world.store.count; actor++)
    movers[actor] = execution_mover(execution, actor);
  return enabled_moves(&execution->world, movers, execution->executor->serial, moves);
}

static bool is_enabled(const Execution *execution, uint32_t actor, Fault fault) {
  EnabledMove moves[MAX_ENABLED_MOVES];
  for (size_t i = list_enabled(execution, moves); i-- > 0;) {
    if (moves[i].slot == actor && moves[i].fault == fault) return true;
  }
  return false;
}

static size_t count_transitions(Execution *execution, Mover mover, Fault fault) {
  System *system = execution->executor->system;
  const World *world = &execution->world;
  /* On a real server a move cannot be tried without making it. */
  if (system->store->live && request_reaches_store(system_request(mover, fault)))
    return connections_phase(system, world->store, mover.slot, mover.connection) != STORE_IN_FLIGHT;
  return system_move(system, world, mover, fault, NULL).count;
}

static void append_moves(Execution *execution, EnabledMove enabled, GArray *moves) {
  Mover mover = execution_mover(execution, enabled.slot);
  uint8_t connections[STORE_MAX_SESSIONS];
  const size_t count = connections_of_move(execution->executor->system, &execution->world, &mover,
                                           enabled.fault, connections);
  for (size_t i = 0; i < count; i++) {
    mover.connection = connections[i];
    const size_t branches = count_transitions(execution, mover, enabled.fault);
    for (Move move = {enabled.slot, enabled.fault, 0, connections[i]}; move.branch < branches;
         move.branch++)
      g_array_append_val(moves, move);
  }
}

void execution_list_moves_of(Execution *execution, uint32_t actor, Fault fault, GArray *moves) {
  g_array_set_size(moves, 0);
  if (is_enabled(execution, actor, fault))
    append_moves(execution, (EnabledMove){actor, fault}, moves);
}

bool execution_can_move(Execution *execution, uint32_t actor) {
  g_autoptr(GArray) moves = moves_new();
  execution_list_moves_of(execution, actor, FAULT_NONE, moves);
  return moves->len > 0;
}

void execution_list_moves(Execution *execution, GArray *moves) {
  EnabledMove enabled[MAX_ENABLED_MOVES];
  const size_t count = list_enabled(execution, enabled);
  g_array_set_size(moves, 0);
  for (size_t i = 0; i < count; i++) append_moves(execution, enabled[i], moves);
}

void execution_blockers(const Execution *execution, uint32_t actor, size_t connection,
                        bool *blockers) {
  Mover mover = execution_mover(execution, actor);
  mover.connection = connection;
  connections_blockers(execution->executor->system, execution->world.store, &mover, blockers);
}

static bool apply(Execution *execution, Move move, const Transition *effect) {
  const World before = execution->world;
  memcpy(execution->sessions, effect->world.store.sessions, before.store.count * sizeof(void *));
  execution->world.store.shared = effect->world.store.shared;
  execution->world.environment = effect->world.environment;
  g_array_append_val(execution->moves, move);
  if (effect->published) check_step(execution, &before);
  RunningActor *running = &execution->actors[move.actor];
  if (move.fault == FAULT_REDELIVERY) return add_running_actor(execution, running->task, NULL);

  running->in_flight = !effect->answered && move.fault != FAULT_CRASH;
  if (move.fault == FAULT_CRASH) {
    running->turn = (Turn){.kind = TURN_CRASHED};
  } else if (effect->answered && running->turn.kind == TURN_CALL) {
    running->calls_answered++;
    const riffle_answer answer = turn_answer(execution->executor->system->pool, &running->turn,
                                             move.connection, effect->answer);
    if (!advance(execution, running, &answer)) return false;
  }
  const Routine *triggers = execution->executor->system->scenario->routines[TASK_TRIGGER].items;
  for (size_t i = 0; i < effect->event_count; i++) {
    const StoreEvent *event = &effect->events[i];
    if (!add_running_actor(
            execution, (Task){.routine = &triggers[event->trigger], .argument = event->data}, NULL))
      return false;
  }
  return true;
}

bool execution_take(Execution *execution, Move move) {
  System *system = execution->executor->system;
  if (!is_enabled(execution, move.actor, move.fault)) return false;
  Mover mover = execution_mover(execution, move.actor);
  uint8_t connections[STORE_MAX_SESSIONS];
  const size_t count =
      connections_of_move(system, &execution->world, &mover, move.fault, connections);
  if (move.connection >= STORE_MAX_SESSIONS || !memchr(connections, (int)move.connection, count))
    return false;
  mover.connection = move.connection;
  const bool resumed = connections_phase(system, execution->world.store, move.actor,
                                         move.connection) >= STORE_IN_FLIGHT;
  Transitions effects = system_move(system, &execution->world, mover, move.fault, NULL);
  g_assert(!system->restart);
  if (move.branch >= effects.count) return false;
  const Transition effect = effects.items[move.branch];
  const RunningActor before = execution->actors[move.actor];
  const riffle_request request = *system_request(mover, move.fault);
  if (!apply(execution, move, &effect) || system->control->halt) return false;
  if (!execution->steps) return true;
  TraceStep step = {.move = move,
                    .request = request,
                    .call = before.calls_answered,
                    .resumed = resumed,
                    .answered = effect.answered,
                    .answer = effect.answer,
                    .choice = effect.choice,
                    .lines = effect.lines,
                    .next = execution->actors[move.actor].turn,
                    .state = execution->world.store};
  step.state.sessions =
      pool_blob(system->pool, execution->sessions, step.state.count * sizeof(void *));
  if (execution->actors[move.actor].in_flight)
    execution_blockers(execution, move.actor, move.connection, step.blockers);
  g_array_append_val(execution->steps, step);
  return true;
}

bool execution_step(Execution *execution, uint32_t actor) {
  if (actor >= execution->world.store.count) return false;
  const Mover mover = execution_mover(execution, actor);
  uint8_t connections[STORE_MAX_SESSIONS];
  const size_t count = connections_of_move(execution->executor->system, &execution->world, &mover,
                                           FAULT_NONE, connections);
  for (size_t i = 0; i < count; i++) {
    if (execution_take(execution, (Move){.actor = actor, .connection = connections[i]}))
      return true;
  }
  return false;
}

bool execution_continue(Execution *execution) {
  size_t count = execution->world.store.count;
  guint made = execution->moves->len;
  size_t last = made ? g_array_index(execution->moves, Move, made - 1).actor : 0;
  for (size_t i = 0; i < count; i++) {
    if (execution_step(execution, (uint32_t)((last + i) % count))) return true;
  }
  return false;
}

bool execution_conclude(Execution *execution) {
  const Turn *turns[STORE_MAX_SESSIONS];
  for (uint32_t actor = 0; actor < execution->world.store.count; actor++) {
    if (execution_can_move(execution, actor)) return false;
    turns[actor] = &execution->actors[actor].turn;
  }
  if (execution->executor->system->control->halt) return false;
  if (!execution_is_finished(execution)) {
    Violation stuck = violation_of_stuck(execution->executor->system->scenario);
    note_violations(execution, &stuck, 1);
    return true;
  }
  execution->end_result = checker_check_end(execution->executor->checker, &execution->world, turns);
  const Violations *violations = execution->end_result ? execution->end_result->violations : NULL;
  if (violations) note_violations(execution, violations->items, violations->count);
  return true;
}

const Occurrence *execution_find_occurrence(const Execution *execution, const Findings *findings,
                                            const Violation *violation) {
  for (guint i = 0; i < execution->occurrences->len; i++) {
    const Occurrence *occurrence = &g_array_index(execution->occurrences, Occurrence, i);
    if (findings_count_as_one(findings, &occurrence->violation, violation)) return occurrence;
  }
  return NULL;
}

void execution_report(const Execution *execution, Findings *findings) {
  if (execution->end_result) findings_note_end_result(findings, execution->end_result);
  for (guint i = 0; i < execution->occurrences->len; i++) {
    const Occurrence *occurrence = &g_array_index(execution->occurrences, Occurrence, i);
    Finding *finding = findings_note_violation(findings, &occurrence->violation);
    if (finding)
      g_array_append_vals(finding->moves, execution->moves->data, (guint)occurrence->moves);
  }
}
