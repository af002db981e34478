/* Giving a table what another has, as LIKE does and as a partition needs. Columns go by name. */
#ifndef DDL_LIKE_H
#define DDL_LIKE_H

#include "sim/stores/postgres/ddl/private.h"

/* The bits of INCLUDING, which the parse tree has as a plain number. */
typedef enum Including {
  INCLUDING_CONSTRAINTS = 1 << 2,
  INCLUDING_DEFAULTS = 1 << 3,
  INCLUDING_GENERATED = 1 << 4,
  INCLUDING_IDENTITY = 1 << 5,
  INCLUDING_INDEXES = 1 << 6
} Including;

typedef struct Likeness {
  Table *table;
  const Table *model;
  unsigned including;
} Likeness;

/* The table's slot for one of the model's. NO_SLOT stays so. */
int like_slot(const Likeness *like, int slot);
void like_slots(const Likeness *like, Slots *slots);
/* The model's expression over the table. It is not checked, and so uses no column yet. */
Stored *like_rebind(Ddl *ddl, const Likeness *like, const Stored *stored);
/* The same, checked. NULL for NULL. */
const Stored *like_stored(Ddl *ddl, const Likeness *like, const Stored *stored, Purpose purpose);
/* The model's index over the table, with no name yet. */
Index like_index(Ddl *ddl, const Likeness *like, const Index *model);
/* Appends the model's columns. */
void like_columns(Ddl *ddl, const Likeness *like);
void like_apply(Ddl *ddl, Table *table, const PgQuery__TableLikeClause *clause);

#endif
