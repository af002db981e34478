/* Whether a batch can run out of lookups under a file, and which of its writes would suffer. */
#ifndef RULES_DIFF_BATCH_STRAIN_H
#define RULES_DIFF_BATCH_STRAIN_H

#include "rules/diff/search.h"
#include "rules/diff/workers.h"

/* What the denying file looks up, for all the writes that the other may grant. */
typedef struct Strain {
  Side granting;
  bool of_query;
  bool unbounded;  /* a batch can name over 20 documents */
  GArray *cells;   /* the indexes of those with lookups; first, those that differ by write */
  GArray *readers; /* of those, enough to have every get() that all writes share */
  GArray *heavy;   /* those with more places that look up than one write may use */
  GHashTable *asked_and_read; /* the collections with both exists() and get() */
} Strain;

/*
 * Of a batch if `queried` is NULL, and otherwise of a query that this match serves. It encodes each
 * cell that can take part, and asks the solver nothing.
 */
Strain strain_survey(Worker *worker, Side granting, const Match *queried);
void strain_clear(Strain *strain);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Strain, strain_clear)

typedef enum Shortage {
  SHORTAGE_OF_BATCH, /* earlier writes have used up the 20 lookups */
  SHORTAGE_OF_WRITE  /* it needs over 10, and no earlier write has made any for it */
} Shortage;

/* A write of that cell that the granting file allows, and the other denies for want of lookups. */
DiffFinding strain_find_victim(Worker *worker, const Strain *strain, size_t cell,
                               Shortage shortage);

#endif
