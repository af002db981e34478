#include "sim/search/actor/control.h"

char *heartbeat_to_new_cause(const Heartbeat *heartbeat) {
  switch (heartbeat->stop) {
  case STOP_TIMEOUT: return g_strdup("the time limit was reached (--timeout)");
  case STOP_MEMORY: return g_strdup("the memory limit was reached (--max-memory)");
  case STOP_INTERRUPT: return g_strdup("the search was interrupted");
  default:
    if (heartbeat->activity == ACTIVITY_STORE)
      return g_strdup_printf("a store call of %s does not end (--stall-timeout)", heartbeat->title);
    return g_strdup_printf("%s runs on without calling the store; does it loop for ever? "
                           "(--stall-timeout)",
                           heartbeat->title);
  }
}

bool control_halt(SearchControl *control, Status status, const char *file, int line,
                  const char *format, ...) {
  if (control->halt) return false;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  control->halt = status;
  return problem_set_at(&control->problem, file, line, 0, "%s", message);
}

bool control_adopt_problem(SearchControl *control, const char *file, int line) {
  if (!control->halt && control->problem.message) {
    control->halt = STATUS_ERROR;
    problem_locate(&control->problem, file, line);
  }
  return !control->halt;
}

void control_resume(SearchControl *control, SearchControl *halted) {
  if (halted)
    *halted = *control;
  else
    problem_clear(&control->problem);
  control->problem = (Problem){0};
  control->halt = STATUS_PASS;
  control->finishing = control->heartbeat->stop != STOP_NONE;
}

bool control_may_continue(SearchControl *control) {
  if (control->halt || control->heartbeat->stop == STOP_NONE || control->finishing)
    return !control->halt;
  g_autofree char *cause = heartbeat_to_new_cause(control->heartbeat);
  control->outgrown =
      control->heartbeat->stop == STOP_TIMEOUT || control->heartbeat->stop == STOP_MEMORY;
  return control_halt(control, STATUS_INCONCLUSIVE, NULL, 0, "%s", cause);
}

bool control_may_grow_to(SearchControl *control, uint64_t states) {
  if (!control->halt && control->max_states && states > control->max_states) {
    control->outgrown = true;
    return control_halt(control, STATUS_INCONCLUSIVE, NULL, 0,
                        "the limit of %" G_GUINT64_FORMAT " states was reached (--max-states)",
                        control->max_states);
  }
  control->heartbeat->states = states;
  return control_may_continue(control);
}

void control_begin(SearchControl *control, Activity activity, const char *title, const char *file,
                   int line) {
  Heartbeat *heartbeat = control->heartbeat;
  if (title && title != control->noted_title) {
    g_strlcpy(heartbeat->title, title, sizeof heartbeat->title);
    control->noted_title = title;
  }
  if (file && file != control->noted_file) {
    g_strlcpy(heartbeat->file, file, sizeof heartbeat->file);
    control->noted_file = file;
  }
  if (file) heartbeat->line = line;
  heartbeat->beats++;
  heartbeat->activity = activity;
}

void control_end(SearchControl *control) {
  control->heartbeat->activity = ACTIVITY_SEARCH;
}
