#include "sim/search/semantics/stage.h"

#include "sim/base/pool.h"
#include "sim/search/semantics/origin.h"

static const riffle_request CLOSE = {.op = RIFFLE_OP_CLOSE};

static void seat_actors(Stage *stage) {
  const Routines *actors = &stage->scenario->routines[TASK_ACTOR];
  Arena *arena = pool_arena(stage->pool);
  Seat *seats = ARENA_NEW(arena, Seat, STORE_MAX_SESSIONS);
  for (const Routine *actor = actors->items; actor < actors->items + actors->count; actor++) {
    for (uint32_t copy = 1; copy <= actor->copies; copy++) {
      const char *name =
          actor->many ? arena_format(arena, "%s#%u", actor->name, copy) : actor->name;
      seats[stage->seat_count++] = (Seat){actor, name};
    }
  }
  stage->seats = seats;
}

Stage *stage_new(const Scenario *scenario, Program *program, Store *store, riffle_pool *pool,
                 Guard *guard) {
  g_autoptr(Stage) stage = g_new(Stage, 1);
  *stage = (Stage){.scenario = scenario,
                   .pool = pool,
                   .guard = guard,
                   .store = store,
                   .runner = {pool, program, store->kind, guard, NULL},
                   .scratch = arena_new(),
                   .effects = g_array_new(FALSE, FALSE, sizeof(Effect))};
  seat_actors(stage);
  store->looks_back = scenario->routines[TASK_ALWAYS].count > 0;
  return stage_set_up(stage) ? g_steal_pointer(&stage) : NULL;
}

void stage_free(Stage *stage) {
  if (!stage) return;
  runner_clear(&stage->runner);
  stage->store->methods->free(stage->store);
  arena_free(stage->scratch);
  g_array_unref(stage->effects);
  g_free(stage);
}

StorePhase stage_phase(const Stage *stage, const World *world, size_t slot) {
  if (!world->store.sessions[slot]) return STORE_BETWEEN_CALLS;
  return stage->store->methods->phase(stage->store, world->store, slot);
}

bool stage_offers(const Stage *stage, const World *world, Mover mover, Fault fault) {
  bool calls = mover.turn->kind == TURN_CALL;
  if (fault == FAULT_NONE) return calls || world->store.sessions[mover.slot];
  if (!calls || !world->ambient->faults[fault]) return false;
  if (fault == FAULT_REDELIVERY) return mover.routine->kind == TASK_TRIGGER && mover.unstarted;
  if (fault == FAULT_CRASH) return stage_phase(stage, world, mover.slot) == STORE_BETWEEN_CALLS;
  return mover.turn->request.op < RIFFLE_OP_CLOSE;
}

const riffle_request *stage_request(Mover mover, Fault fault) {
  return mover.turn->kind == TURN_CALL && fault != FAULT_CRASH ? &mover.turn->request : &CLOSE;
}

/* Moves ------------------------------------------------------------------------------------- */

typedef struct Collector {
  Stage *stage;
  const Ambient *ambient;
} Collector;

static void collect(StoreStep *step, const StoreSuccessor *successor) {
  const Collector *collector = step->context;
  Arena *scratch = collector->stage->scratch;
  StoreState state = successor->state;
  state.sessions = arena_copy(scratch, state.sessions, state.count * sizeof *state.sessions);
  Effect effect = {.world = {state, collector->ambient},
                   .answered = successor->answered,
                   .published = successor->committed,
                   .answer = successor->answer,
                   .event_count = successor->event_count};
  if (effect.event_count)
    effect.events = arena_copy(pool_arena(collector->stage->pool), successor->events,
                               effect.event_count * sizeof *effect.events);
  g_array_append_val(collector->stage->effects, effect);
}

static void step_store(Stage *stage, const World *world, Mover mover, Fault fault,
                       Footprint *footprint) {
  static const StoreRole ROLES[TASK_KINDS] = {[TASK_SETUP] = STORE_SETUP,
                                              [TASK_INVARIANT] = STORE_CHECK,
                                              [TASK_ALWAYS] = STORE_CHECK,
                                              [TASK_REACHABLE] = STORE_CHECK,
                                              [TASK_OBSERVE] = STORE_CHECK};
  static const StoreFault FAULTS[FAULT_KINDS] = {
      [FAULT_ABORT] = STORE_ABORT, [FAULT_LOST_REPLY] = STORE_LOST_REPLY};
  const riffle_request *request = stage_request(mover, fault);
  Collector collector = {stage, ambient_spend(stage->pool, world->ambient, fault)};
  StoreStep step = {.state = world->store,
                    .slot = mover.slot,
                    .request = request,
                    .now = world->ambient->now,
                    .role = ROLES[mover.routine->kind],
                    .fault = FAULTS[fault],
                    .footprint = footprint,
                    .problem = &stage->guard->problem,
                    .yield = collect,
                    .context = &collector};
  guard_begin(stage->guard, ACTIVITY_STORE, mover.routine->title, request->file, request->line);
  stage->store->methods->step(stage->store, &step);
  guard_end(stage->guard);
  stage->restart |= step.restart;
  origin_place_problem(stage->runner.program, request, step.problem);
  guard_adopt_problem(stage->guard, request->file, request->line);
}

static void serve(Stage *stage, const World *world, const riffle_request *request,
                  const char *id_space) {
  Effect effect = {.world = *world, .answered = true};
  if (request->op == RIFFLE_OP_CHOOSE) {
    for (int64_t choice = 1; choice <= request->argument->integer; choice++) {
      effect.answer.value = riffle_integer(stage->pool, choice);
      g_array_append_val(stage->effects, effect);
    }
    return;
  }
  effect.published = request->op == RIFFLE_OP_EMIT || request->op == RIFFLE_OP_ADVANCE;
  effect.world.ambient =
      ambient_serve(stage->pool, world->ambient, request, id_space, &effect.answer.value);
  g_array_append_val(stage->effects, effect);
}

Effects stage_move(Stage *stage, const World *world, Mover mover, Fault fault,
                   Footprint *footprint) {
  arena_reset(stage->scratch);
  g_array_set_size(stage->effects, 0);
  const riffle_request *request = stage_request(mover, fault);
  ambient_note(stage->pool, footprint, request, mover.routine->title);
  if (fault == FAULT_REDELIVERY || (fault == FAULT_CRASH && !world->store.sessions[mover.slot])) {
    Effect effect = {.world = {world->store, ambient_spend(stage->pool, world->ambient, fault)}};
    g_array_append_val(stage->effects, effect);
  } else if (request->op > RIFFLE_OP_CLOSE) {
    stage->gave_ids |= request->op == RIFFLE_OP_NEW_ID;
    serve(stage, world, request, mover.routine->title);
  } else {
    step_store(stage, world, mover, fault, footprint);
  }
  return (Effects){(Effect *)stage->effects->data, stage->guard->halt ? 0 : stage->effects->len};
}

bool stage_admits(Stage *stage, size_t count, const Routine *newcomer) {
  return count <= STORE_MAX_SESSIONS ||
         guard_halt(stage->guard, STATUS_INCONCLUSIVE, newcomer->file, newcomer->line,
                    "%s keeps firing: a schedule has reached the limit of %d actors and deliveries",
                    newcomer->title, STORE_MAX_SESSIONS);
}

/* Tasks that run alone ---------------------------------------------------------------------- */

/* A world of one connection. */
typedef struct Solo {
  const void *shared;
  const void *session;
  const Ambient *ambient;
} Solo;

static bool permitted_alone(Stage *stage, const Routine *routine, const riffle_request *request) {
  if (request->op == RIFFLE_OP_CHOOSE)
    return guard_halt(stage->guard, STATUS_ERROR, request->file, request->line,
                      "only an actor can call choose, not %s", routine->title);
  if (routine->kind != TASK_SETUP &&
      (request->op == RIFFLE_OP_EMIT || request->op == RIFFLE_OP_ADVANCE))
    return guard_halt(stage->guard, STATUS_ERROR, request->file, request->line,
                      "%s has a read-only handle, which cannot emit or advance", routine->title);
  return true;
}

static bool answer_alone(Stage *stage, Solo *solo, Mover mover, riffle_answer *answer) {
  const riffle_request *request = stage_request(mover, FAULT_NONE);
  if (!permitted_alone(stage, mover.routine, request)) return false;
  for (;;) {
    World world = {{solo->shared, &solo->session, 1}, solo->ambient};
    Effects effects = stage_move(stage, &world, mover, FAULT_NONE, NULL);
    if (effects.count == 0)
      return guard_halt(stage->guard, STATUS_ERROR, request->file, request->line,
                        "%s waits for a lock of its own", mover.routine->title);
    const Effect *effect = effects.items;
    *solo =
        (Solo){effect->world.store.shared, *effect->world.store.sessions, effect->world.ambient};
    *answer = effect->answer;
    answer->message =
        origin_place_message(stage->runner.program, request, stage->pool, answer->message);
    if (effect->answered) return true;
  }
}

/* `solos` holds the world of the task's handle, then that of `previous`. */
static bool run_alone(Stage *stage, Task task, Solo solos[2], Ending *ending) {
  g_autoptr(Run) run = run_new(&stage->runner, task);
  Mover mover = {.routine = task.routine, .turn = run_repeat(run, NULL)};
  riffle_answer answer;
  while (mover.turn && mover.turn->kind == TURN_CALL) {
    if (!answer_alone(stage, &solos[mover.turn->on_previous], mover, &answer)) return false;
    mover.turn = run_repeat(run, &answer);
  }
  if (!mover.turn || !run_is_innocent(run)) return false;
  *ending = mover.turn->ending;
  if (turn_is_error(mover.turn))
    return guard_halt(stage->guard, STATUS_ERROR, ending->file, ending->line, "%s failed: %s",
                      task.routine->title, ending->message->text);
  const void *written = solos[0].shared;
  for (size_t i = 0; i < 2; i++) {
    if (solos[i].session && !answer_alone(stage, &solos[i], mover, &answer)) return false;
  }
  /* A model lets the setup write in place, and takes that back if its connection rolls back. */
  return solos[0].shared == written || stage->store->live || task.routine->kind != TASK_SETUP ||
         guard_halt(stage->guard, STATUS_ERROR, task.routine->file, task.routine->line,
                    "setup ends inside a transaction, whose writes would be lost; add a COMMIT");
}

bool stage_inspect(Stage *stage, Task task, const World *world, const World *previous,
                   Ending *ending) {
  if (!previous) previous = world;
  Solo solos[2] = {{world->store.shared, NULL, world->ambient},
                   {previous->store.shared, NULL, previous->ambient}};
  return run_alone(stage, task, solos, ending);
}

bool stage_set_up(Stage *stage) {
  static const void *const NO_SESSIONS[STORE_MAX_SESSIONS];
  const Scenario *scenario = stage->scenario;
  Program *program = stage->runner.program;
  Solo solos[2] = {{.ambient = ambient_start(stage->pool, scenario->faults)}};
  stage->store->methods->start(stage->store, &solos[0].shared, &stage->guard->problem);
  if (!guard_adopt_problem(stage->guard, scenario->file, scenario->line)) return false;
  program->methods->reset(program);
  const Routines *setup = &scenario->routines[TASK_SETUP];
  Ending ending;
  if (setup->count && !run_alone(stage, (Task){setup->items, NULL}, solos, &ending)) return false;
  program->methods->seal(program);
  stage->start = (World){{solos[0].shared, NO_SESSIONS, stage->seat_count}, solos[0].ambient};
  stage->restart = false;
  return true;
}
