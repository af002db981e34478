/* Seeded edits to rules files. Each is described in `story`. */
#ifndef RULES_DIFF_TESTS_SUPPORT_EDITS_H
#define RULES_DIFF_TESTS_SUPPORT_EDITS_H

#include "rules/syntax/ruleset.h"

#include <jansson.h>

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static inline size_t below(GRand *random, size_t count) {
  return (size_t)g_rand_int_range(random, 0, (gint32)count);
}

/* The file with one small edit, of a kind that people make. */
Ruleset *mutate(GRand *random, const Ruleset *ruleset, GString *story);

/* The file with `text` in place of the expression. NULL if that does not compile. */
Ruleset *rewrite(const Ruleset *ruleset, const Expr *expr, const char *text, GString *story);

/*
 * The source of a condition that reads most of its literals from the document hidden/values, whose
 * `fields` gain them. Some are also tested there, in `pins`, which gains "... && " for each.
 */
char *hide_literals_new(GRand *random, const Ruleset *ruleset, const Expr *condition,
                        json_t *fields, GString *pins);

#endif
