#include "sim/stores/postgres/engine/clock.h"

#include "sim/base/ticks.h"
#include "sim/stores/postgres/engine/shortcuts.h"

/* After this many restarts for readers that were not known, the clock is full. */
enum { MAX_LATE_READERS = 8 };

typedef enum ClockStage { CLOCK_FROZEN, CLOCK_STILL, CLOCK_SELECTIVE, CLOCK_FULL } ClockStage;

struct Clock {
  ClockStage stage;
  GHashTable
      *readers; /* the text of each call, and the name of each actor with a block, that read */
  bool block_reads;
  unsigned late_readers;
};

/* The key, in Database.draws, of the latest tick. */
#define LATEST_TICK riffle_boolean(true)

Clock *clock_new(const PostgresOptions *options) {
  Clock *clock = g_new(Clock, 1);
  *clock = (Clock){options->shortcuts.still_clock ? CLOCK_STILL : CLOCK_FULL,
                   g_hash_table_new(NULL, NULL), false, 0};
  if (options->assume & ASSUME_FROZEN_CLOCK) clock->stage = CLOCK_FROZEN;
  return clock;
}

void clock_free(Clock *clock) {
  g_hash_table_unref(clock->readers);
  g_free(clock);
}

bool clock_ticks(const Engine *engine) {
  return engine->clock->stage >= CLOCK_SELECTIVE;
}

bool clock_orders_blocks(const Engine *engine) {
  return engine->clock->stage == CLOCK_FULL || (clock_ticks(engine) && engine->clock->block_reads);
}

/* Ticks -------------------------------------------------------------------------------------- */

static ClockStage stage_of(const PgStep *step) {
  const ClockStage stage = step->engine->clock->stage;
  return step->store_step->still_clock ? MIN(stage, CLOCK_STILL) : stage;
}

static int64_t latest_tick(const PgStep *step) {
  return riffle_as_integer(tree_get(step->database.draws, LATEST_TICK), -1);
}

/* Returns the next tick plus 1, as a session keeps it. */
static uint32_t take_tick(PgStep *step) {
  if (step->store_step->role == STORE_CHECK) return CHECK_TICK + 1;
  if (!step->alone && stage_of(step) == CLOCK_STILL) return FIRST_ACTOR_TICK + 1;
  const int64_t first = step->alone ? 0 : FIRST_ACTOR_TICK;
  const int64_t last = step->alone ? FIRST_ACTOR_TICK - 1 : CHECK_TICK - 1;
  const int64_t tick = CLAMP(latest_tick(step) + 1, first, last);
  step_note(step, &RESOURCE_COUNTERS, LATEST_TICK, ACCESS_WRITE);
  step->database.draws =
      tree_put(step->pool, step->database.draws, LATEST_TICK, riffle_integer(step->pool, tick));
  return (uint32_t)tick + 1;
}

void clock_begin_transaction(PgStep *step) {
  Ticks *ticks = &step->self.ticks;
  step->begins_transaction = true;
  ticks->transaction = step->self.call.statement == 0 ? ticks->call : 0;
  if (!ticks->transaction && !step->alone && stage_of(step) == CLOCK_FULL)
    ticks->transaction = take_tick(step);
}

void clock_begin_call(PgStep *step) {
  if (step->alone || stage_of(step) < CLOCK_SELECTIVE) return;
  g_autofree char *text = g_ascii_strdown(step->store_step->request->target->text, -1);
  if (strstr(text, "statement_timestamp")) step->self.ticks.call = take_tick(step);
}

/* Stages ------------------------------------------------------------------------------------- */

static void start_again(PgStep *step, ClockStage stage) {
  step->engine->clock->stage = stage;
  if (!step->engine->options.row_granularity) step->engine->options.shortcuts.skip_waits = false;
  step->store_step->restart = true;
  if (!step->alone) step->halt = HALT_DROPPED;
}

static const riffle_value *kind_of_transaction(const PgStep *step) {
  if (step->self.transaction.status == TRANSACTION_IMPLICIT)
    return step->store_step->request->target;
  return riffle_string(step->pool, step->store_step->actor ? step->store_step->actor : "");
}

static void note_reader(PgStep *step) {
  Clock *clock = step->engine->clock;
  if (step->alone || step->runs_ahead) return;
  g_hash_table_add(clock->readers, (void *)kind_of_transaction(step));
  const bool in_block = step->self.transaction.status != TRANSACTION_IMPLICIT;
  const bool is_late = !step->self.ticks.transaction && !step->begins_transaction;
  clock->block_reads |= in_block;
  if (stage_of(step) == CLOCK_SELECTIVE && is_late)
    start_again(step, ++clock->late_readers < MAX_LATE_READERS ? CLOCK_SELECTIVE : CLOCK_FULL);
}

static TickUse use_by_caller(const PgStep *step, const riffle_value *result) {
  if (!result || g_hash_table_size(step->engine->clock->readers) == 0) return TICK_UNUSED;
  return value_holds_tick(result) ? TICK_ORDERED : TICK_UNUSED;
}

void clock_end_step(PgStep *step, TickUse use, const riffle_value *result) {
  const ClockStage stage = stage_of(step);
  const Transaction *transaction = &step->self.transaction;
  Ticks *ticks = &step->self.ticks;
  const bool goes_on = transaction->status != TRANSACTION_NONE &&
                       (transaction->status != TRANSACTION_FAILED || transaction->savepoints);
  if (!goes_on || stage == CLOCK_STILL) ticks->transaction = 0;
  if (step->self.call.stage == STAGE_NONE || stage == CLOCK_STILL) ticks->call = 0;
  if (stage == CLOCK_FROZEN || step->engine->clock->stage == CLOCK_FULL ||
      step->store_step->role == STORE_SETUP)
    return;
  if (stage == CLOCK_STILL && use == TICK_UNUSED) use = use_by_caller(step, result);
  if (use == TICK_MEASURED)
    start_again(step, CLOCK_FULL);
  else if (use == TICK_ORDERED && stage == CLOCK_STILL)
    start_again(step, CLOCK_SELECTIVE);
  else if (stage == CLOCK_SELECTIVE && goes_on && step->begins_transaction && !step->alone &&
           !ticks->transaction &&
           g_hash_table_contains(step->engine->clock->readers, kind_of_transaction(step)))
    ticks->transaction = take_tick(step);
}

/* Readings ----------------------------------------------------------------------------------- */

/* `kept` is where the session keeps the tick, which is taken now if it has none. */
static const void *reading(PgStep *step, riffle_time time, uint32_t *kept) {
  if (stage_of(step) == CLOCK_FROZEN) return riffle_timestamp(step->pool, time);
  /* After a part of a millisecond has passed, no tick can be recognised. */
  if (time_tick(time) && !step->alone && !step->runs_ahead &&
      step->engine->clock->stage != CLOCK_FULL)
    start_again(step, CLOCK_FULL);
  if (!*kept) *kept = take_tick(step);
  const int64_t tick = *kept - 1;
  if (tick == FIRST_ACTOR_TICK - 1 || tick == CHECK_TICK - 1)
    step->engine->reliance |= RELIES_ON_FEW_TICKS;
  if (!step->alone && step->choices && !step->choices->sentence && stage_of(step) == CLOCK_FULL)
    step->choices->sentence =
        CLOCK_CHOICES[tick < latest_tick(step) ? CLOCK_OVERTAKEN : CLOCK_MOVED];
  return riffle_timestamp(step->pool, time + tick);
}

const void *effect_transaction_time(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  if (step->self.transaction.status == TRANSACTION_IMPLICIT) shortcuts_note_call_time(step);
  note_reader(step);
  return reading(step, step->self.transaction.began, &step->self.ticks.transaction);
}

const void *effect_statement_time(PgStep *step, const Effect *effect) {
  if (step->self.transaction.status == TRANSACTION_IMPLICIT)
    return effect_transaction_time(step, effect);
  shortcuts_note_call_time(step);
  note_reader(step);
  return reading(step, step->self.call.began, &step->self.ticks.call);
}

const void *effect_clock_time(PgStep *step, const Effect *effect) {
  step_note(step, &RESOURCE_CLOCK, NULL, ACCESS_READ);
  /* The transaction's own tick must be the earlier. */
  if (!step->self.ticks.transaction) effect_transaction_time(step, effect);
  return reading(step, step->store_step->now, &(uint32_t){0});
}

const void *effect_lag_behind_start(PgStep *step, const Effect *effect) {
  static const char LAGS[] =
      "now() is read before the snapshot is taken, so the statement can see rows "
      "with a later time; read clock_timestamp() instead";
  Transaction *transaction = &step->self.transaction;
  Call *call = &step->self.call;
  if (step->alone || !step->engine->options.row_granularity || stage_of(step) < CLOCK_SELECTIVE ||
      transaction->status != TRANSACTION_IMPLICIT || call->statement ||
      transaction->isolation != ISOLATION_READ_COMMITTED)
    return NULL;
  if (!step->begins_transaction) {
    /* The lag is a matter of ticks, so no db:advance falls within it. */
    transaction->began = call->began = step->store_step->now;
  } else if (step_choose(step, 2, LAGS)) {
    effect_transaction_time(step, effect);
    if (step->halt == HALT_NONE) step->halt = HALT_SUSPENDED;
  }
  return NULL;
}
