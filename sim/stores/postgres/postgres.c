/* The model as a Store: it decides whether a call may move, and makes a successor of the result. */
#include "sim/stores/postgres/postgres.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/call/call.h"
#include "sim/stores/postgres/call/text_rows.h"
#include "sim/stores/postgres/contents.h"
#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/engine/counters.h"
#include "sim/stores/postgres/engine/id_classes.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/effect_log.h"
#include "sim/stores/postgres/function/interpreter.h"
#include "sim/stores/postgres/holdings.h"

typedef struct PgModel {
  Store store;
  Engine engine;
  PgExecutor *executor;
  Interpreter *interpreter;
  Batches *batches;
} PgModel;

static bool model_start(Store *store, const void **shared, G_GNUC_UNUSED Problem *problem) {
  riffle_pool *pool = ((PgModel *)store)->engine.pool;
  *shared = pool_blob(pool, &(Database){.catalog = catalog_new(pool)}, sizeof(Database));
  return true;
}

/* Errors ------------------------------------------------------------------------------------- */

/* `line` is where in the SQL the error is, or 0 if that says nothing new. */
static void report(Problem *problem, const PgError *error, int line) {
  g_autoptr(GString) where = g_string_new(NULL);
  if (line) g_string_append_printf(where, STORE_LINE_PREFIX, line);
  if (error->place)
    g_string_append_printf(where, "in line %d of %s: ", (int)error->place->items[1]->integer,
                           error->place->items[0]->text);
  const char *place = where->str;
  if (error->refused)
    problem_set(problem, "%s%s" POSTGRES_REFUSAL_ADVICE, place, error->message);
  else
    problem_set(problem, "%s%s (SQLSTATE %s)", place, error->message, error->code);
}

static riffle_answer fail_call(PgStep *step, const Batch *batch) {
  const PgError *error = &step->error;
  bool has_place = batch->script.count > 0 && (step_error_is_mistake(step) || step->alone);
  int line = has_place ? script_line(&batch->script, step->self.call.statement) : 0;
  if (line == 1 && batch->script.count == 1) line = 0;
  if (step_error_is_mistake(step)) report(step->store_step->problem, error, line);
  transaction_fail(step);
  step->self.call = (Call){0};
  return (riffle_answer){
      request_is_from_wire(step->store_step->request)
          ? text_rows_error_fields(step->pool, step->database.catalog, error)
          : NULL,
      riffle_string(step->pool, error->code),
      line ? riffle_format(step->pool, STORE_LINE_PREFIX "%s", line, error->message)
           : riffle_string(step->pool, error->message)};
}

/* Steps -------------------------------------------------------------------------------------- */

/* Drops an actor's step if placeholders have to be withdrawn. */
static void review_ids(PgStep *step, const riffle_value *result) {
  IdClasses *classes = step->engine->ids;
  StoreStep *store_step = step->store_step;
  if (!classes) return;
  if (store_step->role == STORE_SETUP) id_classes_start_from(classes, &step->database);
  /* A check sees the ids of all the actors, which are too many to audit. */
  if (store_step->role == STORE_CHECK) id_classes_expose_within(classes, result);
  store_step->gave_ids |= id_classes_show_uuids(classes);
  if (!id_classes_take_withdrawal(classes)) return;
  store_step->restart = true;
  if (!step->alone) step->halt = HALT_DROPPED;
}

static void conclude(PgStep *step, const Batch *batch, CallProgress progress) {
  StoreStep *store_step = step->store_step;
  const TickUse use = batch ? bridge_take_tick_use(batch->executor->bridge) : TICK_UNUSED;
  const bool lacks_fault = store_step->fault != STORE_NO_FAULT && !progress.faulted;
  const bool has_successor = step->halt != HALT_DROPPED && !lacks_fault;
  riffle_answer answer = {.value = progress.result};
  if (has_successor && batch && step->halt == HALT_ERROR) answer = fail_call(step, batch);
  clock_end_step(step, use, progress.result);
  review_ids(step, progress.result);
  if (!has_successor || step->halt == HALT_DROPPED) return;
  const Database *before = store_step->state.shared;
  /* No rollback undoes the change of a sequence, so it is visible at once. */
  progress.committed |= step->database.counters != before->counters;
  StoreSuccessor successor = {.answered = step->halt != HALT_SUSPENDED,
                              .answer = answer,

                              .skipped_pauses = step->skipped_pauses,
                              .committed = progress.committed,
                              .lines = step->lines,
                              .choice = step->choices ? step->choices->sentence : NULL};
  successor.state = step_close(step);
  if (!store_step->problem->message) store_step->yield(store_step, &successor);
}

static WaitStatus wait_status_of(StoreState state, size_t slot, bool *blockers) {
  if (!state.sessions[slot]) return WAIT_OVER;
  return locks_wait_status((const Session *const *)state.sessions, state.count, slot, blockers);
}

static const char WAITS_TOO_LONG[] =
    "the holder of a lock may stall for any time; handle the error, or assume \"patient locks\"";

/*
 * Yields each way in which the call can go on. `ending`, if not NULL, is the error that ends its
 * wait, which a handler in a function may catch.
 */
static void step_call(PgModel *model, StoreStep *store_step, const Batch *batch,
                      const PgTimeout *ending) {
  PgChoices choices = {0};
  do {
    PgStep step;
    step_open(&step, &model->engine, store_step);
    step.choices = &choices;
    if (ending) {
      if (ending == settings_timeout(&step)) choices.sentence = WAITS_TOO_LONG;
      locks_note_wait(&step);
      step_fail(&step, ending->code, "%s", ending->message);
      effect_log_interrupt(&step);
    }
    conclude(&step, batch, step.halt == HALT_NONE ? call_advance(&step, batch) : (CallProgress){0});
  } while (!store_step->problem->message && step_choices_advance(&choices));
}

/* The ways in which a wait can change without getting its lock. */
static void step_blocked(PgModel *model, StoreStep *store_step, const Batch *batch,
                         WaitStatus status) {
  static const PgTimeout DEADLOCK = {"deadlock_timeout", "40P01", "deadlock detected"};
  PgStep step;
  step_open(&step, &model->engine, store_step);
  locks_note_wait(&step);
  const PgTimeout *timeout = settings_timeout(&step);
  if (status == WAIT_DEADLOCKED) step_call(model, store_step, batch, &DEADLOCK);
  if (status == WAIT_SOFT_DEADLOCKED) {
    locks_leave_queue(&step);
    step.halt = HALT_SUSPENDED;
    conclude(&step, batch, (CallProgress){0});
  }
  if (timeout) step_call(model, store_step, batch, timeout);
}

static void close_connection(PgModel *model, StoreStep *store_step) {
  PgStep step;
  step_open(&step, &model->engine, store_step);
  transaction_rollback(&step);
  effect_unlock_advisory(&step, &(Effect){0});
  step.self = (Session){0};
  conclude(&step, NULL, (CallProgress){0});
}

static const Batch *batch_of(PgModel *model, const riffle_request *request, Problem *problem) {
  PgError error;
  error.code = NULL;
  error.refused = false;
  error.place = NULL;
  int line = 0;
  const Batch *batch = batches_parse(model->batches, request->target, &line, &error);
  if (!batch && problem) report(problem, &error, strchr(request->target->text, '\n') ? line : 0);
  return batch;
}

static void model_step(Store *store, StoreStep *store_step) {
  PgModel *model = (PgModel *)store;
  if (store_step->request->op == RIFFLE_OP_CLOSE) {
    close_connection(model, store_step);
    return;
  }
  if (store_step->role == STORE_SETUP) batches_trim(model->batches);
  batches_drop_old_plans(model->batches);
  const Batch *batch = batch_of(model, store_step->request, store_step->problem);
  if (!batch) return;
  if (store_step->fault != STORE_NO_FAULT &&
      !call_may_commit(store_step->state.sessions[store_step->slot], batch))
    return;
  WaitStatus status = wait_status_of(store_step->state, store_step->slot, NULL);
  if (status == WAIT_OVER)
    step_call(model, store_step, batch, NULL);
  else
    step_blocked(model, store_step, batch, status);
}

/* Where statements are atomic, a waiter that has been woken runs before anything new is sent. */
static StorePhase model_phase(Store *store, StoreState state, size_t slot) {
  const Session *session = state.sessions[slot];
  const Call *call = &session->call;
  if (memcmp(session, &(Session){.drawn = session->drawn, .process_id = session->process_id},
             sizeof *session) == 0)
    return STORE_IDLE;
  if (call->stage == STAGE_NONE) return STORE_BETWEEN_CALLS;
  if (!call->wait.container) return STORE_IN_FLIGHT;
  WaitStatus status = wait_status_of(state, slot, NULL);
  bool can_be_overtaken = ((PgModel *)store)->engine.options.row_granularity;
  if (status == WAIT_OVER) return can_be_overtaken ? STORE_IN_FLIGHT : STORE_URGENT;
  return status == WAIT_BLOCKED ? STORE_IN_FLIGHT : STORE_URGENT;
}

static bool model_invisible(Store *store, const void *session, const riffle_request *request) {
  if (request->op == RIFFLE_OP_CLOSE || request->op == RIFFLE_OP_DESCRIBE)
    return request->op == RIFFLE_OP_DESCRIBE;
  const Batch *batch = batch_of((PgModel *)store, request, NULL);
  if (clock_orders_blocks(&((PgModel *)store)->engine)) return false;
  return batch && call_is_invisible(session, batch);
}

static bool model_differ_only_in_sequences(G_GNUC_UNUSED Store *store, const void *shared,
                                           const void *other) {
  const Database *a = shared;
  const Database *b = other;
  return a->tables == b->tables && a->counters != b->counters;
}

static bool model_doubt_stuck(Store *store) {
  Engine *engine = &((PgModel *)store)->engine;
  const bool skipped = engine->options.shortcuts.skip_waits && engine->has_skipped;
  engine->options.shortcuts.skip_waits = false;
  return skipped;
}

static bool model_id_range(Store *store, const riffle_value *placeholder, IdRange *range) {
  const IdClasses *classes = ((PgModel *)store)->engine.ids;
  return classes && id_classes_range(classes, placeholder, range);
}

/* For reports -------------------------------------------------------------------------------- */

static void model_blockers(Store *store, StoreState state, size_t slot,
                           const riffle_request *request, bool *blockers) {
  PgModel *model = (PgModel *)store;
  if (wait_status_of(state, slot, blockers) != WAIT_OVER || !model->engine.has_skipped ||
      !request_is_sql(request))
    return;
  /* A wait that was left out is in no session, so this tries the call on a copy of the engine. */
  const Batch *batch = batch_of(model, request, NULL);
  if (!batch) return;
  Engine engine = model->engine;
  StoreStep store_step = {.state = state, .slot = slot, .request = request};
  PgStep step;
  step_open(&step, &engine, &store_step);
  call_advance(&step, batch);
  if (step.halt == HALT_DROPPED) locks_wait_status(step.sessions, step.count, slot, blockers);
}

static const riffle_value *model_contents(Store *store, const void *shared) {
  return contents_of(((PgModel *)store)->engine.pool, shared);
}

static const void *model_move_ids(Store *store, const void *shared) {
  return counters_move(((PgModel *)store)->engine.pool, shared);
}

static void model_holdings(Store *store, StoreState state, size_t slot, GArray *holdings) {
  holdings_of_session(((PgModel *)store)->engine.pool, state, slot, holdings);
}

static void model_assumptions(Store *store, GPtrArray *sentences) {
  static const struct {
    Reliance reliance;
    const char *sentence;
  } RELIANCES[] = {
      {RELIES_ON_TWO_DIRECTIONS,
       "an open order of more than three rows is tried in both directions, and no other way"},
      {RELIES_ON_FEW_CHOICES, "where one step of a statement has more than six open choices, the "
                              "later ones all go the same way"},
      {RELIES_ON_FEW_DRAWS,
       "random() is tried near 0, near 1 and once between, for the first two draws of a statement"},
      {RELIES_ON_NO_NOTIFICATIONS, "no notification reaches a connection that listens"},
      {RELIES_ON_QUEUES, "those who wait for one lock get it in order of arrival"},
      {RELIES_ON_PREDICATE_LOCKS, "a serializable read covers a whole table unless it goes by a "
                                  "unique key; PostgreSQL's plan may put a 40001 elsewhere"},
      {RELIES_ON_FEW_TICKS, "the clock stops after 100 readings in the setup, and after 399 "
                            "transactions and readings in a schedule"},
      {RELIES_ON_INSTANT_STATEMENTS, "a timeout strikes only a statement that waits for a lock"}};
  const Engine *engine = &((PgModel *)store)->engine;
  if (!engine->options.row_granularity)
    g_ptr_array_add(sentences, "statements are atomic (granularity = \"statement\")");
  if (engine->options.assume & ASSUME_KEY_ORDER)
    g_ptr_array_add(sentences, "key order: without ORDER BY, rows are read and locked in the order "
                               "of their key, or of their content where they have none");
  if (engine->options.assume & ASSUME_FROZEN_CLOCK)
    g_ptr_array_add(sentences, "frozen clock: SQL's now() moves only with db:advance");
  if (engine->options.assume & ASSUME_PATIENT_LOCKS)
    g_ptr_array_add(sentences,
                    "patient locks: no wait lasts until lock_timeout or statement_timeout");
  if (engine->options.assume & ASSUME_SIMPLE_PLANS)
    g_ptr_array_add(
        sentences, "simple plans: a subquery runs once, and a read by a unique key uses its index");
  for (size_t i = 0; i < G_N_ELEMENTS(RELIANCES); i++) {
    if (engine->reliance & RELIANCES[i].reliance)
      g_ptr_array_add(sentences, (void *)RELIANCES[i].sentence);
  }
}

static void model_free(Store *store) {
  PgModel *model = (PgModel *)store;
  batches_free(model->batches);
  interpreter_free(model->interpreter);
  pg_executor_free(model->executor);
  lookups_free(model->engine.lookups);
  clock_free(model->engine.clock);
  id_classes_free(model->engine.ids);
  g_free(model);
}

Store *postgres_new(riffle_pool *pool, const PostgresOptions *options) {
  static const StoreMethods METHODS = {.start = model_start,
                                       .step = model_step,
                                       .phase = model_phase,
                                       .invisible = model_invisible,
                                       .doubt_stuck = model_doubt_stuck,
                                       .blockers = model_blockers,
                                       .contents = model_contents,
                                       .move_ids = model_move_ids,
                                       .assumptions = model_assumptions,
                                       .free = model_free,
                                       .holdings = model_holdings,
                                       .id_range = model_id_range,
                                       .differ_only_in_sequences = model_differ_only_in_sequences};
  PgModel *model = g_new(PgModel, 1);
  PgExecutor *executor = pg_executor_new(pool);
  *model = (PgModel){
      .store = {.methods = &METHODS, .kind = RIFFLE_POSTGRES},
      .engine = {.pool = pool,
                 .options = *options,
                 .lookups = lookups_new(pool),
                 .clock = clock_new(options),
                 .ids = options->shortcuts.opaque_ids ? id_classes_new(pool) : NULL,
                 .cache_owner = options->shortcuts.still_clock || options->shortcuts.opaque_ids
                                    ? ARENA_NEW(pool_arena(pool), char, 1)
                                    : NULL,
                 .locks_tables = !options->shortcuts.forget_unread,
                 .shares_claims = !options->shortcuts.forget_unread,
                 .keeps_drawn = !options->shortcuts.forget_unread,
                 .numbers_transactions = !options->shortcuts.forget_unread},
      .executor = executor,
      .interpreter = interpreter_new(executor),
      .batches = batches_new(executor)};
  return &model->store;
}
