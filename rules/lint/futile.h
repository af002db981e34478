/* Finds allows that cannot hold for a method, since they need what its requests never have. */
#ifndef RULES_LINT_FUTILE_H
#define RULES_LINT_FUTILE_H

#include "rules/syntax/ruleset.h"

/*
 * The part of the allow's condition that keeps it from ever being true for `method`: `resource` in
 * a create, or `request.resource` in a read or a delete. NULL if none is plain to see.
 */
const Expr *futile_cause(const Allow *allow, Method method);

#endif
