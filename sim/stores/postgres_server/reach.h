/* What a piece of SQL may touch, through the views, policies and functions that it names. */
#ifndef SIM_STORES_POSTGRES_SERVER_REACH_H
#define SIM_STORES_POSTGRES_SERVER_REACH_H

#include "sim/stores/postgres_server/facts.h"

/* Each count may be too high, and is never too low. */
typedef struct Reach {
  size_t tables;
  size_t locks; /* locking clauses */
  size_t draws; /* calls of nextval */
  size_t acts;  /* other calls that another connection can notice, such as advisory locks */
  bool reads_clock;
  bool is_random;
  bool runs_text;      /* with EXECUTE */
  const char *routine; /* a function that runs statements with snapshots of their own, or NULL */
} Reach;

/* Adds the reach of the tokens to `*reach`. Its names last as long as the tokens and the facts. */
void reach_add(Reach *reach, const Facts *facts, const GArray *tokens);

#endif
