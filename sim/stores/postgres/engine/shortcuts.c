#include "sim/stores/postgres/engine/shortcuts.h"

#include "sim/stores/postgres/catalog/grid.h"

void shortcuts_learn(PgStep *step, bool *flag) {
  if (!*flag) step->store_step->restart = true;
  *flag = true;
}

bool shortcuts_knows(const PgStep *step, const Tree *grid, const riffle_value *container,
                     const riffle_value *item) {
  return !step->engine->options.shortcuts.forget_unread || grid_get(grid, container, item);
}

bool shortcuts_learn_entry(PgStep *step, const Tree **grid, const riffle_value *container,
                           const riffle_value *item) {
  if (shortcuts_knows(step, *grid, container, item)) return true;
  *grid = grid_put(step->pool, *grid, container, item, MEMBER);
  step->store_step->restart = true;
  if (!step->alone) step->halt = HALT_DROPPED;
  return step->alone;
}

void shortcuts_withdraw_waits(PgStep *step) {
  Engine *engine = step->engine;
  if (engine->options.shortcuts.skip_waits && engine->has_skipped) step->store_step->restart = true;
  engine->options.shortcuts.skip_waits = false;
}

void shortcuts_note_moved_key(PgStep *step) {
  Engine *engine = step->engine;
  if (!engine->options.row_granularity)
    shortcuts_withdraw_waits(step);
  else if (engine->options.shortcuts.skip_pauses)
    shortcuts_learn(step, &engine->keys_move);
}

void shortcuts_note_call_time(PgStep *step) {
  Engine *engine = step->engine;
  const riffle_value *text = step->store_step->request->target;
  if (step->alone || !engine->options.row_granularity || tree_get(engine->timed_calls, text))
    return;
  if (!engine->options.shortcuts.skip_pauses) return;
  engine->timed_calls = tree_put(step->pool, engine->timed_calls, text, MEMBER);
  step->store_step->restart = true;
}
