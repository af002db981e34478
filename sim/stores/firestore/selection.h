/* Which documents a query selects, and in what order. Pure functions, with no store behind them. */
#ifndef SIM_STORES_FIRESTORE_SELECTION_H
#define SIM_STORES_FIRESTORE_SELECTION_H

#include "rules/documents/query.h"
#include "sim/stores/firestore/aggregate.h"

typedef struct Document {
  const riffle_value *path;   /* a string */
  const riffle_value *fields; /* NULL if it does not exist */
} Document;

typedef struct Selection {
  Query query;
  /* The stated orderings, then those that Firestore implies. One is by name. */
  const Ordering *orderings;
  size_t ordering_count;
} Selection;

/* The orderings go in `arena`. The field of a sum or an average implies one, as an inequality does.
 */
Selection selection_of(riffle_pool *pool, Arena *arena, const Query *query,
                       Aggregations aggregations);

/* Whether Firestore accepts the ordering. */
bool selection_check(const Selection *selection, Problem *problem);

/* Whether the query looks in the collection whose path is the first `length` bytes of `path`. */
bool selection_looks_in(const Selection *selection, const char *path, size_t length);

/* Whether the query would return the document if it had no offset and no limit. */
bool selection_matches(const Selection *selection, Document document);

/* The order of two documents that match. */
int selection_compare(const Selection *selection, Document a, Document b);
/* The same for pointers to Documents, as GLib takes it. */
int selection_order(const void *a, const void *b, void *selection);

typedef struct Window {
  size_t first, count;
} Window;

/* Which of `count` matches, in order, the query's offset and limit leave. */
Window selection_window(const Selection *selection, size_t count);

/* Sorts documents that match, and returns those in the window as a list of {id, path, data}. */
const riffle_value *selection_answer(riffle_pool *pool, const Selection *selection,
                                     Document *matches, size_t count);

/* {id, path, data} */
const riffle_value *document_entry(riffle_pool *pool, Document document);

/* A path without its last segment, which needs it to have two, and that segment alone. */
const riffle_value *path_parent(riffle_pool *pool, const riffle_value *path);
const riffle_value *path_last(riffle_pool *pool, const riffle_value *path);

#endif
