/* Seeded random programs: some tables, and statements whose answers do not depend on the plan. */
#ifndef SIM_STORES_POSTGRES_EXPR_TESTS_SUPPORT_GRAMMAR_H
#define SIM_STORES_POSTGRES_EXPR_TESTS_SUPPORT_GRAMMAR_H

#include <glib.h>

typedef struct Grammar {
  char *(*new_setup)(GRand *random);
  /* `parts` gets a query for each way in which a part of the statement might fail. */
  char *(*new_query)(GRand *random, GPtrArray *parts);
} Grammar;

extern const Grammar EXPRESSION_GRAMMAR, QUERY_GRAMMAR;

char *grammar_new_choice(GRand *random, const char *choices, const char *separator);

#endif
