/*
 * A set of short vectors of 32-bit words, each with a few words of payload. It keeps exact keys,
 * never fingerprints.
 *
 *   table:    [hash | record] [hash | record] ...     open addressing, at most 3/4 full
 *   records:  [payload | key] [payload | key] ...     in order of insertion
 *
 * A record is named by its offset, so of two records the later has the larger name. No key may be
 * the beginning of another.
 */
#ifndef SIM_BASE_WORD_SET_H
#define SIM_BASE_WORD_SET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct WordSlot {
  uint32_t hash;
  uint32_t record; /* 0: empty */
} WordSlot;

typedef struct WordSet {
  WordSlot *table;
  size_t mask;
  size_t count;
  uint32_t *words;
  size_t used;
  size_t capacity;
  size_t payload_length;
} WordSet;

WordSet word_set_make(size_t payload_length);
void word_set_clear(WordSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WordSet, word_set_clear)

static inline uint32_t word_set_hash(const uint32_t *key, size_t length) {
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++) {
    hash = (hash ^ key[i]) * UINT64_C(0x9E3779B97F4A7C15);
    hash ^= hash >> 29;
  }
  return (uint32_t)(hash >> 32);
}

/* Asks the processor to load what a later lookup of this hash will need. */
static inline void word_set_prefetch(const WordSet *set, uint32_t hash) {
  __builtin_prefetch(&set->table[hash & set->mask]);
}

/* The record of `key`, or 0. */
uint32_t word_set_find(const WordSet *set, const uint32_t *key, size_t length, uint32_t hash);

/* Adds a key that is not there, with a payload of zeros. This moves the records in memory. */
uint32_t word_set_add(WordSet *set, const uint32_t *key, size_t length, uint32_t hash);

static inline uint32_t *word_set_payload(const WordSet *set, uint32_t record) {
  return set->words + record;
}

static inline const uint32_t *word_set_key(const WordSet *set, uint32_t record) {
  return set->words + record + set->payload_length;
}

#endif
