/*
 * What differs in the text of two rules files, by match and method. Two allows are the same if
 * their matches have one form and their conditions one digest.
 */
#ifndef RULES_DIFF_EDITS_H
#define RULES_DIFF_EDITS_H

#include "rules/diff/digest.h"

typedef enum Side { SIDE_OLD, SIDE_NEW, SIDE_COUNT } Side;

/* An allow, for one of its methods. */
typedef struct Grant {
  const Allow *allow;
  const char *form;   /* of its match; interned, as is the next */
  const char *digest; /* of its form and its condition */
  unsigned traits;
  size_t order; /* in which the file's allows are tried */
  bool edited;  /* the other file lacks it */
} Grant;

/* A method, and the matches of both files that have one form, such as /notes/{anything}. */
typedef struct Cell {
  const Ruleset *files[SIDE_COUNT];
  Digester *digesters[SIDE_COUNT];
  const Match *match; /* one of them; of the new file if it has any */
  Method method;
  bool is_new;                   /* the old file has no allow of this form, for any method */
  unsigned traits;               /* of the grants nearby */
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

/* Whether the cell at an index is of create, update or delete. */
static inline bool edits_is_write(size_t index) {
  return index % METHOD_COUNT >= METHOD_CREATE;
}

/*
 * The cell is good until the next call. Takes time in proportion to the allows that may apply in
 * its top collection.
 */
const Cell *edits_cell(Edits *edits, size_t index);

/*
 * Whether the same allows are tried in the same order, so that no request can fare differently.
 * With a `collection`, only requests in that top collection count.
 */
bool cell_is_untouched(const Cell *cell, const char *collection);
bool cell_has_edits(const Cell *cell);

/* Appends what decides the cell's requests in both files. Only the same change gives that text. */
void cell_append_digests(GString *text, const Cell *cell);

/* Whether its condition is the literal `false`. */
bool grant_is_refusal(const Grant *grant);
/* Whether any of the Grants is no refusal. */
bool grants_may_hold(const GPtrArray *grants);

/* Source to show: an allow, or the function of that name. */
typedef struct Excerpt {
  Span span;
  const char *function;
} Excerpt;

/* The Excerpts of one side: the cell's allows, edited ones nearby, and edited functions. */
GArray *edits_excerpts_new(const Edits *edits, const Cell *cell, Side side);

/* How many segments stand before the recursive wildcard; all of them if there is none. */
size_t match_prefix_length(const Match *match);
bool match_is_recursive(const Match *match);
/* The top collection of all its paths, or NULL if a wildcard stands there. */
const char *match_collection(const Match *match);

#endif
