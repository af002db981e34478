#include "sim/search/semantics/system.h"

#include "sim/base/pool.h"
#include "sim/search/semantics/changes.h"
#include "sim/search/semantics/connections.h"
#include "sim/search/semantics/origin.h"
#include "sim/search/semantics/split.h"

static const riffle_request CLOSE = {.op = RIFFLE_OP_CLOSE};

static void assign_slots(System *system) {
  const Routines *actors = &system->scenario->routines[TASK_ACTOR];
  Arena *arena = pool_arena(system->pool);
  ActorSlot *actor_slots = ARENA_NEW(arena, ActorSlot, STORE_MAX_SESSIONS);
  for (const Routine *actor = actors->items; actor < actors->items + actors->count; actor++) {
    if (actor->multiplexed) system->width = 1;
    for (uint32_t copy = 1; copy <= actor->copies; copy++) {
      const char *name =
          actor->many ? arena_format(arena, "%s#%u", actor->name, copy) : actor->name;
      actor_slots[system->actor_count++] = (ActorSlot){actor, name};
    }
  }
  system->actor_slots = actor_slots;
}

System *system_new(const Scenario *scenario, Program *program, Store *store, riffle_pool *pool,
                   SearchControl *control) {
  g_autoptr(System) system = g_new(System, 1);
  *system = (System){.scenario = scenario,
                     .pool = pool,
                     .control = control,
                     .store = store,
                     .runner = {pool, program, store->kind, control, NULL},
                     .scratch = arena_new(),
                     .effects = g_array_new(FALSE, FALSE, sizeof(Transition))};
  assign_slots(system);
  store->looks_back = scenario->routines[TASK_ALWAYS].count > 0;
  return system_set_up(system) ? g_steal_pointer(&system) : NULL;
}

void system_free(System *system) {
  if (!system) return;
  runner_clear(&system->runner);
  if (!system->store->kept) system->store->methods->free(system->store);
  arena_free(system->scratch);
  g_array_unref(system->effects);
  g_free(system);
}

StorePhase system_phase(const System *system, const World *world, size_t slot) {
  StorePhase phase = connections_phase(system, world->store, slot, 0);
  for (size_t i = 1; i < system->width; i++) {
    const StorePhase other = connections_phase(system, world->store, slot, i);
    phase = MAX(phase, other);
  }
  return phase;
}

const riffle_request *system_request(Mover mover, Fault fault) {
  const Turn *turn = mover.turn;
  if (turn->kind != TURN_CALL || fault == FAULT_CRASH) return &CLOSE;
  for (size_t i = 0; i < turn->call_count; i++) {
    if (turn->calls[i].connection == mover.connection) return &turn->calls[i].request;
  }
  return &turn->request;
}

/* Moves ------------------------------------------------------------------------------------- */

typedef struct Collector {
  System *system;
  const Environment *environment;
  size_t slots;
} Collector;

static void collect(StoreStep *step, const StoreSuccessor *successor) {
  const Collector *collector = step->context;
  Arena *scratch = collector->system->scratch;
  g_assert(successor->state.count == step->state.count);
  const StoreState state = connections_gather(collector->system, successor->state, collector->slots,
                                              ARENA_NEW(scratch, const void *, collector->slots));
  Transition effect = {.world = {state, collector->environment},
                       .answered = successor->answered,
                       .published = successor->committed,
                       .answer = successor->answer,
                       .event_count = successor->event_count,
                       .skipped_pauses = successor->skipped_pauses,
                       .lines = successor->lines,
                       .choice = successor->choice};
  const System *system = collector->system;
  for (size_t i = 0; system->habits && i < effect.event_count; i++)
    habits_note_firing(
        system->habits,
        &system->scenario->routines[TASK_TRIGGER].items[successor->events[i].trigger]);
  if (effect.event_count)
    effect.events = arena_copy(pool_arena(collector->system->pool), successor->events,
                               effect.event_count * sizeof *effect.events);
  g_array_append_val(collector->system->effects, effect);
}

static bool has_uncommitted_writes(const System *system, const World *world, size_t slot) {

  g_autoptr(GArray) holdings = g_array_new(FALSE, FALSE, sizeof(StoreHolding));
  connections_holdings(system, world->store, slot, holdings);
  for (guint i = 0; i < holdings->len; i++) {
    if (g_array_index(holdings, StoreHolding, i).kind == STORE_DRAFT) return true;
  }
  return false;
}

static void step_store(System *system, const World *world, Mover mover, Fault fault,
                       Footprint *footprint) {
  static const StoreRole ROLES[TASK_KINDS] = {[TASK_SETUP] = STORE_SETUP,
                                              [TASK_INVARIANT] = STORE_CHECK,
                                              [TASK_ALWAYS] = STORE_CHECK,
                                              [TASK_REACHABLE] = STORE_CHECK,
                                              [TASK_OBSERVE] = STORE_CHECK};
  static const StoreFault FAULTS[FAULT_KINDS] = {
      [FAULT_ABORT] = STORE_ABORT, [FAULT_LOST_REPLY] = STORE_LOST_REPLY};
  const riffle_request *request = system_request(mover, fault);
  Collector collector = {system, environment_spend(system->pool, world->environment, fault),
                         world->store.count};
  if (request == &CLOSE && fault == FAULT_NONE && mover.routine->kind == TASK_ACTOR &&
      has_uncommitted_writes(system, world, mover.slot))
    collector.environment =
        environment_note_left_open(system->pool, collector.environment, mover.routine);
  const void *sessions[STORE_MAX_SESSIONS];
  StoreStep step = {.state = connections_spread(system, world->store, sessions),
                    .slot =
                        connections_index(system, world->store.count, mover.slot, mover.connection),
                    .actor = mover.routine->title,
                    .request = request,
                    .now = world->environment->now,
                    .still_clock = system->still_clock,
                    .reversed_ids = world->environment->reversed_ids,
                    .role = ROLES[mover.routine->kind],
                    .fault = FAULTS[fault],
                    .footprint = footprint,
                    .problem = &system->control->problem,
                    .yield = collect,
                    .context = &collector};
  control_begin(system->control, ACTIVITY_STORE, mover.routine->title, request->file,
                request->line);
  system->store->methods->step(system->store, &step);
  control_end(system->control);
  system->restart |= step.restart;
  system->gave_ids |= step.gave_ids;
  if (step.drew_id) split_note_draw(system->scenario, mover.routine, system->control);
  if (footprint && footprint->blocker != FOOTPRINT_NO_BLOCKER)
    footprint->blocker =
        (int)connections_owner(system, world->store.count, (size_t)footprint->blocker);
  system->read_sequence |= step.read_sequence;
  origin_place_problem(system->runner.program, request, step.problem);
  if (!request->file) origin_name_caller(mover.routine, request, step.problem);
  control_adopt_problem(system->control, request->file, request->line);
}

static void serve_seed(System *system, const World *world, const Routine *routine) {
  const Scenario *scenario = system->scenario;
  const bool is_moved = scenario->id_supply == IDS_ALL_MOVED;
  system->gave_ids = system->gave_seeds = true;
  for (int64_t i = 1; i <= routine->copies; i++) {
    const int64_t number = is_moved ? STORE_MAX_SESSIONS + i : i;
    if (environment_gave_seed(system->pool, world->environment, routine->title, number)) continue;
    Transition effect = {.world = *world, .answered = true};
    effect.world.environment = environment_give_seed(system->pool, world->environment,
                                                     routine->title, number, &effect.answer.value);
    g_array_append_val(system->effects, effect);
    if (!scenario->any_seed || is_moved) return;
  }
}

static void serve(System *system, const World *world, const riffle_request *request,
                  const char *id_space) {
  Transition effect = {.world = *world, .answered = true};
  if (system->scenario->id_supply != IDS_USUAL && !system->runs_alone)
    id_space = riffle_format(system->pool, "other %s", id_space)->text;
  if (request->op == RIFFLE_OP_CHOOSE) {
    for (int64_t choice = 1; choice <= request->argument->integer; choice++) {
      effect.answer.value = riffle_integer(system->pool, choice);
      g_array_append_val(system->effects, effect);
    }
    return;
  }
  effect.published = request->op == RIFFLE_OP_EMIT || request->op == RIFFLE_OP_ADVANCE;
  effect.world.environment =
      environment_serve(system->pool, world->environment, request, id_space, &effect.answer.value);
  g_array_append_val(system->effects, effect);
}

Transitions system_move(System *system, const World *world, Mover mover, Fault fault,
                        Footprint *footprint) {
  g_assert(mover.slot < world->store.count);
  g_assert(!fault || world->environment->faults[fault] > 0);
  arena_reset(system->scratch);
  g_array_set_size(system->effects, 0);
  const riffle_request *request = system_request(mover, fault);
  environment_note(system->pool, footprint, request, mover.routine->title);
  if (!connections_admit(system, world->store.count, &mover)) return (Transitions){0};
  /* The store tells of the connection that it steps, and of no other. */
  const bool has_others =
      !request_reaches_store(request) || (mover.routine->multiplexed && system->width > 1);
  if (footprint && has_others) footprint->keeps_mutex |= world->store.sessions[mover.slot] != NULL;
  const bool closes_nothing =
      request->op == RIFFLE_OP_CLOSE &&
      !connections_session(system, world->store, mover.slot, mover.connection);
  if (fault == FAULT_REDELIVERY || closes_nothing) {
    Transition effect = {
        .world = {world->store, environment_spend(system->pool, world->environment, fault)},
        .answered = !fault};
    g_array_append_val(system->effects, effect);
  } else if (request->op == RIFFLE_OP_SEED) {
    serve_seed(system, world, mover.routine);
  } else if (!request_reaches_store(request)) {
    system->gave_ids |= request->op == RIFFLE_OP_NEW_ID;
    if (request->op == RIFFLE_OP_NEW_ID)
      split_note_draw(system->scenario, mover.routine, system->control);
    serve(system, world, request, mover.routine->title);
  } else {
    step_store(system, world, mover, fault, footprint);
  }
  return (Transitions){(Transition *)system->effects->data,
                       system->control->halt ? 0 : system->effects->len};
}

void system_doubt_stuck(System *system) {
  Store *store = system->store;
  if (store->methods->doubt_stuck) system->restart |= store->methods->doubt_stuck(store);
}

bool system_has_room(System *system, size_t count, const Routine *newcomer) {
  return connections_index(system, count, 0, MAX(system->width, 1)) <= STORE_MAX_SESSIONS ||
         control_halt(
             system->control, STATUS_INCONCLUSIVE, newcomer->file, newcomer->line,
             "%s keeps firing: a schedule has reached the limit of %d actors and deliveries",
             newcomer->title, STORE_MAX_SESSIONS);
}

/* Tasks that run alone ---------------------------------------------------------------------- */

/* A world of one connection. */
typedef struct SoloWorld {
  const void *shared;
  const void *session;
  const Environment *environment;
} SoloWorld;

static bool permitted_alone(System *system, const Routine *routine, const riffle_request *request) {
  if (request->op == RIFFLE_OP_CHOOSE)
    return control_halt(system->control, STATUS_ERROR, request->file, request->line,
                        "only an actor can call choose, not %s", routine->title);
  if (routine->kind != TASK_SETUP &&
      (request->op == RIFFLE_OP_EMIT || request->op == RIFFLE_OP_ADVANCE))
    return control_halt(system->control, STATUS_ERROR, request->file, request->line,
                        "%s has a read-only handle, which cannot emit or advance", routine->title);
  return true;
}

static bool answer_alone(System *system, SoloWorld *solo, Mover mover, riffle_answer *answer) {
  const riffle_request *request = system_request(mover, FAULT_NONE);
  if (!permitted_alone(system, mover.routine, request)) return false;
  for (;;) {
    World world = {{solo->shared, &solo->session, 1}, solo->environment};
    system->runs_alone = true;
    Transitions effects = system_move(system, &world, mover, FAULT_NONE, system->inspection);
    system->runs_alone = false;
    if (effects.count == 0)
      return control_halt(system->control, STATUS_ERROR, request->file, request->line,
                          "%s waits for a lock of its own", mover.routine->title);
    const Transition *effect = effects.items;
    *solo = (SoloWorld){effect->world.store.shared, *effect->world.store.sessions,
                        effect->world.environment};
    *answer = effect->answer;
    answer->message =
        origin_place_message(system->runner.program, request, system->pool, answer->message);
    if (effect->answered) return true;
  }
}

/* `solos` holds the world of the task's handle, then that of `previous`. */
static bool run_alone(System *system, Task task, SoloWorld solos[2], Ending *ending) {
  g_autoptr(Run) run = run_new(&system->runner, task);
  Mover mover = {.routine = task.routine, .turn = run_repeat(run, NULL)};
  riffle_answer answer;
  while (mover.turn && mover.turn->kind == TURN_CALL) {
    if (!answer_alone(system, &solos[mover.turn->on_previous], mover, &answer)) return false;
    mover.turn = run_repeat(run, &answer);
  }
  if (!mover.turn || !run_left_variables_alone(run)) return false;
  *ending = mover.turn->ending;
  /* A check may fail on what a withdrawn shortcut has shown it. */
  if (turn_is_error(mover.turn) && system->restart) return false;
  if (turn_is_error(mover.turn))
    return control_halt(system->control, STATUS_ERROR, ending->file, ending->line, "%s failed: %s",
                        task.routine->title, ending->message->text);
  if (task.routine->kind == TASK_SETUP && ending->hidden_error)
    return habits_refuse_hidden(ending->hidden_error, system->control);
  if (system->habits) habits_note_check(system->habits, task.routine, ending);
  const void *written = solos[0].shared;
  for (size_t i = 0; i < 2; i++) {
    if (solos[i].session && !answer_alone(system, &solos[i], mover, &answer)) return false;
  }
  /* A model lets the setup write in place, and takes that back if its connection rolls back. */
  return solos[0].shared == written || system->store->live || task.routine->kind != TASK_SETUP ||
         control_halt(system->control, STATUS_ERROR, task.routine->file, task.routine->line,
                      "setup ends inside a transaction, whose writes would be lost; add a COMMIT");
}

bool system_inspect(System *system, Task task, const World *world, const World *previous,
                    Ending *ending) {
  if (!previous) previous = world;
  system->read_sequence = false;
  SoloWorld solos[2] = {{world->store.shared, NULL, world->environment},
                        {previous->store.shared, NULL, previous->environment}};
  return run_alone(system, task, solos, ending);
}

const riffle_value *system_changes(System *system, const World *world) {
  Store *store = system->store;
  const riffle_value *contents = store->methods->contents(store, world->store.shared);
  control_adopt_problem(system->control, system->scenario->file, system->scenario->line);
  return changes_between(system->pool, store->kind, system->start_contents, contents);
}

bool system_set_up(System *system) {
  static const void *const NO_SESSIONS[STORE_MAX_SESSIONS];
  const Scenario *scenario = system->scenario;
  Program *program = system->runner.program;
  SoloWorld solos[2] = {{.environment = environment_start(system->pool, scenario)}};
  system->store->methods->start(system->store, &solos[0].shared, &system->control->problem);
  if (!control_adopt_problem(system->control, scenario->file, scenario->line)) return false;
  program->methods->reset(program);
  const Routines *setup = &scenario->routines[TASK_SETUP];
  Ending ending;
  if (setup->count && !run_alone(system, (Task){.routine = setup->items}, solos, &ending))
    return false;
  program->methods->seal(program);
  Store *store = system->store;
  if (scenario_compares_data(scenario))
    system->start_contents = store->methods->contents(store, solos[0].shared);
  if (scenario->id_supply != IDS_USUAL && store->methods->move_ids)
    solos[0].shared = store->methods->move_ids(store, solos[0].shared);
  system->start =
      (World){{solos[0].shared, NO_SESSIONS, system->actor_count}, solos[0].environment};
  system->restart = false;
  return true;
}
