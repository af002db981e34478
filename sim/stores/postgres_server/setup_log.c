#include "sim/stores/postgres_server/setup_log.h"

SetupLog setup_log_make(void) {
  return (SetupLog){.calls = g_array_new(FALSE, FALSE, sizeof(SetupCall))};
}

void setup_log_clear(SetupLog *log) {
  g_array_unref(log->calls);
}

const riffle_answer *setup_log_repeat(SetupLog *log, const StoreStep *step) {
  if (log->repeated == log->calls->len) return NULL;
  const SetupCall *call = &g_array_index(log->calls, SetupCall, log->repeated);
  if (call->request.op != step->request->op || call->request.target != step->request->target ||
      call->request.argument != step->request->argument || call->now != step->now)
    return NULL;
  log->repeated++;
  return &call->answer;
}

void setup_log_add(SetupLog *log, const StoreStep *step, riffle_answer answer) {
  g_assert(log->repeated == log->calls->len);
  SetupCall call = {*step->request, step->now, answer};
  g_array_append_val(log->calls, call);
  log->repeated++;
}

GArray *setup_log_take_repeated(SetupLog *log) {
  GArray *repeated = g_array_set_size(log->calls, log->repeated);
  *log = setup_log_make();
  return repeated;
}
