#include "sim/search/semantics/environment.h"

#include "sim/base/pool.h"
#include "sim/base/timestamp.h"

#include <string.h>
#include <xxhash.h>

enum { ID_LENGTH = 20 };

typedef struct Emission {
  const struct Emission *earlier;
  const riffle_value *value;
  size_t count;
} Emission;

static const Environment *intern(riffle_pool *pool, const Environment *environment) {
  return pool_blob(pool, environment, sizeof *environment);
}

const Environment *environment_start(riffle_pool *pool, const Scenario *scenario) {
  Environment environment = {.now = TIMESTAMP_SCENARIO_START,
                             .reversed_ids = scenario->reversed_ids};
  memcpy(environment.faults, scenario->faults, FAULT_KINDS);
  return intern(pool, &environment);
}

const Environment *environment_note_left_open(riffle_pool *pool, const Environment *environment,
                                              const Routine *actor) {
  Environment noted = *environment;
  if (!noted.left_open || actor->index < noted.left_open->index) noted.left_open = actor;
  return intern(pool, &noted);
}

const Environment *environment_spend(riffle_pool *pool, const Environment *environment,
                                     Fault fault) {
  if (fault == FAULT_NONE) return environment;
  g_assert(environment->faults[fault] > 0);
  Environment spent = *environment;
  spent.faults[fault]--;
  return intern(pool, &spent);
}

bool environment_has_faults(const Environment *environment) {
  static const uint8_t NONE[sizeof environment->faults];
  return memcmp(environment->faults, NONE, sizeof NONE) != 0;
}

/* Looks like one of Firestore's own. The second alphabet mirrors the order of the first's bytes. */
static const riffle_value *make_id(riffle_pool *pool, const char *space, int64_t number,
                                   bool reversed) {
  static const char ALPHABET[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS;
  static const char MIRRORED[] = "ponmlkjihgfedcbaZYXWVUTSRQPONMLKJIHGFEDCBA9876543210zyxwvutsrq";
  char id[ID_LENGTH];
  for (uint64_t i = 0; i < ID_LENGTH; i++) {
    uint64_t hash = XXH3_64bits_withSeed(space, strlen(space), (uint64_t)number * ID_LENGTH + i);
    id[i] = (reversed ? MIRRORED : ALPHABET)[hash % (sizeof ALPHABET - 1)];
  }
  return riffle_text(pool, RIFFLE_STRING, id, ID_LENGTH);
}

static const riffle_value *list_emissions(riffle_pool *pool, const Emission *last) {
  size_t count = last ? last->count : 0;
  g_autofree const riffle_value **values = g_new(const riffle_value *, count);
  for (; last; last = last->earlier) values[last->count - 1] = last->value;
  return riffle_list(pool, values, count);
}

static const riffle_value *seed_key(riffle_pool *pool, const char *id_space, int64_t number) {
  return RIFFLE_LIST_OF(pool, riffle_string(pool, id_space), riffle_integer(pool, number));
}

bool environment_gave_seed(riffle_pool *pool, const Environment *environment, const char *id_space,
                           int64_t number) {
  return tree_get(environment->id_counts, seed_key(pool, id_space, number));
}

const Environment *environment_give_seed(riffle_pool *pool, const Environment *environment,
                                         const char *id_space, int64_t number,
                                         const riffle_value **answer) {
  Environment after = *environment;
  after.id_counts =
      tree_put(pool, environment->id_counts, seed_key(pool, id_space, number), riffle_null());
  *answer = riffle_integer(pool, environment->reversed_ids ? -number : number);
  return intern(pool, &after);
}

const Environment *environment_serve(riffle_pool *pool, const Environment *environment,
                                     const riffle_request *request, const char *id_space,
                                     const riffle_value **answer) {
  Environment after = *environment;
  *answer = NULL;
  switch (request->op) {
  case RIFFLE_OP_NOW: *answer = riffle_timestamp(pool, environment->now); break;
  case RIFFLE_OP_ADVANCE:
    after.now += MIN(request->argument->integer, TIMESTAMP_MAX - environment->now);
    break;
  case RIFFLE_OP_NEW_ID: {
    const riffle_value *space = riffle_string(pool, id_space);
    int64_t number = riffle_as_integer(tree_get(environment->id_counts, space), 0) + 1;
    after.id_counts = tree_put(pool, environment->id_counts, space, riffle_integer(pool, number));
    *answer = make_id(pool, id_space, number, environment->reversed_ids);
    break;
  }
  case RIFFLE_OP_EMIT: {
    const Emission *last = tree_get(environment->emitted, request->target);
    /* An effect without a value is listed as true. */
    const riffle_value *value = request->argument ? request->argument : riffle_boolean(true);
    Emission next = {last, value, last ? last->count + 1 : 1};
    after.emitted =
        tree_put(pool, environment->emitted, request->target, pool_blob(pool, &next, sizeof next));
    break;
  }
  default: *answer = list_emissions(pool, tree_get(environment->emitted, request->target));
  }
  return intern(pool, &after);
}

void environment_note(riffle_pool *pool, Footprint *footprint, const riffle_request *request,
                      const char *id_space) {
  if (!footprint) return;
  switch (request->op) {
  case RIFFLE_OP_CHOOSE: break;
  case RIFFLE_OP_ADVANCE: footprint_note(footprint, &RESOURCE_CLOCK, NULL, ACCESS_WRITE); break;
  case RIFFLE_OP_EMIT:
    footprint_note(footprint, &RESOURCE_EMITTED, request->target, ACCESS_WRITE);
    break;
  case RIFFLE_OP_EMITTED:
    footprint_note(footprint, &RESOURCE_EMITTED, request->target, ACCESS_READ);
    break;
  case RIFFLE_OP_SEED:
  case RIFFLE_OP_NEW_ID:
    footprint_note(footprint, &RESOURCE_IDS, riffle_string(pool, id_space), ACCESS_WRITE);
    break;
  default: footprint_note(footprint, &RESOURCE_CLOCK, NULL, ACCESS_READ);
  }
}
