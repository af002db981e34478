#include "sim/stores/postgres/engine/identity.h"

#include <math.h>
#include <xxhash.h>

enum { FIRST_NUMBER = 1000 };

static const riffle_value *next_number(PgStep *step, const char *counter) {
  const riffle_value *key = riffle_string(step->pool, counter);
  const riffle_value *number = riffle_integer(
      step->pool, riffle_as_integer(tree_get(step->database.numbers, key), FIRST_NUMBER) + 1);
  step_note(step, &RESOURCE_COUNTERS, key, ACCESS_WRITE);
  step->database.numbers = tree_put(step->pool, step->database.numbers, key, number);
  return number;
}

static void number_transaction(PgStep *step) {
  if (!step->self.transaction.id) step->self.transaction.id = next_number(step, "transactions");
}

void identity_note_write(PgStep *step) {
  if (step->engine->numbers_transactions && !step->alone) number_transaction(step);
}

const void *effect_transaction_id(PgStep *step, const Effect *effect) {
  if (!step->alone && !step->engine->numbers_transactions) {
    step->engine->numbers_transactions = step->store_step->restart = true;
    step->halt = HALT_DROPPED;
    return NULL;
  }
  if (!effect->mode && !step->self.transaction.id && !step_pause(step)) number_transaction(step);
  return step->self.transaction.id;
}

const void *effect_process_id(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  if (!step->self.process_id) step->self.process_id = next_number(step, "processes");
  return step->self.process_id;
}

const void *effect_random(PgStep *step, const Effect *effect) {
  enum { CHOSEN_DRAWS = 2 };
  static const double END_WIDTH = 1e-6;
  uint64_t number = (uint64_t)next_number(step, "draws")->integer;
  double drawn = ldexp((double)(XXH3_64bits(&number, sizeof number) >> 12), -52);
  if (step->alone) return riffle_float(step->pool, drawn);
  step->engine->reliance |= RELIES_ON_FEW_DRAWS;
  if (effect->mode >= CHOSEN_DRAWS || !step_explores(step, ASSUME_ONE_DRAW))
    return riffle_float(step->pool, drawn);
  const double options[] = {(1 + drawn) / 3, drawn * END_WIDTH, 1 - END_WIDTH + drawn * END_WIDTH};
  size_t taken = step_choose(step, G_N_ELEMENTS(options), "random() may give a number near 0 or 1");
  return riffle_float(step->pool, MIN(options[taken], nextafter(1, 0)));
}
