#include "sim/stores/postgres/engine/identity.h"

enum { FIRST_NUMBER = 1000 };

static const riffle_value *next_number(PgStep *step, const char *counter) {
  const riffle_value *key = riffle_string(step->pool, counter);
  const riffle_value *number = riffle_integer(
      step->pool, riffle_as_integer(tree_get(step->database.counters, key), FIRST_NUMBER) + 1);
  step_note(step, &RESOURCE_COUNTERS, key, ACCESS_WRITE);
  step->database.counters = tree_put(step->pool, step->database.counters, key, number);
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
