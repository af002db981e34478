/* Which rows one SELECT, UPDATE or DELETE picks, as far as its own clauses show. */
#ifndef SIM_STORES_POSTGRES_SERVER_SELECTION_H
#define SIM_STORES_POSTGRES_SERVER_SELECTION_H

#include "sim/stores/postgres_server/facts.h"

typedef struct RowSelection {
  const char *table;    /* the first that it names, or "" */
  bool is_by_key;       /* it names one table, and its WHERE fixes each column of a key */
  bool is_sorted;       /* or does so together with its ORDER BY, which then has no ties */
  GPtrArray *sort_keys; /* the words of the bare columns with which its ORDER BY begins */
} RowSelection;

/* For the query or statement whose clauses are at the same depth as the token at `index`. */
RowSelection row_selection_read(const Facts *facts, const GArray *tokens, guint index);

/* A plain query of one table with an ORDER BY of its primary key added; NULL for any other. */
char *row_selection_new_in_key_order(const Facts *facts, const char *sql);

void row_selection_clear(RowSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowSelection, row_selection_clear)

#endif
