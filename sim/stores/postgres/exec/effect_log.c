#include "sim/stores/postgres/exec/effect_log.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/command.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/transaction.h"

typedef struct EffectLog {
  const void *tag; /* keeps other blobs, which would share the memo, from being equal to it */
  const struct EffectLog *parent;
  const void *answer; /* at the root, a Start */
} EffectLog;

typedef struct Start {
  PgStatementKey key;
  Names names;
  const void *cache_owner;
  uint64_t role; /* a StoreRole, since a check makes none of an actor's choices */
} Start;

/* What follows an effect log: an effect or, if that has no body, the end. */
typedef struct LogEntry {
  Effect effect;
  const riffle_value *place; /* of the effect, if it is in a function */
  const PgError *error;      /* that it ends with, or NULL */
  const riffle_value *result;
  const EffectLog *latest; /* the child that was reached last */
} LogEntry;

/* The tags of a log whose answer is as usual, and of one whose answer is [SQLSTATE, message]. */
static const char ANSWERED, FAILED;

static const EffectLog *child_of(riffle_pool *pool, const char *tag, const EffectLog *parent,
                                 const void *answer) {
  return pool_blob(pool, &(EffectLog){tag, parent, answer}, sizeof(EffectLog));
}

static LogEntry *record(PgStep *step, LogEntry entry) {
  LogEntry **memo = (LogEntry **)blob_memo(step->self.call.log);
  /* A statement must be a function of its answers, or a cached effect would be another's. */
  g_assert(!*memo || (*memo)->effect.body == entry.effect.body);
  if (!*memo) {
    *memo = ARENA_NEW(pool_arena(step->pool), LogEntry, 1);
    **memo = entry;
  }
  return *memo;
}

/* Takes the step's error from it, if a handler may catch that. Returns it as an answer, or NULL. */
static const riffle_value *take_error(PgStep *step) {
  if (step->halt != HALT_ERROR || !transaction_has_handler(step) || step_error_is_mistake(step))
    return NULL;
  const riffle_value *answer =
      RIFFLE_LIST_OF(step->pool, riffle_string(step->pool, step->error.code),
                     riffle_string(step->pool, step->error.message));
  step->halt = HALT_NONE;
  step->error.code = NULL;
  locks_stop_waiting(step);
  return answer;
}

static void *raise_answer(PgExec *exec, const riffle_value *answer) {
  exec->is_interrupted = true;
  return pgerror_raise(&exec->error, answer->items[0]->text, "%s", answer->items[1]->text);
}

void effect_log_interrupt(PgStep *step) {
  const riffle_value *error = take_error(step);
  if (error) step->self.call.log = child_of(step->pool, &FAILED, step->self.call.log, error);
}

/* Notes for the trace the line of an effect that has been performed, unless it only kept house. */
static void note_place(PgStep *step, const LogEntry *entry) {
  static EffectBody *const QUIET[] = {effect_lock_table,
                                      effect_allow_write,
                                      effect_snapshot,
                                      effect_names,
                                      effect_push_command,
                                      effect_pop_commands,
                                      effect_begin_subtransaction,
                                      effect_end_subtransaction};
  bool shows = step->halt == HALT_NONE;
  for (size_t i = 0; i < G_N_ELEMENTS(QUIET); i++) shows &= entry->effect.body != QUIET[i];
  if (shows || step->halt == HALT_ERROR || step->self.call.wait.container)
    step_note_line(step, entry->place);
}

static void advance(PgStep *step, LogEntry *entry, const Effect *effect) {
  const void *answer = step_perform(step, effect);
  if (entry->place) note_place(step, entry);
  if (step->halt == HALT_ERROR) step->error.place = entry->place;
  if (step->halt != HALT_NONE) {
    effect_log_interrupt(step);
    return;
  }
  if (!entry->latest || entry->latest->answer != answer)
    entry->latest = child_of(step->pool, &ANSWERED, step->self.call.log, answer);
  step->self.call.log = entry->latest;
}

/* A copy of a paused step, with all that it could change. */
typedef struct Rehearsal {
  PgStep step;
  StoreStep store_step;
  Engine engine;
} Rehearsal;

static PgStep *rehearsal_new(const PgStep *paused) {
  Rehearsal *copy = g_new(Rehearsal, 1);
  *copy = (Rehearsal){*paused, *paused->store_step, *paused->engine};
  copy->store_step.footprint = NULL;
  PgStep *step = &copy->step;
  step->store_step = &copy->store_step;
  step->engine = &copy->engine;
  step->sessions[step->slot] = &step->self;
  step->choices = NULL;
  step->halt = HALT_NONE;
  step->runs_ahead = true;
  return step;
}

/* The log with the effect's answer, unless the step halts. */
static const EffectLog *extend(PgExec *exec, const Effect *effect) {
  PgStep *step = exec->step;
  LogEntry *entry = record(step, (LogEntry){.effect = *effect, .place = exec->place});
  advance(step, entry, effect);
  const bool paused = step->halt == HALT_SUSPENDED && !step->self.call.wait.container;
  if (paused && !step->runs_ahead && step->engine->options.shortcuts.cache)
    advance(exec->step = rehearsal_new(step), entry, effect);
  return exec->step->halt == HALT_NONE ? exec->step->self.call.log : NULL;
}

const void *effect_log_answer(PgExec *exec, const Effect *effect) {
  if (!exec->replay) {
    const void *answer = step_perform(exec->step, effect);
    const riffle_value *error = take_error(exec->step);
    return error ? raise_answer(exec, error) : answer;
  }
  const EffectLog *log = exec->replay->len
                             ? g_ptr_array_steal_index(exec->replay, exec->replay->len - 1)
                             : extend(exec, effect);
  if (!log) return NULL;
  return log->tag == &FAILED ? raise_answer(exec, log->answer) : log->answer;
}

static const riffle_value *evaluate(PgExecutor *executor, PgStep *step, const PgStatementKey *key,
                                    void *subject) {
  PgExec exec;
  exec_open(&exec, executor, step);
  const EffectLog *log = step->self.call.log;
  g_autoptr(GPtrArray) replay = log ? g_ptr_array_new() : NULL;
  for (; log && log->parent; log = log->parent) g_ptr_array_add(replay, (void *)log);
  if (log) exec.names = ((const Start *)log->answer)->names;
  exec.replay = replay;
  const riffle_value *result = key->perform(&exec, key, subject);
  exec_close(&exec);
  g_autofree PgStep *rehearsal = exec.step == step ? NULL : exec.step;
  /* What is refused if nobody else moves, such as an endless loop, need not be waited for. */
  if (rehearsal && !(exec.error.refused && rehearsal->halt == HALT_NONE)) step = rehearsal;
  if (step->halt != HALT_NONE && !exec.error.refused) return NULL;
  const PgError *error = NULL;
  if (exec_failed(&exec)) {
    step->halt = HALT_ERROR;
    step->error = exec.error;
    if (log) error = arena_copy(pool_arena(step->pool), &exec.error, sizeof exec.error);
  }
  if (log && !exec.error.refused) record(step, (LogEntry){.error = error, .result = result});
  return rehearsal ? NULL : result;
}

static const riffle_value *follow(PgExecutor *executor, PgStep *step, const PgStatementKey *key,
                                  void *subject) {
  while (step->halt == HALT_NONE) {
    LogEntry *entry = *blob_memo(step->self.call.log);
    if (!entry || !step->engine->options.shortcuts.cache)
      return evaluate(executor, step, key, subject);
    if (entry->error) {
      step->halt = HALT_ERROR;
      step->error = *entry->error;
    }
    if (!entry->effect.body) return entry->result;
    advance(step, entry, &entry->effect);
  }
  return NULL;
}

/*
 * An error frees locks, so other actors may move before a function's takes effect. The log has
 * ended with the error, and gives it again when the call resumes.
 */
static void pause_before_failing(PgStep *step) {
  const LogEntry *entry = *blob_memo(step->self.call.log);
  const bool ran_code = step->error.place || step->lines;
  if (!entry || !entry->error || !ran_code || step_error_is_mistake(step)) return;
  const Savepoint *savepoint = step->self.transaction.savepoints;
  if (locks_can_be_met(step, savepoint ? savepoint->work.locks : NULL) && step_pause(step))
    step->error = (PgError){0};
}

const riffle_value *effect_log_execute(PgExecutor *executor, PgStep *step,
                                       const PgStatementKey *key, void *subject) {
  Call *call = &step->self.call;
  /* The setup never waits, and seldom repeats itself. */
  bool logged = step->store_step->role != STORE_SETUP;
  if (logged && !call->log) {
    Start start = {*key, step_names(step), step->engine->cache_owner, step->store_step->role};
    call->log = child_of(step->pool, &ANSWERED, NULL, pool_blob(step->pool, &start, sizeof start));
  }
  const riffle_value *result = (logged ? follow : evaluate)(executor, step, key, subject);
  if (logged && step->halt == HALT_ERROR) pause_before_failing(step);
  if (step->halt == HALT_NONE)
    *call = (Call){.began = call->began,
                   .statement = call->statement,
                   .stage = call->stage,
                   .result = call->result};
  return result;
}
