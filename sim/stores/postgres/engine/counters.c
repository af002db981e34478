#include "sim/stores/postgres/engine/counters.h"

#include <inttypes.h>

/* The container of counters in footprints, and the key of the one that is no sequence's. */
#define COUNTERS riffle_boolean(false)
#define UUID_COUNTER riffle_null()
#define ANY_SEQUENCE riffle_null()

static void put_counter(World *world, const riffle_value *name, const riffle_value *state) {
  world_note(world, COUNTERS, name, ACCESS_WRITE);
  world->database.counters = tree_put(world->pool, world->database.counters, name, state);
}

static void put_sequence(World *world, const Sequence *sequence, const riffle_value *value,
                         bool given_out) {
  put_counter(world, sequence->object.oid,
              RIFFLE_LIST_OF(world->pool, value, riffle_boolean(given_out)));
}

static void remember(World *world, Oid sequence, const riffle_value *value) {
  if (world->alone || world->engine->keeps_drawn)
    world->self.drawn = tree_put(world->pool, world->self.drawn, sequence, value);
}

int64_t counters_last(const World *world, const Sequence *sequence) {
  return riffle_item(tree_get(world->database.counters, sequence->object.oid), 0)->integer;
}

void counters_restart(World *world, const Sequence *sequence, int64_t next) {
  put_sequence(world, sequence, riffle_integer(world->pool, next), false);
}

const void *effect_next_value(World *world, const Effect *effect) {
  if (world_pause(world)) return NULL;
  const Sequence *sequence = effect->subject;
  const riffle_value *state = tree_get(world->database.counters, sequence->object.oid);
  int64_t next = state->items[0]->integer;
  bool rising = sequence->increment > 0;
  world_note(world, COUNTERS, sequence->object.oid, ACCESS_WRITE);
  if (state->items[1]->boolean && (__builtin_add_overflow(next, sequence->increment, &next) ||
                                   next > sequence->max || next < sequence->min)) {
    if (!sequence->cycles)
      return world_fail(world, "2200H",
                        "nextval: reached %s value of sequence \"%s\" (%" PRId64 ")",
                        rising ? "maximum" : "minimum", sequence->object.name,
                        rising ? sequence->max : sequence->min);
    next = rising ? sequence->min : sequence->max;
  }
  const riffle_value *value = riffle_integer(world->pool, next);
  put_sequence(world, sequence, value, true);
  remember(world, sequence->object.oid, value);
  remember(world, ANY_SEQUENCE, sequence->object.oid);
  return value;
}

const void *effect_set_value(World *world, const Effect *effect) {
  if (world_pause(world)) return NULL;
  const Sequence *sequence = effect->subject;
  int64_t value = effect->value->integer;
  if (value < sequence->min || value > sequence->max)
    return world_fail(world, "22003",
                      "setval: value %" PRId64 " is out of bounds for sequence \"%s\"", value,
                      sequence->object.name);
  put_sequence(world, sequence, effect->value, effect->mode);
  if (effect->mode) remember(world, sequence->object.oid, effect->value);
  return effect->value;
}

const void *effect_read_sequence(World *world, const Effect *effect) {
  if (world_pause(world)) return NULL;
  Oid oid = ((const Sequence *)effect->subject)->object.oid;
  world_note(world, COUNTERS, oid, ACCESS_READ);
  return tree_get(world->database.counters, oid);
}

const void *effect_current_value(World *world, const Effect *effect) {
  /* Remembering would tell many states apart, so it starts only when someone asks. */
  if (!world->alone && !world->engine->keeps_drawn) {
    world->engine->keeps_drawn = world->step->restart = true;
    world->halt = HALT_DROPPED;
    return NULL;
  }
  const Sequence *sequence = effect->subject;
  Oid oid = sequence ? sequence->object.oid : tree_get(world->self.drawn, ANY_SEQUENCE);
  const void *value = oid ? tree_get(world->self.drawn, oid) : NULL;
  if (value) return value;
  if (!sequence) return world_fail(world, "55000", "lastval is not yet defined in this session");
  return world_fail(world, "55000", "currval of sequence \"%s\" is not yet defined in this session",
                    sequence->object.name);
}

const void *effect_next_uuid_number(World *world, G_GNUC_UNUSED const Effect *effect) {
  int64_t last = riffle_as_integer(tree_get(world->database.counters, UUID_COUNTER), 0);
  const riffle_value *number = riffle_integer(world->pool, last + 1);
  put_counter(world, UUID_COUNTER, number);
  world->engine->reliance |= RELIES_ON_UUID_ORDER;
  return number;
}
