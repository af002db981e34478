#include "sim/stores/postgres/exec/effect_log.h"

#include "sim/base/pool.h"

typedef struct EffectLog {
  const void *tag; /* keeps other blobs, which would share the memo, from being equal to it */
  const struct EffectLog *parent;
  const void *answer; /* at the root, a Start */
} EffectLog;

typedef struct Start {
  PgStatementKey key;
  Names names;
  const void *cache_owner;
} Start;

/* What follows an effect log: an effect or, if that has no body, the end. */
typedef struct LogEntry {
  Effect effect;
  const char *code;           /* of the error that it ends with, or NULL */
  const riffle_value *result; /* or that error's message */
  const EffectLog *latest;    /* the child that was reached last */
} LogEntry;

static const EffectLog *child_of(riffle_pool *pool, const EffectLog *parent, const void *answer) {
  static const char TAG;
  return pool_blob(pool, &(EffectLog){&TAG, parent, answer}, sizeof(EffectLog));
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

static const void *advance(PgStep *step, LogEntry *entry, const Effect *effect) {
  const void *answer = step_perform(step, effect);
  if (step->halt != HALT_NONE) return NULL;
  if (!entry->latest || entry->latest->answer != answer)
    entry->latest = child_of(step->pool, step->self.call.log, answer);
  step->self.call.log = entry->latest;
  return answer;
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

const void *effect_log_extend(PgExec *exec, const Effect *effect) {
  PgStep *step = exec->step;
  LogEntry *entry = record(step, (LogEntry){.effect = *effect});
  const void *answer = advance(step, entry, effect);
  const bool paused = step->halt == HALT_SUSPENDED && !step->self.call.wait.container;
  if (!paused || step->runs_ahead || !step->engine->options.shortcuts.cache) return answer;
  exec->step = rehearsal_new(step);
  return advance(exec->step, entry, effect);
}

static const riffle_value *evaluate(PgExecutor *executor, PgStep *step, const PgStatementKey *key,
                                    void *subject) {
  PgExec exec;
  exec_open(&exec, executor, step);
  const EffectLog *log = step->self.call.log;
  g_autoptr(GPtrArray) replay = log ? g_ptr_array_new() : NULL;
  for (; log && log->parent; log = log->parent) g_ptr_array_add(replay, (void *)log->answer);
  if (log) exec.names = ((const Start *)log->answer)->names;
  exec.replay = replay;
  const riffle_value *result = key->perform(&exec, key, subject);
  exec_close(&exec);
  g_autofree PgStep *rehearsal = exec.step == step ? NULL : exec.step;
  if (rehearsal) step = rehearsal;
  if (step->halt != HALT_NONE) return NULL;
  if (exec_failed(&exec)) {
    step->halt = HALT_ERROR;
    step->error = exec.error;
    result = riffle_string(step->pool, exec.error.message);
  }
  if (log && !exec.error.refused)
    record(step, (LogEntry){.code = exec.error.code, .result = result});
  return rehearsal ? NULL : result;
}

static const riffle_value *follow(PgExecutor *executor, PgStep *step, const PgStatementKey *key,
                                  void *subject) {
  while (step->halt == HALT_NONE) {
    LogEntry *entry = *blob_memo(step->self.call.log);
    if (!entry || !step->engine->options.shortcuts.cache)
      return evaluate(executor, step, key, subject);
    if (entry->code) return step_fail(step, entry->code, "%s", entry->result->text);
    if (!entry->effect.body) return entry->result;
    advance(step, entry, &entry->effect);
  }
  return NULL;
}

const riffle_value *effect_log_execute(PgExecutor *executor, PgStep *step,
                                       const PgStatementKey *key, void *subject) {
  Call *call = &step->self.call;
  /* The setup never waits, and seldom repeats itself. */
  bool logged = step->store_step->role != STORE_SETUP;
  if (logged && !call->log) {
    Start start = {*key, step_names(step), step->engine->cache_owner};
    call->log = child_of(step->pool, NULL, pool_blob(step->pool, &start, sizeof start));
  }
  const riffle_value *result = (logged ? follow : evaluate)(executor, step, key, subject);
  if (step->halt == HALT_NONE)
    *call = (Call){.began = call->began,
                   .statement = call->statement,
                   .stage = call->stage,
                   .result = call->result};
  return result;
}
