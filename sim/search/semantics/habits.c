#include "sim/search/semantics/habits.h"

typedef struct Usage {
  bool used;
  bool gave_value;            /* some run returned other than nil */
  bool always_silent;         /* no run returned anything, not even nil */
  const riffle_value *hidden; /* the error that every run has hidden, or NULL */
} Usage;

struct Habits {
  const Scenario *scenario;
  Usage *usages[TASK_KINDS];
  bool ended;
  GPtrArray *always_hidden; /* the errors that every schedule has hidden */
  const riffle_value *once_hidden;
  const Routine *always_left_open;
  const Routine *once_left_open;
};

Habits *habits_new(const Scenario *scenario) {
  Habits *habits = g_new(Habits, 1);
  *habits = (Habits){.scenario = scenario, .always_hidden = g_ptr_array_new()};
  for (TaskKind kind = 0; kind < TASK_KINDS; kind++)
    habits->usages[kind] = g_new0(Usage, scenario->routines[kind].count);
  return habits;
}

void habits_free(Habits *habits) {
  for (TaskKind kind = 0; kind < TASK_KINDS; kind++) g_free(habits->usages[kind]);
  g_ptr_array_unref(habits->always_hidden);
  g_free(habits);
}

void habits_note_firing(Habits *habits, const Routine *routine) {
  g_assert(routine->kind == TASK_TRIGGER);
  habits->usages[routine->kind][routine->index].used = true;
}

void habits_note_check(Habits *habits, const Routine *routine, const Ending *ending) {
  Usage *usage = &habits->usages[routine->kind][routine->index];
  if (!usage->used) *usage = (Usage){true, false, true, ending->hidden_error};
  usage->gave_value |= ending->result != NULL;
  usage->always_silent &= ending->silent;
  if (!ending->hidden_error) usage->hidden = NULL;
  if (!habits->once_hidden) habits->once_hidden = ending->hidden_error;
}

/* Errors count as one if they arise on one line, whoever runs it. */
static bool is_hidden_by_any(const riffle_value *error, const Turn *const *turns, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const riffle_value *own = turns[i]->ending.hidden_error;
    if (own && own->items[HIDDEN_FILE] == error->items[HIDDEN_FILE] &&
        own->items[HIDDEN_LINE] == error->items[HIDDEN_LINE])
      return true;
  }
  return false;
}

void habits_note_end(Habits *habits, const Turn *const *turns, size_t count,
                     const Routine *left_open) {
  for (size_t i = 0; i < count; i++) {
    const riffle_value *error = turns[i]->ending.hidden_error;
    if (error && !habits->ended) g_ptr_array_add(habits->always_hidden, (void *)error);
    if (!habits->once_hidden) habits->once_hidden = error;
  }
  for (guint i = habits->always_hidden->len; i-- > 0;) {
    if (!is_hidden_by_any(habits->always_hidden->pdata[i], turns, count))
      g_ptr_array_remove_index(habits->always_hidden, i);
  }
  if (!habits->ended || !left_open) habits->always_left_open = left_open;
  if (!habits->once_left_open) habits->once_left_open = left_open;
  habits->ended = true;
}

bool habits_refuse_hidden(const riffle_value *error, SearchControl *control) {
  return control_halt(control, STATUS_ERROR, error->items[HIDDEN_FILE]->text,
                      (int)error->items[HIDDEN_LINE]->integer,
                      "%s; a pcall hides this error in every schedule",
                      error->items[HIDDEN_MESSAGE]->text);
}

bool habits_refuse_slips(const Habits *habits, SearchControl *control) {
  if (habits->always_hidden->len)
    return habits_refuse_hidden(habits->always_hidden->pdata[0], control);
  const Routine *actor = habits->always_left_open;
  if (actor)
    return control_halt(control, STATUS_ERROR, actor->file, actor->line,
                        "%s ends inside a transaction, and writes are left uncommitted in every "
                        "schedule; add a COMMIT, or a ROLLBACK if that is meant",
                        actor->title);
  for (TaskKind kind = TASK_INVARIANT; kind < TASK_KINDS; kind++) {
    for (size_t i = 0; i < habits->scenario->routines[kind].count; i++) {
      const Routine *check = &habits->scenario->routines[kind].items[i];
      const Usage *usage = &habits->usages[kind][i];
      if (usage->hidden) return habits_refuse_hidden(usage->hidden, control);
      if (usage->always_silent)
        return control_halt(control, STATUS_ERROR, check->file, check->line,
                            "%s returns nothing, so no data is compared; add a `return`",
                            check->title);
    }
  }
  return true;
}

void habits_list_notes(const Habits *habits, GPtrArray *notes) {
  for (TaskKind kind = TASK_TRIGGER; kind < TASK_KINDS; kind++) {
    for (size_t i = 0; i < habits->scenario->routines[kind].count; i++) {
      const char *title = habits->scenario->routines[kind].items[i].title;
      const Usage *usage = &habits->usages[kind][i];
      if (!usage->used)
        g_ptr_array_add(
            notes, g_strdup_printf("%s never %s", title, kind == TASK_TRIGGER ? "fired" : "ran"));
      else if (kind == TASK_OBSERVE && !usage->gave_value)
        g_ptr_array_add(notes, g_strdup("observe returned nil in every schedule"));
    }
  }
  const riffle_value *error = habits->once_hidden;
  if (error)
    g_ptr_array_add(notes, g_strdup_printf("in some schedules a pcall hides an error at %s:%d: %s",
                                           error->items[HIDDEN_FILE]->text,
                                           (int)error->items[HIDDEN_LINE]->integer,
                                           error->items[HIDDEN_MESSAGE]->text));
  if (habits->once_left_open)
    g_ptr_array_add(notes, g_strdup_printf("in some schedules %s leaves writes uncommitted",
                                           habits->once_left_open->title));
}
