/*
 * The forms that the requests of a cell can have. Each is a question of its own, so that the solver
 * knows the length of the path, and sees only the matches of one top collection.
 */
#ifndef RULES_DIFF_FORMS_H
#define RULES_DIFF_FORMS_H

#include "rules/diff/edits.h"
#include "rules/diff/encode/request.h"

typedef struct Form {
  View view;
  size_t length;
  size_t gap;
  /* Where the cell's match has a wildcard at the top, a collection that another match names. */
  const char *collection;
  bool elsewhere;      /* or it is none of those */
  bool verifies;       /* the get is a commit's */
  bool other_database; /* than (default) */
} Form;

typedef enum FormChoice {
  FORMS_ALL,    /* but for verifies */
  FORMS_EDITED, /* of those, the ones in which some allow is edited */
  FORMS_EDITED_AND_VERIFIES
} FormChoice;

/* The most everyday first. */
GArray *forms_new(const Cell *cell, FormChoice choice);

/* An encoder for the cell's conditions, in the database of the form. */
Encoder *form_encoder_new(Logic *logic, SolverLimits limits, const Cell *cell, Form form);

/* Its route. Routes of one `role` share their unknown segments. */
Route form_route(Encoder *encoder, const Cell *cell, Form form, const char *role);

/* Whether the route's top collection is none that a match nearby names. */
Term form_is_elsewhere(Encoder *encoder, const Cell *cell, const Route *route);

#endif
