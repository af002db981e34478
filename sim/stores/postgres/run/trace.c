#include "sim/stores/postgres/run/trace.h"

#include "sim/base/pool.h"

typedef struct Trace {
  const void *tag; /* keeps other blobs, which would share the memo, from being equal to it */
  const struct Trace *parent;
  const void *answer; /* at the root, a Start */
} Trace;

typedef struct Start {
  Job job;
  Names names;
} Start;

/* What follows a trace: an effect or, if that has no body, the end. */
typedef struct Sequel {
  Effect effect;
  const char *code;           /* of the error that it ends with, or NULL */
  const riffle_value *result; /* or that error's message */
  const Trace *latest;        /* the child that was reached last */
} Sequel;

static const Trace *child_of(riffle_pool *pool, const Trace *parent, const void *answer) {
  static const char TAG;
  return pool_blob(pool, &(Trace){&TAG, parent, answer}, sizeof(Trace));
}

static Sequel *record(World *world, Sequel sequel) {
  Sequel **memo = (Sequel **)blob_memo(world->self.call.trace);
  if (!*memo) {
    *memo = ARENA_NEW(pool_arena(world->pool), Sequel, 1);
    **memo = sequel;
  }
  return *memo;
}

static const void *advance(World *world, Sequel *sequel, const Effect *effect) {
  const void *answer = world_perform(world, effect);
  if (world->halt != HALT_NONE) return NULL;
  if (!sequel->latest || sequel->latest->answer != answer)
    sequel->latest = child_of(world->pool, world->self.call.trace, answer);
  world->self.call.trace = sequel->latest;
  return answer;
}

const void *trace_extend(World *world, const Effect *effect) {
  return advance(world, record(world, (Sequel){.effect = *effect}), effect);
}

static const riffle_value *evaluate(Runner *runner, World *world, const Job *job, void *subject) {
  Run run;
  run_open(&run, runner, world);
  const Trace *trace = world->self.call.trace;
  g_autoptr(GPtrArray) replay = trace ? g_ptr_array_new() : NULL;
  for (; trace && trace->parent; trace = trace->parent)
    g_ptr_array_add(replay, (void *)trace->answer);
  if (trace) run.names = ((const Start *)trace->answer)->names;
  run.replay = replay;
  const riffle_value *result = job->perform(&run, job, subject);
  run_close(&run);
  if (world->halt != HALT_NONE) return NULL;
  if (run_failed(&run)) {
    world->halt = HALT_ERROR;
    world->error = run.error;
    result = riffle_string(world->pool, run.error.message);
  }
  if (trace && !run.error.refused)
    record(world, (Sequel){.code = run.error.code, .result = result});
  return result;
}

static const riffle_value *follow(Runner *runner, World *world, const Job *job, void *subject) {
  while (world->halt == HALT_NONE) {
    Sequel *sequel = *blob_memo(world->self.call.trace);
    if (!sequel || !world->engine->options.shortcuts.cache)
      return evaluate(runner, world, job, subject);
    if (sequel->code) return world_fail(world, sequel->code, "%s", sequel->result->text);
    if (!sequel->effect.body) return sequel->result;
    advance(world, sequel, &sequel->effect);
  }
  return NULL;
}

const riffle_value *trace_run(Runner *runner, World *world, const Job *job, void *subject) {
  Call *call = &world->self.call;
  /* The setup never waits, and seldom repeats itself. */
  bool traced = world->step->role != STORE_SETUP;
  if (traced && !call->trace) {
    Start start = {*job, world_names(world)};
    call->trace = child_of(world->pool, NULL, pool_blob(world->pool, &start, sizeof start));
  }
  const riffle_value *result = (traced ? follow : evaluate)(runner, world, job, subject);
  if (world->halt == HALT_NONE)
    *call = (Call){.began = call->began,
                   .statement = call->statement,
                   .stage = call->stage,
                   .result = call->result};
  return result;
}
