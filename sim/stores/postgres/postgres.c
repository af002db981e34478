/* The model as a Store: it decides whether a call may move, and makes a successor of the result. */
#include "sim/stores/postgres/postgres.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/call/call.h"
#include "sim/stores/postgres/contents.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/holdings.h"

typedef struct Model {
  Store store;
  Engine engine;
  Runner *runner;
  Batches *batches;
} Model;

static bool model_start(Store *store, const void **shared, G_GNUC_UNUSED Problem *problem) {
  riffle_pool *pool = ((Model *)store)->engine.pool;
  *shared = pool_blob(pool, &(Database){.catalog = catalog_new(pool)}, sizeof(Database));
  return true;
}

/* Errors ------------------------------------------------------------------------------------- */

/*
 * Whether the SQL itself is at fault. An actor that caught such an error would never do its work,
 * and the scenario would pass. Programs do expect that what they create may exist already.
 */
static bool is_mistake(const PgError *error) {
  static const char *const ALREADY_THERE[] = {"42P06", "42P07", "42710", NULL};
  return (g_str_has_prefix(error->code, "42") || g_str_has_prefix(error->code, "0A")) &&
         !g_strv_contains(ALREADY_THERE, error->code);
}

/* `line` is where in the SQL the error is, or 0 if that says nothing new. */
static void report(Problem *problem, const PgError *error, int line) {
  g_autofree char *place = line ? g_strdup_printf(STORE_LINE_PREFIX, line) : g_strdup("");
  if (error->refused)
    problem_set(problem, "%s%s; use --on postgresql://... to run the scenario on a real server",
                place, error->message);
  else
    problem_set(problem, "%s%s (SQLSTATE %s)", place, error->message, error->code);
}

static riffle_answer fail_call(World *world, const Batch *batch) {
  const PgError *error = &world->error;
  bool has_place = batch->script.count > 0 && (is_mistake(error) || world->alone);
  int line = has_place ? script_line(&batch->script, world->self.call.statement) : 0;
  if (line == 1 && batch->script.count == 1) line = 0;
  if (is_mistake(error)) report(world->step->problem, error, line);
  transaction_fail(world);
  world->self.call = (Call){0};
  return (riffle_answer){
      NULL, riffle_string(world->pool, error->code),
      line ? riffle_format(world->pool, STORE_LINE_PREFIX "%s", line, error->message)
           : riffle_string(world->pool, error->message)};
}

/* Steps -------------------------------------------------------------------------------------- */

static void conclude(World *world, const Batch *batch, Progress progress) {
  StoreStep *step = world->step;
  if (world->halt == HALT_DROPPED || (step->fault != STORE_NO_FAULT && !progress.faulted)) return;
  StoreSuccessor successor = {.answered = world->halt != HALT_SUSPENDED,
                              .answer.value = progress.result,
                              .committed = progress.committed};
  if (batch && world->halt == HALT_ERROR) successor.answer = fail_call(world, batch);
  successor.state = world_close(world);
  if (!step->problem->message) step->yield(step, &successor);
}

static Standing standing_of(StoreState state, size_t slot, bool *blockers) {
  if (!state.sessions[slot]) return STANDING_FREE;
  return locks_standing((const Session *const *)state.sessions, state.count, slot, blockers);
}

/* The ways in which a wait can change without getting its lock. */
static void step_blocked(Model *model, StoreStep *step, const Batch *batch, Standing standing) {
  World world;
  world_open(&world, &model->engine, step);
  locks_note_wait(&world);
  const Timeout *timeout = settings_timeout(&world);
  if (standing == STANDING_DEADLOCKED) world_fail(&world, "40P01", "deadlock detected");
  if (standing == STANDING_MISQUEUED) {
    locks_leave_queue(&world);
    world.halt = HALT_SUSPENDED;
  }
  if (world.halt != HALT_NONE) conclude(&world, batch, (Progress){0});
  if (!timeout) return;
  world_open(&world, &model->engine, step);
  world_fail(&world, timeout->code, "%s", timeout->message);
  conclude(&world, batch, (Progress){0});
}

static void close_connection(Model *model, StoreStep *step) {
  World world;
  world_open(&world, &model->engine, step);
  transaction_rollback(&world);
  effect_unlock_advisory(&world, &(Effect){0});
  world.self = (Session){0};
  conclude(&world, NULL, (Progress){0});
}

static const Batch *batch_of(Model *model, const riffle_request *request, Problem *problem) {
  PgError error;
  error.code = NULL;
  error.refused = false;
  int line = 0;
  const Batch *batch = batches_parse(model->batches, request->target, &line, &error);
  if (!batch && problem) report(problem, &error, strchr(request->target->text, '\n') ? line : 0);
  return batch;
}

static void model_step(Store *store, StoreStep *step) {
  Model *model = (Model *)store;
  if (step->request->op == RIFFLE_OP_CLOSE) {
    close_connection(model, step);
    return;
  }
  if (step->role == STORE_SETUP) batches_trim(model->batches);
  const Batch *batch = batch_of(model, step->request, step->problem);
  if (!batch) return;
  if (step->fault != STORE_NO_FAULT && !call_may_commit(step->state.sessions[step->slot], batch))
    return;
  Standing standing = standing_of(step->state, step->slot, NULL);
  if (standing != STANDING_FREE) {
    step_blocked(model, step, batch, standing);
    return;
  }
  World world;
  world_open(&world, &model->engine, step);
  Progress progress = call_advance(&world, batch);
  conclude(&world, batch, progress);
}

/* Where statements are atomic, a waiter that has been woken runs before anything new is sent. */
static StorePhase model_phase(Store *store, StoreState state, size_t slot) {
  const Call *call = &((const Session *)state.sessions[slot])->call;
  if (call->stage == STAGE_NONE) return STORE_BETWEEN_CALLS;
  if (!call->wait.container) return STORE_IN_FLIGHT;
  Standing standing = standing_of(state, slot, NULL);
  bool can_be_overtaken = ((Model *)store)->engine.options.row_granularity;
  if (standing == STANDING_FREE) return can_be_overtaken ? STORE_IN_FLIGHT : STORE_URGENT;
  return standing == STANDING_BLOCKED ? STORE_IN_FLIGHT : STORE_URGENT;
}

static bool model_invisible(Store *store, const void *session, const riffle_request *request) {
  if (request->op == RIFFLE_OP_CLOSE) return false;
  const Batch *batch = batch_of((Model *)store, request, NULL);
  return batch && call_is_invisible(session, batch);
}

/* For reports -------------------------------------------------------------------------------- */

static void model_blockers(Store *store, StoreState state, size_t slot,
                           const riffle_request *request, bool *blockers) {
  Model *model = (Model *)store;
  if (standing_of(state, slot, blockers) != STANDING_FREE || !model->engine.has_skipped ||
      request->op >= RIFFLE_OP_CLOSE)
    return;
  /* A wait that was left out is in no session, so this tries the call on a copy of the engine. */
  const Batch *batch = batch_of(model, request, NULL);
  if (!batch) return;
  Engine engine = model->engine;
  StoreStep step = {.state = state, .slot = slot, .request = request};
  World world;
  world_open(&world, &engine, &step);
  call_advance(&world, batch);
  if (world.halt == HALT_DROPPED) locks_standing(world.sessions, world.count, slot, blockers);
}

static const riffle_value *model_contents(Store *store, const void *shared) {
  return contents_of(((Model *)store)->engine.pool, shared);
}

static void model_holdings(Store *store, StoreState state, size_t slot, GArray *holdings) {
  holdings_of_session(((Model *)store)->engine.pool, state, slot, holdings);
}

static void model_assumptions(Store *store, GPtrArray *sentences) {
  static const struct {
    Reliance reliance;
    const char *sentence;
  } RELIANCES[] = {
      {RELIES_ON_SCAN_ORDER,
       "without ORDER BY, rows are read and locked in the order of their key, "
       "or of their content where they have none"},
      {RELIES_ON_QUEUES, "those who wait for one lock get it in order of arrival"},
      {RELIES_ON_PREDICATE_LOCKS, "a serializable read covers a whole table unless it goes by a "
                                  "unique key; PostgreSQL's plan may put a 40001 elsewhere"},
      {RELIES_ON_UUID_ORDER, "nothing depends on the order of random uuids"},
      {RELIES_ON_INSTANT_STATEMENTS, "a timeout strikes only a statement that waits for a lock"}};
  const Engine *engine = &((Model *)store)->engine;
  g_ptr_array_add(sentences, engine->options.row_granularity
                                 ? "a statement is atomic between its row locks"
                                 : "statements are atomic");
  for (size_t i = 0; i < G_N_ELEMENTS(RELIANCES); i++) {
    if (engine->reliance & RELIANCES[i].reliance)
      g_ptr_array_add(sentences, (void *)RELIANCES[i].sentence);
  }
}

static void model_free(Store *store) {
  Model *model = (Model *)store;
  batches_free(model->batches);
  runner_free(model->runner);
  lookups_free(model->engine.lookups);
  g_free(model);
}

Store *postgres_new(riffle_pool *pool, const PostgresOptions *options) {
  static const StoreMethods METHODS = {model_start,       model_step,     model_phase,
                                       model_invisible,   model_blockers, model_contents,
                                       model_assumptions, model_free,     model_holdings};
  Model *model = g_new(Model, 1);
  Runner *runner = runner_new(pool);
  *model = (Model){.store = {.methods = &METHODS, .kind = RIFFLE_POSTGRES},
                   .engine = {.pool = pool, .options = *options, .lookups = lookups_new(pool)},
                   .runner = runner,
                   .batches = batches_new(runner)};
  return &model->store;
}
