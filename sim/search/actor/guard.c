#include "sim/search/actor/guard.h"

char *pulse_to_new_cause(const Pulse *pulse) {
  switch (pulse->stop) {
  case STOP_TIMEOUT: return g_strdup("the time limit was reached (--timeout)");
  case STOP_MEMORY: return g_strdup("the memory limit was reached (--max-memory)");
  case STOP_INTERRUPT: return g_strdup("the search was interrupted");
  default:
    if (pulse->activity == ACTIVITY_STORE)
      return g_strdup_printf("a store call of %s does not end (--stall-timeout)", pulse->title);
    return g_strdup_printf("%s runs on without calling the store; does it loop for ever? "
                           "(--stall-timeout)",
                           pulse->title);
  }
}

bool guard_halt(Guard *guard, Status status, const char *file, int line, const char *format, ...) {
  if (guard->halt) return false;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  guard->halt = status;
  return problem_set_at(&guard->problem, file, line, 0, "%s", message);
}

bool guard_adopt_problem(Guard *guard, const char *file, int line) {
  if (!guard->halt && guard->problem.message) {
    guard->halt = STATUS_ERROR;
    problem_locate(&guard->problem, file, line);
  }
  return !guard->halt;
}

void guard_resume(Guard *guard, Guard *halted) {
  if (halted)
    *halted = *guard;
  else
    problem_clear(&guard->problem);
  guard->problem = (Problem){0};
  guard->halt = STATUS_PASS;
  guard->finishing = guard->pulse->stop != STOP_NONE;
}

bool guard_allows(Guard *guard) {
  if (guard->halt || guard->pulse->stop == STOP_NONE || guard->finishing) return !guard->halt;
  g_autofree char *cause = pulse_to_new_cause(guard->pulse);
  guard->outgrown = guard->pulse->stop == STOP_TIMEOUT || guard->pulse->stop == STOP_MEMORY;
  return guard_halt(guard, STATUS_INCONCLUSIVE, NULL, 0, "%s", cause);
}

bool guard_allows_states(Guard *guard, uint64_t states) {
  if (!guard->halt && guard->max_states && states > guard->max_states) {
    guard->outgrown = true;
    return guard_halt(guard, STATUS_INCONCLUSIVE, NULL, 0,
                      "the limit of %" G_GUINT64_FORMAT " states was reached (--max-states)",
                      guard->max_states);
  }
  guard->pulse->states = states;
  return guard_allows(guard);
}

void guard_begin(Guard *guard, Activity activity, const char *title, const char *file, int line) {
  Pulse *pulse = guard->pulse;
  if (title && title != guard->noted_title) {
    g_strlcpy(pulse->title, title, sizeof pulse->title);
    guard->noted_title = title;
  }
  if (file && file != guard->noted_file) {
    g_strlcpy(pulse->file, file, sizeof pulse->file);
    guard->noted_file = file;
  }
  if (file) pulse->line = line;
  pulse->beats++;
  pulse->activity = activity;
}

void guard_end(Guard *guard) {
  guard->pulse->activity = ACTIVITY_SEARCH;
}
