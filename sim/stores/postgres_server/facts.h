/*
 * What the server's catalogs say of the scenario's tables and functions, as far as it decides how
 * much a statement may do. Things of one name in different schemas count as one.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_FACTS_H
#define SIM_STORES_POSTGRES_SERVER_FACTS_H

#include "sim/stores/postgres_server/scratch.h"

typedef enum FactKind {
  FACT_RELATION = 'r',  /* the text is what any use also evaluates: a view's query, policies */
  FACT_INTRICATE = 'x', /* a write goes elsewhere: it is a view, or has rules or children */
  FACT_ON_INSERT = 'i', /* triggers and checks */
  FACT_ON_UPDATE = 'u',
  FACT_ON_DELETE = 'd',
  FACT_DEFAULT = 'f', /* a column, and then its default */
  FACT_KEY = 'k',     /* columns whose values pick at most one row */
  FACT_PRIMARY_KEY = 'p',
  FACT_CLAIM = 'c',    /* the columns of a unique or exclusion index, which a write may wait for */
  FACT_REFERS = 'o',   /* the columns of a foreign key */
  FACT_REFERRED = 'n', /* the columns that a foreign key of any table refers to */
  FACT_STABLE = 's',   /* the body of a function that uses its caller's snapshot */
  FACT_VOLATILE = 'v',
  FACT_AGGREGATE = 'a',
  FACT_NATIVE = 'b' /* a volatile function that is not written in SQL or PL/pgSQL */
} FactKind;

typedef struct Fact {
  FactKind kind;
  GArray *tokens;
} Fact;

typedef struct Facts Facts;

Facts *facts_new(const Scratch *scratch, Problem *problem);
void facts_free(Facts *facts);

/* The facts of one kind about a name, from `*cursor`, which starts at 0. NULL after the last. */
const Fact *facts_next(const Facts *facts, const char *name, FactKind kind, guint *cursor);
size_t facts_count(const Facts *facts, const char *name, FactKind kind);

#endif
