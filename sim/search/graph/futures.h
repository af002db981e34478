/*
 * What an actor may still do. The future of a trie node is the set of contended accesses that have
 * been seen at that node, after it, or in a delivery that it caused.
 *
 * Futures are learned by the very search that relies on them. They stand still between calls of
 * futures_update, which says whether all that was relied on has held. A node that is too new to
 * have a future borrows that of its class, or its parent's.
 */
#ifndef SIM_SEARCH_GRAPH_FUTURES_H
#define SIM_SEARCH_GRAPH_FUTURES_H

#include "sim/search/actor/trie.h"
#include "sim/search/graph/conflicts.h"

typedef struct Futures Futures;

/* `nodes` is the trie's list. */
Futures *futures_new(const GPtrArray *nodes);
void futures_free(Futures *futures);

Conflicts *futures_conflicts(const Futures *futures);

/* Records that the step was tried at this node, whether or not it was blocked. */
void futures_note_step(Futures *futures, const TrieNode *node, StepAccesses *step);

/* Records, and gives back, a step without a fault that went ahead at this node and session. */
void futures_note_usual_step(Futures *futures, const TrieNode *node, const void *session,
                             StepAccesses *step);
StepAccesses *futures_usual_step(Futures *futures, const TrieNode *node, const void *session);

/* Records that a step at one node led to another that is not its child: a crash or a delivery. */
void futures_note_link(Futures *futures, const TrieNode *from, const TrieNode *to);

/* To be called before each search, and after the classes of nodes have changed. */
void futures_begin(Futures *futures);

/* Takes in what has been noted. False if a future that was asked for has grown in a way that
 * matters. */
bool futures_update(Futures *futures);

/* A set of contended accesses, which lasts until the next update. */
const uint64_t *futures_of(Futures *futures, const TrieNode *node);

/* The part of an actor's future that its next step already depends on. */
typedef enum Anticipation {
  ANTICIPATE_RECALLED,
  ANTICIPATE_ENTANGLED,
  ANTICIPATE_ALL,
  ANTICIPATION_COUNT
} Anticipation;

/* The set of accesses that conflict with that part, or NULL if it would be empty. */
const uint64_t *futures_rivals(Futures *futures, const TrieNode *node, Anticipation anticipation);

bool futures_intersect(const Futures *futures, const uint64_t *a, const uint64_t *b);

#endif
