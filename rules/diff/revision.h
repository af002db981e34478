/* A side of a comparison: a rules file, or one in git, written REVISION:PATH where no file has that
 * name. */
#ifndef RULES_DIFF_REVISION_H
#define RULES_DIFF_REVISION_H

#include "rules/syntax/ruleset.h"

/* Where the file is, or would be, in the working tree. The caller frees it. */
char *revision_working_path_new(const char *operand);

/* Whether the operand names a revision that git knows, and a file that it lacks. */
bool revision_lacks_file(const char *operand);

/* Rules of this name that deny every request. */
Ruleset *revision_empty_new(const char *name);

/* As diagnostics_load. `excerpt` is left alone for a file in git. */
Ruleset *revision_load(const char *operand, Problem *problem, GString *excerpt);

#endif
