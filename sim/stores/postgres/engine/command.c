#include "sim/stores/postgres/engine/command.h"

#include "sim/base/pool.h"

const void *effect_push_command(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  Call *call = &step->self.call;
  OuterCommand outer = {call->outer, call->snapshot, call->writes};
  call->outer = pool_blob(step->pool, &outer, sizeof outer);
  step->snapshot_is_fresh = false;
  call->snapshot = (Snapshot){0};
  call->writes = (Writes){0};
  return NULL;
}

const void *effect_pop_commands(PgStep *step, const Effect *effect) {
  Call *call = &step->self.call;
  for (unsigned i = 0; i < effect->mode; i++) {
    g_assert(call->outer);
    step->snapshot_is_fresh = false;
    call->snapshot = call->outer->snapshot;
    call->writes = call->outer->writes;
    call->outer = call->outer->older;
  }
  return NULL;
}

const void *effect_names(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  Names names = step_names(step);
  return pool_blob(step->pool, &names, sizeof names);
}
