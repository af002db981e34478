/*
 * Every access that a search has seen, and which of them conflict.
 *
 * An access is a Touch together with the mutexes that its step needs. Most accesses conflict with
 * none by another actor. The others are *contended*, and are numbered, so that a set of them is a
 * short row of bits. The numbering grows only in conflicts_update, and never changes.
 */
#ifndef SIM_SEARCH_GRAPH_CONFLICTS_H
#define SIM_SEARCH_GRAPH_CONFLICTS_H

#include "sim/stores/footprint.h"

typedef struct Conflicts Conflicts;

/* One word of a set of contended accesses. */
typedef struct ConflictWord {
  uint64_t bits;
  size_t index;
} ConflictWord;

/* An interned footprint. */
typedef struct StepAccesses {
  uint32_t id;
  bool keeps_snapshot;
  bool entangled;
  /* The contended accesses that conflict with the step and can come before it, once asked for. */
  uint32_t epoch;
  uint32_t word_count;
  const ConflictWord *words;
  const struct Place *const *held; /* a blob of the mutexes that stay held until the step */
  const struct Place *needed;      /* the mutex without which it is blocked, or NULL */
  size_t count;
  struct Atom *atoms[];
} StepAccesses;

Conflicts *conflicts_new(void);
void conflicts_free(Conflicts *conflicts);

StepAccesses *conflicts_intern(Conflicts *conflicts, const Footprint *footprint);

/* Records who takes the step. NULL stands for several actors. */
void conflicts_note_owner(StepAccesses *step, const void *owner);

/*
 * Numbers the accesses that have become contended. Returns false if an earlier answer of
 * conflicts_resolve has turned out to lack accesses that were contended already.
 */
bool conflicts_update(Conflicts *conflicts);

/* How many accesses are contended. */
size_t conflicts_count(const Conflicts *conflicts);

/* Adds the step's own contended accesses to a set. */
void conflicts_add_accesses(const StepAccesses *step, uint64_t *set);

/* Brings the step's `words` up to date. */
void conflicts_resolve(Conflicts *conflicts, StepAccesses *step);

/* Whether a step that has been resolved conflicts with any access of a set. */
static inline bool conflicts_meet(const StepAccesses *step, const uint64_t *set) {
  for (const ConflictWord *word = step->words; word < step->words + step->word_count; word++) {
    if (set[word->index] & word->bits) return true;
  }
  return false;
}

/* Whether the actor of the first step holds the mutex that the second needs. */
bool conflicts_blocks(const StepAccesses *holder, const StepAccesses *waiter);

/* Whether some step may conflict with the larger of two sets and not with the smaller. */
bool conflicts_tell_apart(Conflicts *conflicts, const uint64_t *smaller, const uint64_t *larger);

/* Adds to `set` all that conflict with a member of `accesses` that has any of these Access bits. */
void conflicts_add_rivals(const Conflicts *conflicts, const uint64_t *accesses, unsigned kinds,
                          uint64_t *set);

#endif
