#include "sim/search/graph/conflicts.h"

#include <string.h>

#include "sim/base/pool.h"

enum { KINDS = 3 }; /* read, write and alter, which are the lowest bits of an Access */

/* The accesses to a resource. An owner is NULL for nobody, an actor, or SEVERAL. */
typedef struct Users {
  const void *owners[KINDS];
  struct Atom *contended;
} Users;

typedef struct Place {
  uint32_t id;
  struct Place *container; /* NULL if this is one */
  Users own;
  Users of_items;
} Place;

/* What tells accesses apart. */
typedef struct AtomKey {
  Place *place;
  const Place *const *mutexes; /* a blob of those without which its step cannot come this far */
  const Place *goes_on_to;     /* a mutex that its step was seen to need afterwards, or NULL */
  uint32_t access;
  uint32_t keeps_mutex; /* as in Footprint, for a change that is no taking of a lock */
} AtomKey;

typedef struct Atom {
  AtomKey key;
  const void *owner;
  size_t number; /* from 1, once it is contended */
  struct Atom *next_in_place, *next_in_container;
} Atom;

struct Conflicts {
  /* A pool for each kind of key, since keys of two kinds could have the same bytes. */
  riffle_pool *places, *atoms, *mutex_lists, *steps;
  uint32_t place_count, epoch;
  GPtrArray *all_steps;
  bool has_displaced; /* among the contended: recalled or entangled */
  GPtrArray *uncontended;
  GPtrArray *contended; /* by number */
  bool leaks;           /* an actor can learn what another does while that holds a mutex */
  GByteArray *key;
  GArray *rivals;
  Arena *words;
};

static const char SEVERAL;

Conflicts *conflicts_new(void) {
  Conflicts *conflicts = g_new(Conflicts, 1);
  *conflicts = (Conflicts){.places = riffle_pool_new(),
                           .atoms = riffle_pool_new(),
                           .mutex_lists = riffle_pool_new(),
                           .steps = riffle_pool_new(),
                           .epoch = 1,
                           .all_steps = g_ptr_array_new(),
                           .uncontended = g_ptr_array_new(),
                           .contended = g_ptr_array_new(),
                           .key = g_byte_array_new(),
                           .rivals = g_array_new(FALSE, FALSE, sizeof(size_t)),
                           .words = arena_new()};
  return conflicts;
}

void conflicts_free(Conflicts *conflicts) {
  riffle_pool_free(conflicts->places);
  riffle_pool_free(conflicts->atoms);
  riffle_pool_free(conflicts->mutex_lists);
  riffle_pool_free(conflicts->steps);
  g_ptr_array_unref(conflicts->uncontended);
  g_ptr_array_unref(conflicts->contended);
  g_ptr_array_unref(conflicts->all_steps);
  g_byte_array_unref(conflicts->key);
  g_array_unref(conflicts->rivals);
  arena_free(conflicts->words);
  g_free(conflicts);
}

size_t conflicts_count(const Conflicts *conflicts) {
  return conflicts->contended->len;
}

/* Interning --------------------------------------------------------------------------------- */

static Place *place_of(Conflicts *conflicts, Resource resource) {
  void **memo = blob_memo(pool_blob(conflicts->places, &resource, sizeof resource));
  if (*memo) return *memo;
  Place *place = *memo = ARENA_NEW(pool_arena(conflicts->places), Place, 1);
  place->id = conflicts->place_count++;
  if (resource.item)
    place->container = place_of(conflicts, (Resource){resource.container, NULL, resource.aspect});
  return place;
}

static Atom *atom_of(Conflicts *conflicts, const AtomKey *key) {
  void **memo = blob_memo(pool_blob(conflicts->atoms, key, sizeof *key));
  if (*memo) return *memo;
  Atom *atom = *memo = ARENA_NEW(pool_arena(conflicts->atoms), Atom, 1);
  atom->key = *key;
  g_ptr_array_add(conflicts->uncontended, atom);
  return atom;
}

static StepAccesses *add_step(Conflicts *conflicts, const Footprint *footprint) {
  const Place *mutexes[FOOTPRINT_MUTEXES + 1];
  size_t count = footprint->held_count;
  for (size_t i = 0; i < count; i++) mutexes[i] = place_of(conflicts, footprint->held[i]);
  const Place *const *before = pool_blob(conflicts->mutex_lists, mutexes, count * sizeof(Place *));
  const Place *needed = footprint->needed.container ? place_of(conflicts, footprint->needed) : NULL;
  if (needed) mutexes[count++] = needed;
  const Place *const *after = pool_blob(conflicts->mutex_lists, mutexes, count * sizeof(Place *));

  const GArray *touches = footprint->touches;
  StepAccesses *step =
      arena_alloc(pool_arena(conflicts->steps), 1, sizeof *step + touches->len * sizeof(Atom *));
  step->id = conflicts->all_steps->len;
  g_ptr_array_add(conflicts->all_steps, step);
  step->needed = needed;
  step->keeps_snapshot = footprint->keeps_snapshot;
  step->held = footprint->blocker == FOOTPRINT_NO_BLOCKER ? before : after;
  for (; step->count < touches->len; step->count++) {
    const Touch *touch = &g_array_index(touches, Touch, step->count);
    AtomKey key = {place_of(conflicts, touch->resource), before, needed,
                   (uint32_t)touch->access & ~(uint32_t)ACCESS_AFTER_MUTEX,
                   footprint->keeps_mutex && !(touch->access & (ACCESS_READ | ACCESS_ACQUIRES))};
    if (touch->access & ACCESS_AFTER_MUTEX) key.mutexes = after;
    /* These take effect at another step, which may need other mutexes. */
    const bool displaced = touch->access & (ACCESS_RECALLED | ACCESS_ENTANGLED);
    if (displaced) key.mutexes = pool_blob(conflicts->mutex_lists, mutexes, 0);
    if (displaced || key.mutexes == after) key.goes_on_to = NULL;
    step->entangled |= (touch->access & ACCESS_ENTANGLED) != 0;
    step->atoms[step->count] = atom_of(conflicts, &key);
  }
  return step;
}

StepAccesses *conflicts_intern(Conflicts *conflicts, const Footprint *footprint) {
  const struct {
    Resource needed;
    uint8_t held_count, blocked, keeps_snapshot, keeps_mutex, unused[4];
  } head = {footprint->needed,
            (uint8_t)footprint->held_count,
            footprint->blocker != FOOTPRINT_NO_BLOCKER,
            footprint->keeps_snapshot,
            footprint->keeps_mutex,
            {0}};
  const size_t held = footprint->held_count * sizeof(Resource);
  const size_t touches = footprint->touches->len * sizeof(Touch);
  GByteArray *key = g_byte_array_set_size(conflicts->key, (guint)(sizeof head + held + touches));
  memcpy(key->data, &head, sizeof head);
  memcpy(key->data + sizeof head, footprint->held, held);
  if (touches) memcpy(key->data + sizeof head + held, footprint->touches->data, touches);
  void **memo = blob_memo(pool_blob(conflicts->steps, key->data, key->len));
  if (!*memo) *memo = add_step(conflicts, footprint);
  return *memo;
}

/* Contention -------------------------------------------------------------------------------- */

static void add_owner(const void **owners, const void *owner) {
  *owners = !*owners || *owners == owner ? owner : &SEVERAL;
}

void conflicts_note_owner(StepAccesses *step, const void *owner) {
  if (!owner) owner = &SEVERAL;
  for (size_t i = 0; i < step->count; i++) {
    Atom *atom = step->atoms[i];
    Place *place = atom->key.place;
    const int kind = g_bit_nth_lsf(atom->key.access, -1);
    g_assert(kind < KINDS);
    add_owner(&atom->owner, owner);
    add_owner(&place->own.owners[kind], owner);
    if (place->container) add_owner(&place->container->of_items.owners[kind], owner);
  }
}

static bool has_rival(const Users *users, const Atom *atom) {
  for (unsigned kind = 0; kind < KINDS; kind++) {
    const void *owner = users->owners[kind];
    const bool is_another = owner && (owner == &SEVERAL || owner != atom->owner);
    if (is_another && accesses_clash(1U << kind, atom->key.access)) return true;
  }
  return false;
}

static bool is_contended(const Atom *atom) {
  const Place *place = atom->key.place;
  return atom->owner &&
         (has_rival(&place->own, atom) ||
          has_rival(place->container ? &place->container->own : &place->of_items, atom));
}

static int order_by_place(const void *a, const void *b) {
  const uint32_t first = (*(Atom *const *)a)->key.place->id;
  const uint32_t second = (*(Atom *const *)b)->key.place->id;
  return (first > second) - (first < second);
}

static void add_contended(Conflicts *conflicts, Atom *atom) {
  Place *place = atom->key.place;
  g_ptr_array_add(conflicts->contended, atom);
  atom->number = conflicts->contended->len;
  atom->next_in_place = place->own.contended;
  place->own.contended = atom;
  conflicts->leaks |= atom->key.keeps_mutex || (atom->key.access & ACCESS_PROBES);
  conflicts->has_displaced |= (atom->key.access & (ACCESS_RECALLED | ACCESS_ENTANGLED)) != 0;
  if (!place->container) return;
  atom->next_in_container = place->container->of_items.contended;
  place->container->of_items.contended = atom;
}

bool conflicts_update(Conflicts *conflicts) {
  const bool leaked = conflicts->leaks;
  const size_t known = conflicts->contended->len;
  GPtrArray *waiting = conflicts->uncontended;
  guint kept = 0;
  /* The accesses to one resource then tend to share a word. */
  g_ptr_array_sort(waiting, order_by_place);
  for (guint i = 0; i < waiting->len; i++) {
    if (is_contended(waiting->pdata[i]))
      add_contended(conflicts, waiting->pdata[i]);
    else
      waiting->pdata[kept++] = waiting->pdata[i];
  }
  g_ptr_array_set_size(waiting, (gint)kept);
  if (conflicts->contended->len > known) {
    conflicts->epoch++;
    arena_reset(conflicts->words);
  }
  return leaked == conflicts->leaks;
}

/* Sets -------------------------------------------------------------------------------------- */

enum { WORD_BITS = 64, MAX_COMPARED_STEPS = 5000 };

static void add_member(uint64_t *set, size_t member) {
  set[member / WORD_BITS] |= UINT64_C(1) << member % WORD_BITS;
}

void conflicts_add_accesses(const StepAccesses *step, uint64_t *set) {
  for (size_t i = 0; i < step->count; i++) {
    if (step->atoms[i]->number) add_member(set, step->atoms[i]->number - 1);
  }
}

static bool is_among(const Place *mutex, const Place *const *mutexes) {
  for (size_t i = 0, count = blob_size(mutexes) / sizeof(Place *); i < count; i++) {
    if (mutexes[i] == mutex) return true;
  }
  return false;
}

bool conflicts_blocks(const StepAccesses *holder, const StepAccesses *waiter) {
  return is_among(waiter->needed, holder->held);
}

/*
 * Whether the access cannot happen while another actor holds these mutexes. One that only leads up
 * to a mutex might go on another way in another state. But unless something leaks, that state can
 * also be reached before the holder takes the mutex, so the search meets that way as an access of
 * its own.
 */
static bool is_shut_out(const Conflicts *conflicts, const Atom *atom, const Place *const *held) {
  for (size_t i = 0, count = held ? blob_size(held) / sizeof(Place *) : 0; i < count; i++) {
    if (is_among(held[i], atom->key.mutexes)) return true;
    if (held[i] == atom->key.goes_on_to && !conflicts->leaks) return true;
  }
  return false;
}

static void consider(const Conflicts *conflicts, const Atom *atom, const Atom *other,
                     const Place *const *held) {
  if (accesses_clash(atom->key.access, other->key.access) && !is_shut_out(conflicts, other, held))
    g_array_append_val(conflicts->rivals, (size_t){other->number - 1});
}

/* Appends to `rivals` the contended accesses that conflict with this one. `held` may be NULL. */
static void list_rivals(const Conflicts *conflicts, const Atom *atom, const Place *const *held) {
  const Place *place = atom->key.place;
  for (const Atom *other = place->own.contended; other; other = other->next_in_place)
    consider(conflicts, atom, other, held);
  for (const Atom *other = place->of_items.contended; other; other = other->next_in_container)
    consider(conflicts, atom, other, held);
  for (const Atom *other = place->container ? place->container->own.contended : NULL; other;
       other = other->next_in_place)
    consider(conflicts, atom, other, held);
}

static int order_numbers(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

void conflicts_resolve(Conflicts *conflicts, StepAccesses *step) {
  if (step->epoch == conflicts->epoch) return;
  GArray *rivals = g_array_set_size(conflicts->rivals, 0);
  for (size_t i = 0; i < step->count; i++) {
    if (step->keeps_snapshot || !(step->atoms[i]->key.access & ACCESS_RECALLED))
      list_rivals(conflicts, step->atoms[i], step->held);
  }
  g_array_sort(rivals, order_numbers);
  const size_t most = MIN(rivals->len, conflicts->contended->len / WORD_BITS + 1);
  ConflictWord *words = ARENA_NEW(conflicts->words, ConflictWord, most);
  uint32_t count = 0;
  for (guint i = 0; i < rivals->len; i++) {
    const size_t member = g_array_index(rivals, size_t, i);
    if (!count || words[count - 1].index != member / WORD_BITS)
      words[count++].index = member / WORD_BITS;
    add_member(&words[count - 1].bits, member % WORD_BITS);
  }
  step->words = words;
  step->word_count = count;
  step->epoch = conflicts->epoch;
}

bool conflicts_tell_apart(Conflicts *conflicts, const uint64_t *smaller, const uint64_t *larger) {
  if (conflicts->has_displaced || conflicts->all_steps->len > MAX_COMPARED_STEPS) return true;
  for (guint i = 0; i < conflicts->all_steps->len; i++) {
    StepAccesses *step = conflicts->all_steps->pdata[i];
    conflicts_resolve(conflicts, step);
    if (conflicts_meet(step, larger) && !conflicts_meet(step, smaller)) return true;
  }
  return false;
}

void conflicts_add_rivals(const Conflicts *conflicts, const uint64_t *accesses, unsigned kinds,
                          uint64_t *set) {
  for (size_t i = 0; i < conflicts->contended->len; i++) {
    const Atom *atom = conflicts->contended->pdata[i];
    if (!(accesses[i / WORD_BITS] >> i % WORD_BITS & 1) || !(atom->key.access & kinds)) continue;
    GArray *rivals = g_array_set_size(conflicts->rivals, 0);
    list_rivals(conflicts, atom, NULL);
    for (guint j = 0; j < rivals->len; j++) add_member(set, g_array_index(rivals, size_t, j));
  }
}
