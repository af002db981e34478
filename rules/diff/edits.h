/*
 * What differs in the text of two rules files, by match and method.
 *
 * Two allows are the same if their matches have one form and their conditions are the same tree,
 * with each call followed into its function. Names, layout and comments play no part.
 */
#ifndef RULES_DIFF_EDITS_H
#define RULES_DIFF_EDITS_H

#include "rules/syntax/ruleset.h"

typedef enum Side { SIDE_OLD, SIDE_NEW, SIDE_COUNT } Side;

/* An allow, for one of its methods. */
typedef struct Grant {
  const Allow *allow;
  const void *identity; /* the same pointer for allows that are the same */
  bool edited;          /* the other file lacks it */
} Grant;

/* A method, and the matches of both files that have one form, such as /notes/{anything}. */
typedef struct Cell {
  const Ruleset *files[SIDE_COUNT];
  const Match *match; /* one of them; of the new file if it has any */
  Method method;
  GPtrArray *own[SIDE_COUNT];    /* their Grants */
  GPtrArray *nearby[SIDE_COUNT]; /* those and all others that may apply too, in the order tried */
} Cell;

typedef struct Edits Edits;

/* The files must outlast the result. */
Edits *edits_new(const Ruleset *before, const Ruleset *after);
void edits_free(Edits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

/* Each form has METHOD_COUNT cells in a row. Those of the new file come first, in its order. */
size_t edits_cell_count(const Edits *edits);
/* The cell is good until the next call. Takes time in proportion to the number of allows. */
const Cell *edits_cell(Edits *edits, size_t index);

/* Whether the same allows are tried in the same order, so that no request can fare differently. */
bool cell_is_untouched(const Cell *cell);
bool cell_has_edits_in(const Cell *cell, Side side);
bool cell_has_edits(const Cell *cell);

/* The Spans to show of one side: the cell's allows, edited ones nearby, and edited functions. */
GArray *edits_spans_new(const Edits *edits, const Cell *cell, Side side);

/* How many segments stand before the recursive wildcard; all of them if there is none. */
size_t match_prefix_length(const Match *match);

#endif
