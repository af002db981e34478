#include "sim/stores/postgres/engine/counters.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/id_classes.h"

#include <inttypes.h>

/* The key of the sequence that a connection drew from last. */
#define ANY_SEQUENCE riffle_null()
/* The key, among the series of uuids, of how far they have all been moved on. */
#define MOVED_DRAWS riffle_null()

static void put_counter(PgStep *step, const riffle_value *name, const riffle_value *state) {
  step_note(step, &RESOURCE_COUNTERS, name, ACCESS_WRITE);
  step->database.counters = tree_put(step->pool, step->database.counters, name, state);
}

/* The classes of ids, if they are kept and this is not the setup. */
static IdClasses *classes_of(const PgStep *step) {
  return step->store_step->role == STORE_SETUP ? NULL : step->engine->ids;
}

/* The state of the sequence matters, so it has to give real values. */
static void expose(const PgStep *step, Oid sequence) {
  IdClasses *classes = classes_of(step);
  if (classes) id_classes_expose(classes, id_class_of_sequence(classes, sequence));
}

static void put_sequence(PgStep *step, const Sequence *sequence, const riffle_value *value,
                         bool given_out) {
  expose(step, sequence->object.oid);
  put_counter(step, sequence->object.oid,
              RIFFLE_LIST_OF(step->pool, value, riffle_boolean(given_out)));
}

static void remember(PgStep *step, Oid sequence, const riffle_value *value) {
  if (step->alone || step->engine->keeps_drawn)
    step->self.drawn = tree_put(step->pool, step->self.drawn, sequence, value);
}

int64_t counters_last(const PgStep *step, const Sequence *sequence) {
  expose(step, sequence->object.oid);
  return riffle_item(tree_get(step->database.counters, sequence->object.oid), 0)->integer;
}

void counters_restart(PgStep *step, const Sequence *sequence, int64_t next) {
  put_sequence(step, sequence, riffle_integer(step->pool, next), false);
}

/* The number of the next draw in a series. */
static const riffle_value *next_draw(const PgStep *step, const riffle_value *series) {
  return riffle_integer(step->pool,
                        riffle_as_integer(tree_get(step->database.draws, series), 0) + 1);
}

static void count_draw(PgStep *step, const riffle_value *series, const riffle_value *number) {
  step_note(step, &RESOURCE_COUNTERS, series, ACCESS_WRITE);
  step->store_step->drew_id = true;
  step->database.draws = tree_put(step->pool, step->database.draws, series, number);
}

/* NULL if the sequence has to give a real value. */
static const riffle_value *draw_placeholder(PgStep *step, const Sequence *sequence) {
  IdClasses *classes = classes_of(step);
  if (!classes || !step->store_step->actor) return NULL;
  const riffle_value *series = RIFFLE_LIST_OF(step->pool, sequence->object.oid,
                                              riffle_string(step->pool, step->store_step->actor));
  const riffle_value *number = next_draw(step, series);
  const riffle_value *placeholder =
      id_classes_draw(classes, sequence, RIFFLE_LIST_OF(step->pool, series, number));
  if (placeholder) count_draw(step, series, number);
  return placeholder;
}

static const riffle_value *draw_value(PgStep *step, const Sequence *sequence) {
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
  return value;
}

const void *effect_next_value(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  const Sequence *sequence = effect->subject;
  const riffle_value *value = draw_placeholder(step, sequence);
  if (!value) value = draw_value(step, sequence);
  if (!value) return NULL;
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
  expose(step, oid);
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

/* A real server can compute the same, so that a replay there sees the same ids. */
static const riffle_value *uuid_of(riffle_pool *pool, const char *seed, bool reversed) {
  g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_MD5, seed, -1);
  for (char *digit = hex; reversed && *digit; digit++)
    *digit = "fedcba9876543210"[g_ascii_xdigit_value(*digit)];
  return riffle_format(pool, "%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 13, hex + 17,
                       hex + 20);
}

const void *effect_next_uuid(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  StoreStep *store_step = step->store_step;
  const bool has_own_series = step_explores(step, ASSUME_ONE_DRAW) && store_step->actor;
  const riffle_value *series = riffle_format(
      step->pool, "%s%s", has_own_series ? store_step->actor : "", has_own_series ? ":" : "");
  const riffle_value *number = next_draw(step, series);
  count_draw(step, series, number);
  if (classes_of(step))
    id_classes_note_uuid(classes_of(step));
  else
    store_step->gave_ids = true;
  if (store_step->reversed_ids && step->choices && !step->choices->sentence)
    step->choices->sentence =
        "uuids are random, so they may sort in any order; order by another column";
  const int64_t moved = riffle_as_integer(tree_get(step->database.draws, MOVED_DRAWS), 0);
  g_autofree char *seed = g_strdup_printf("%s%" PRId64, series->text, number->integer + moved);
  return uuid_of(step->pool, seed, store_step->reversed_ids);
}

const Database *counters_move(riffle_pool *pool, const Database *database) {
  Database moved = *database;
  moved.draws = tree_put(pool, moved.draws, MOVED_DRAWS, riffle_integer(pool, STORE_ID_GAP));
  g_autoptr(GPtrArray) sequences = catalog_list_new(database->catalog, OBJECT_SEQUENCE);
  for (guint i = 0; i < sequences->len; i++) {
    const Sequence *sequence = sequences->pdata[i];
    const int64_t last = riffle_item(tree_get(moved.counters, sequence->object.oid), 0)->integer;
    /* Half way to its end is the best that a short sequence can do. */
    int64_t next = last / 2 + sequence->max / 2;
    if (last >= 0 && last < sequence->max - (int64_t)(i + 2) * STORE_ID_GAP)
      next = (last / STORE_ID_GAP + i + 1) * STORE_ID_GAP + 1;
    if (sequence->increment > 0 && !sequence->cycles && next > last)
      moved.counters =
          tree_put(pool, moved.counters, sequence->object.oid,
                   RIFFLE_LIST_OF(pool, riffle_integer(pool, next), riffle_boolean(false)));
  }
  return pool_blob(pool, &moved, sizeof moved);
}
