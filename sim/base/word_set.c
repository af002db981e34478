#include "sim/base/word_set.h"

#include <string.h>

enum { FIRST_SLOTS = 256 };

WordSet word_set_make(size_t payload_length) {
  return (WordSet){.table = g_new0(WordSlot, FIRST_SLOTS),
                   .mask = FIRST_SLOTS - 1,
                   .used = 1,
                   .payload_length = payload_length};
}

void word_set_clear(WordSet *set) {
  g_free(set->table);
  g_free(set->words);
  *set = (WordSet){0};
}

uint32_t word_set_find(const WordSet *set, const uint32_t *key, size_t length, uint32_t hash) {
  for (size_t index = hash;; index++) {
    WordSlot slot = set->table[index & set->mask];
    if (!slot.record) return 0;
    if (slot.hash != hash) continue;
    const uint32_t *stored = word_set_key(set, slot.record);
    size_t same = 0;
    while (same < length && stored[same] == key[same]) same++;
    if (same == length) return slot.record;
  }
}

static void place(WordSlot *table, size_t mask, WordSlot slot) {
  size_t index = slot.hash;
  while (table[index & mask].record) index++;
  table[index & mask] = slot;
}

static void grow_table(WordSet *set) {
  size_t mask = set->mask * 2 + 1;
  WordSlot *table = g_new0(WordSlot, mask + 1);
  for (size_t i = 0; i <= set->mask; i++) {
    if (set->table[i].record) place(table, mask, set->table[i]);
  }
  g_free(set->table);
  set->table = table;
  set->mask = mask;
}

uint32_t word_set_add(WordSet *set, const uint32_t *key, size_t length, uint32_t hash) {
  size_t end = set->used + set->payload_length + length;
  if (end > UINT32_MAX) g_error("out of memory");
  if (end > set->capacity) {
    set->capacity = end * 2;
    set->words = g_renew(uint32_t, set->words, set->capacity);
  }
  uint32_t record = (uint32_t)set->used;
  memset(set->words + record, 0, set->payload_length * sizeof *key);
  memcpy(set->words + record + set->payload_length, key, length * sizeof *key);
  set->used = end;
  if (++set->count * 4 > set->mask * 3) grow_table(set);
  place(set->table, set->mask, (WordSlot){hash, record});
  return record;
}
