/*
 * A guess at which histories of an actor leave it in the same state, so that states which differ
 * only in such histories are visited once. class_check.h proves the guess afterwards.
 *
 * Two nodes of the trie are put in one class if they make the same call, have been seen to end
 * alike after the same answers, and have never been seen to differ. A node's `leader` names its
 * class.
 */
#ifndef SIM_SEARCH_GRAPH_CLASSES_H
#define SIM_SEARCH_GRAPH_CLASSES_H

#include "sim/search/actor/trie.h"

typedef struct Classes Classes;

/* `nodes` is the trie's list. At first each is a class of its own. */
Classes *classes_new(const GPtrArray *nodes);
/* Leaves each node in a class of its own. */
void classes_free(Classes *classes);

/* Guesses afresh from all that the trie knows. */
void classes_guess(Classes *classes);

/* Whether a fresh guess would have far fewer classes. */
bool classes_would_shrink(Classes *classes);

/* Puts each node that is new since the last call in the class that its parent's class predicts. */
void classes_take_in(Classes *classes);

/* Whether any class has more than one member. */
bool classes_merge_any(const Classes *classes);

#endif
