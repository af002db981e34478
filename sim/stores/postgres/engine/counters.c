#include "sim/stores/postgres/engine/counters.h"

#include <inttypes.h>

/* The key of the sequence that a connection drew from last. */
#define ANY_SEQUENCE riffle_null()

static void put_counter(PgStep *step, const riffle_value *name, const riffle_value *state) {
  step_note(step, &RESOURCE_COUNTERS, name, ACCESS_WRITE);
  step->database.counters = tree_put(step->pool, step->database.counters, name, state);
}

static void put_sequence(PgStep *step, const Sequence *sequence, const riffle_value *value,
                         bool given_out) {
  put_counter(step, sequence->object.oid,
              RIFFLE_LIST_OF(step->pool, value, riffle_boolean(given_out)));
}

static void remember(PgStep *step, Oid sequence, const riffle_value *value) {
  if (step->alone || step->engine->keeps_drawn)
    step->self.drawn = tree_put(step->pool, step->self.drawn, sequence, value);
}

int64_t counters_last(const PgStep *step, const Sequence *sequence) {
  return riffle_item(tree_get(step->database.counters, sequence->object.oid), 0)->integer;
}

void counters_restart(PgStep *step, const Sequence *sequence, int64_t next) {
  put_sequence(step, sequence, riffle_integer(step->pool, next), false);
}

const void *effect_next_value(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  const Sequence *sequence = effect->subject;
  const riffle_value *state = tree_get(step->database.counters, sequence->object.oid);
  int64_t next = state->items[0]->integer;
  bool rising = sequence->increment > 0;
  step_note(step, &RESOURCE_COUNTERS, sequence->object.oid, ACCESS_WRITE);
  if (state->items[1]->boolean && (__builtin_add_overflow(next, sequence->increment, &next) ||
                                   next > sequence->max || next < sequence->min)) {
    if (!sequence->cycles)
      return step_fail(step, "2200H", "nextval: reached %s value of sequence \"%s\" (%" PRId64 ")",
                       rising ? "maximum" : "minimum", sequence->object.name,
                       rising ? sequence->max : sequence->min);
    next = rising ? sequence->min : sequence->max;
  }
  const riffle_value *value = riffle_integer(step->pool, next);
  put_sequence(step, sequence, value, true);
  remember(step, sequence->object.oid, value);
  remember(step, ANY_SEQUENCE, sequence->object.oid);
  return value;
}

const void *effect_set_value(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  const Sequence *sequence = effect->subject;
  int64_t value = effect->value->integer;
  if (value < sequence->min || value > sequence->max)
    return step_fail(step, "22003",
                     "setval: value %" PRId64 " is out of bounds for sequence \"%s\"", value,
                     sequence->object.name);
  put_sequence(step, sequence, effect->value, effect->mode);
  if (effect->mode) remember(step, sequence->object.oid, effect->value);
  return effect->value;
}

const void *effect_read_sequence(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  Oid oid = ((const Sequence *)effect->subject)->object.oid;
  step_note(step, &RESOURCE_COUNTERS, oid, ACCESS_READ);
  step->store_step->read_sequence = true;
  return tree_get(step->database.counters, oid);
}

const void *effect_current_value(PgStep *step, const Effect *effect) {
  /* Remembering would tell many states apart, so it starts only when someone asks. */
  if (!step->alone && !step->engine->keeps_drawn) {
    step->engine->keeps_drawn = step->store_step->restart = true;
    step->halt = HALT_DROPPED;
    return NULL;
  }
  const Sequence *sequence = effect->subject;
  Oid oid = sequence ? sequence->object.oid : tree_get(step->self.drawn, ANY_SEQUENCE);
  const void *value = oid ? tree_get(step->self.drawn, oid) : NULL;
  if (value) return value;
  if (!sequence) return step_fail(step, "55000", "lastval is not yet defined in this session");
  return step_fail(step, "55000", "currval of sequence \"%s\" is not yet defined in this session",
                   sequence->object.name);
}

const void *effect_next_uuid_number(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  int64_t last = riffle_as_integer(tree_get(step->database.draws, riffle_null()), 0);
  const riffle_value *number = riffle_integer(step->pool, last + 1);
  step_note(step, &RESOURCE_COUNTERS, riffle_null(), ACCESS_WRITE);
  step->database.draws = tree_put(step->pool, step->database.draws, riffle_null(), number);
  step->engine->reliance |= RELIES_ON_UUID_ORDER;
  return number;
}
