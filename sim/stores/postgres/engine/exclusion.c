#include "sim/stores/postgres/engine/exclusion.h"

#include "sim/base/pool.h"
#include "sim/base/value_order.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/shortcuts.h"
#include "sim/stores/postgres/types/network.h"
#include "sim/stores/postgres/types/range.h"

/*
 * Which claim is taken or waited for depends on all the others, and on who waits for them. So none
 * is a mutex, no wait can be left out, and each access stands for all the claims on the table.
 */
static void note_claims(PgStep *step, const Table *table) {
  if (step->alone) return;
  shortcuts_withdraw_waits(step);
  shortcuts_learn(step, &step->engine->shares_claims);
  step_touch(step, (Resource){table->object.oid, NULL, ASPECT_CLAIM}, ACCESS_WRITE);
}

static bool is_in_use(const PgStep *step, Lock claim) {
  for (size_t i = 0; i < step->count; i++) {
    if (step->sessions[i] && step->sessions[i]->call.wait.item == claim.item) return true;
  }
  return locks_held_by_other(step, claim);
}

void exclusion_claim(PgStep *step, const Table *table, const riffle_value *key) {
  note_claims(step, table);
  const riffle_value *parts[MAX_KEY_COLUMNS + 2];
  for (size_t i = 0; i < key->length; i++) parts[i] = key->items[i];
  for (int64_t number = 0;; number++) {
    parts[key->length] = riffle_integer(step->pool, number);
    Lock claim = {table->object.oid, riffle_list(step->pool, parts, key->length + 1), LOCK_CLAIM,
                  0};
    if (!locks_held(&step->self, claim.container, claim.item) && is_in_use(step, claim)) continue;
    locks_take(step, claim);
    return;
  }
}

static bool holds(ExclusionOperator test, const PgType *type, Datum a, Datum b) {
  switch (test) {
  case EXCLUDE_EQUAL: return a == b;
  case EXCLUDE_UNEQUAL: return a != b;
  case EXCLUDE_ADJACENT: return range_is_adjacent(type, a, b);
  default: return type->kind == PG_RANGE ? range_overlaps(type, a, b) : network_overlaps(a, b);
  }
}

typedef struct Search {
  PgStep *step;
  const Table *table;
  const ExclusionProbe *probe;
  size_t position;           /* of the index */
  const riffle_value *claim; /* to wait for */
  bool holder_waits;         /* for another claim on this table */
} Search;

/* `key` may be that of a row, or the item of any lock on the table. */
static bool conflicts(const Search *search, const riffle_value *key) {
  const Index *index = &search->table->indexes[search->position];
  if (riffle_item(key, 0) != index->constraint.oid) return false;
  for (size_t i = 0; i < index->columns.count; i++) {
    if (!holds(index->operators[i], search->probe->types[i], search->probe->key->items[i + 1],
               key->items[i + 1]))
      return false;
  }
  return true;
}

/* The rows that share a column's value with the key, if the constraint has such a column. */
static Probe candidates(const Search *search) {
  const Index *index = &search->table->indexes[search->position];
  for (size_t i = 0; i < index->columns.count; i++) {
    if (index->operators[i] == EXCLUDE_EQUAL && index->columns.slots[i] != NO_SLOT)
      return (Probe){PROBE_COLUMN, (size_t)index->columns.slots[i],
                     search->probe->key->items[i + 1]};
  }
  return (Probe){PROBE_ALL, 0, NULL};
}

static bool is_being_changed(const PgStep *step, Oid table, const Row *row) {
  for (size_t i = 0; !row->origin && i < step->count; i++) {
    const Session *other = step->sessions[i];
    if (other && grid_get(other->transaction.work.writes.removed, table, row->id)) return true;
  }
  return false;
}

/* A conflicting row that nobody else can take away. */
static const Row *find_standing(const Search *search, const Row *own) {
  PgStep *step = search->step;
  Oid table = search->table->object.oid;
  Writes writes = step->self.transaction.work.writes;
  Rows rows = {tree_get(step->database.tables, table), tree_get(writes.added, table),
               tree_get(writes.removed, table)};
  const GPtrArray *found =
      lookups_peek(step->engine->lookups, search->table, &rows, candidates(search));
  for (guint i = 0; i < found->len; i++) {
    const Row *row = found->pdata[i];
    if (row != own && conflicts(search, datum_item(row->keys, search->position)) &&
        !is_being_changed(step, table, row))
      return row;
  }
  return NULL;
}

typedef struct Holder {
  Search *search;
  bool waits;
} Holder;

/* An index gives its older entries first, and a writer that is still waiting came later. */
static bool consider_claim(void *context, const riffle_value *item,
                           G_GNUC_UNUSED const void *modes) {
  const Holder *holder = context;
  Search *search = holder->search;
  if (!conflicts(search, item)) return true;
  if (search->claim && (holder->waits == search->holder_waits ? value_order(item, search->claim) > 0
                                                              : holder->waits))
    return true;
  search->claim = item;
  search->holder_waits = holder->waits;
  return true;
}

static void find_pending(Search *search) {
  const PgStep *step = search->step;
  Oid table = search->table->object.oid;
  for (size_t i = 0; i < step->count; i++) {
    const Session *other = step->sessions[i];
    if (!other || i == step->slot) continue;
    bool waits = other->call.wait.container == table && other->call.wait.mode == LOCK_CLAIM;
    tree_each(tree_get(other->transaction.work.locks, table), NULL, consider_claim,
              &(Holder){search, waits});
  }
}

/* The first conflict: a standing row, or else in `claim` what to wait for. */
static const Row *find_conflict(PgStep *step, const Effect *effect, Lock *claim) {
  const ExclusionProbe *probes = effect->subject;
  const Table *table = effect->table;
  *claim = (Lock){table->object.oid, NULL, LOCK_CLAIM, 0};
  step_note(step, table->object.oid, NULL, ACCESS_READ);
  note_claims(step, table);
  for (size_t i = 0; !claim->item && i < blob_size(probes) / sizeof *probes; i++) {
    Search search = {step, table, &probes[i],
                     .position = (size_t)table_find_index(table, probes[i].key->items[0])};
    const Row *row = find_standing(&search, effect->row);
    if (row) return row;
    find_pending(&search);
    claim->item = search.claim;
  }
  return NULL;
}

const void *effect_find_excluded(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  Lock claim;
  const Row *row = find_conflict(step, effect, &claim);
  if (claim.item) locks_await(step, claim, 0, false);
  return row && effect->flags & EFFECT_LATEST ? rows_require_in_snapshot(step, effect->table, row)
                                              : row;
}

const void *effect_suspect_excluded(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  Lock claim;
  return riffle_boolean(find_conflict(step, effect, &claim) || claim.item);
}
