#include "sim/base/pool.h"

#include <string.h>
#include <xxhash.h>

/*
 * GLib sets up its C locale on first use. A thread that waits for another to do so can be left with
 * errno set, and then takes a good number for an overflow. So that use comes before any thread.
 */
__attribute__((constructor)) static void prepare_number_parsing(void) {
  g_ascii_strtoll("0", NULL, 10);
}

enum { FIRST_CAPACITY = 64 };

typedef struct Slot {
  uint64_t hash;
  const void *object;
} Slot;

/* Open addressing with linear probing, at most three quarters full. */
typedef struct Set {
  Slot *slots;
  size_t capacity;
  size_t count;
} Set;

typedef struct BlobHeader {
  void *memo;
  uint32_t size;
  uint32_t id;
} BlobHeader;

struct riffle_pool {
  Arena *arena;
  Set values;
  Set blobs;
};

static Set set_new(size_t capacity) {
  return (Set){.slots = g_new0(Slot, capacity), .capacity = capacity};
}

/* The first slot from `index` on that is empty or holds this hash. */
static Slot *set_probe(const Set *set, uint64_t hash, size_t index) {
  for (;; index++) {
    Slot *slot = &set->slots[index & (set->capacity - 1)];
    if (!slot->object || slot->hash == hash) return slot;
  }
}

static Slot *set_probe_after(const Set *set, const Slot *slot) {
  return set_probe(set, slot->hash, (size_t)(slot - set->slots) + 1);
}

static void set_fill(Set *set, Slot *empty, Slot content) {
  *empty = content;
  if (++set->count * 4 <= set->capacity * 3) return;
  Set larger = set_new(set->capacity * 2);
  for (const Slot *old = set->slots; old < set->slots + set->capacity; old++) {
    if (!old->object) continue;
    Slot *slot = set_probe(&larger, old->hash, old->hash);
    while (slot->object) slot = set_probe_after(&larger, slot);
    *slot = *old;
  }
  larger.count = set->count;
  g_free(set->slots);
  *set = larger;
}

riffle_pool *riffle_pool_new(void) {
  riffle_pool *pool = g_new(riffle_pool, 1);
  *pool = (riffle_pool){arena_new(), set_new(FIRST_CAPACITY), set_new(FIRST_CAPACITY)};
  return pool;
}

void riffle_pool_free(riffle_pool *pool) {
  if (!pool) return;
  arena_free(pool->arena);
  g_free(pool->values.slots);
  g_free(pool->blobs.slots);
  g_free(pool);
}

Arena *pool_arena(riffle_pool *pool) {
  return pool->arena;
}

static BlobHeader *header_of(const void *blob) {
  return (BlobHeader *)blob - 1;
}

size_t blob_size(const void *blob) {
  return header_of(blob)->size;
}

uint32_t blob_id(const void *blob) {
  return blob ? header_of(blob)->id : 0;
}

void **blob_memo(const void *blob) {
  return &header_of(blob)->memo;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
  return size == 0 || memcmp(a, b, size) == 0;
}

const void *pool_blob(riffle_pool *pool, const void *bytes, size_t size) {
  uint64_t hash = XXH3_64bits(bytes, size);
  Slot *slot = set_probe(&pool->blobs, hash, hash);
  for (; slot->object; slot = set_probe_after(&pool->blobs, slot)) {
    if (blob_size(slot->object) == size && same_bytes(slot->object, bytes, size))
      return slot->object;
  }
  g_assert(size < UINT32_MAX && pool->blobs.count < UINT32_MAX);
  BlobHeader *header = arena_alloc(pool->arena, 1, sizeof *header + size);
  *header = (BlobHeader){.size = (uint32_t)size, .id = (uint32_t)pool->blobs.count + 1};
  if (size) memcpy(header + 1, bytes, size);
  set_fill(&pool->blobs, slot, (Slot){hash, header + 1});
  return header + 1;
}

static bool has_payload(riffle_type type) {
  return type >= RIFFLE_STRING && type <= RIFFLE_MAP && type != RIFFLE_GEOPOINT;
}

static bool same_value(const riffle_value *a, const riffle_value *b, size_t size) {
  if (a->type != b->type || a->length != b->length) return false;
  if (has_payload(a->type)) return same_bytes(a->text, b->text, size);
  return same_bytes(a->point, b->point, size);
}

const riffle_value *pool_value(riffle_pool *pool, const riffle_value *value, size_t size) {
  Slot *slot = set_probe(&pool->values, value->hash, value->hash);
  for (; slot->object; slot = set_probe_after(&pool->values, slot)) {
    if (same_value(slot->object, value, size)) return slot->object;
  }
  riffle_value *copy = ARENA_NEW(pool->arena, riffle_value, 1);
  *copy = *value;
  if (has_payload(value->type)) copy->text = arena_copy(pool->arena, value->text, size);
  set_fill(&pool->values, slot, (Slot){value->hash, copy});
  return copy;
}
