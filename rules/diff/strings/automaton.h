/*
 * A pattern in RE2's syntax as a nondeterministic automaton over code points.
 *
 * The evaluator answers whether one string matches. The differ needs more: whether any string
 * matches some patterns and not others, and how long it can be.
 */
#ifndef RULES_DIFF_STRINGS_AUTOMATON_H
#define RULES_DIFF_STRINGS_AUTOMATON_H

#include "rules/diff/strings/character_set.h"
#include "sim/base/arena.h"

/* What lies on one side of a place in a string, as far as ^, $ and \b can tell. */
typedef enum Neighbour {
  NEIGHBOUR_OTHER,
  NEIGHBOUR_WORD,
  NEIGHBOUR_NEWLINE,
  NEIGHBOUR_NONE,
  NEIGHBOUR_COUNT
} Neighbour;

/* A kind of place, as a bit of a set. */
#define PLACE(before, after) (1U << ((before)*NEIGHBOUR_COUNT + (after)))

typedef enum StateKind {
  STATE_ACCEPT,
  STATE_READ,  /* one character of `set`, then `next` */
  STATE_FORK,  /* `next` or `other` */
  STATE_ASSERT /* `next`, at one of `places` only */
} StateKind;

typedef struct AutomatonState {
  StateKind kind;
  uint32_t next;
  uint32_t other;
  uint32_t places;
  const CharacterSet *set;
} AutomatonState;

typedef struct Automaton {
  const AutomatonState *states;
  size_t count;
  uint32_t start;
  bool sees_neighbours; /* it asserts more than the two ends of the string */
} Automaton;

/* For whole strings. NULL if the pattern, which a NUL follows, is invalid or too large. */
const Automaton *automaton_compile(Arena *arena, const char *pattern, size_t length);

#endif
