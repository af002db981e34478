/*
 * A pattern in RE2's syntax as a nondeterministic automaton over code points.
 *
 * The evaluator answers whether one string matches. The differ needs more: whether any string
 * matches some patterns and not others, and how long it can be.
 */
#ifndef RULES_DIFF_STRINGS_AUTOMATON_H
#define RULES_DIFF_STRINGS_AUTOMATON_H

#include "sim/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define CODE_POINT_MAX 0x10FFFFU

typedef struct CharacterRange {
  uint32_t first;
  uint32_t last;
} CharacterRange;

typedef struct CharacterSet {
  const CharacterRange *ranges; /* ascending, and apart */
  size_t count;
} CharacterSet;

bool character_set_has(const CharacterSet *set, uint32_t code_point);

typedef enum StateKind {
  STATE_ACCEPT,
  STATE_READ,     /* one character of `set`, then `next` */
  STATE_FORK,     /* `next` or `other` */
  STATE_AT_START, /* `next`, before the first character only */
  STATE_AT_END    /* `next`, after the last character only */
} StateKind;

typedef struct AutomatonState {
  StateKind kind;
  uint32_t next;
  uint32_t other;
  const CharacterSet *set;
} AutomatonState;

typedef struct Automaton {
  const AutomatonState *states;
  size_t count;
  uint32_t start;
  /* False if it is right for ASCII alone. It can then suggest strings, but prove nothing. */
  bool exact;
} Automaton;

/* For whole strings. NULL if the pattern, which a NUL follows, is too large or not understood. */
const Automaton *automaton_compile(Arena *arena, const char *pattern, size_t length);

#endif
