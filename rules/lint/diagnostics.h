/* Errors and warnings as a compiler shows them: position, cause, source line and caret. */
#ifndef RULES_LINT_DIAGNOSTICS_H
#define RULES_LINT_DIAGNOSTICS_H

#include "rules/syntax/ruleset.h"

/* Like ruleset_load, but appends to `excerpt` the line that an error is on, and a caret. */
Ruleset *diagnostics_load(const char *file, Problem *problem, GString *excerpt);

/* Fails for a file of another service, which would deny every request and so pass many tests. */
bool diagnostics_require_firestore(const Ruleset *ruleset, Problem *problem);

/* Appends the file's warnings, up to a limit, and returns how many there are. */
size_t diagnostics_append_warnings(GString *text, const Ruleset *ruleset);

#endif
