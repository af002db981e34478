/* The rules of each project that a server has, and the files on disk that they came from. */
#ifndef SIM_SERVE_RULEBOOK_H
#define SIM_SERVE_RULEBOOK_H

#include "rules/eval/coverage.h"

typedef struct ServedRules {
  Ruleset *ruleset;
  /* Tests send only the text of their rules. Coverage is counted if a file holds that text. */
  bool has_file;
} ServedRules;

typedef struct Rulebook Rulebook;

/* `path` has the rules of a project that loads none, or is NULL. NULL if they do not compile. */
Rulebook *rulebook_new(const char *path, Problem *problem);
void rulebook_free(Rulebook *rulebook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rulebook, rulebook_free)

/* `source` is an interned string. If it does not compile, this gives NULL and changes nothing. */
const ServedRules *rulebook_load(Rulebook *rulebook, const char *project,
                                 const riffle_value *source, Problem *problem);

/* NULL if the project has no rules. A NULL project is one that has loaded none. */
const ServedRules *rulebook_find(const Rulebook *rulebook, const char *project);

#endif
