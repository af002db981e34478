/* For tests of the rules library. Texts last until the test program ends. */
#ifndef RULES_TESTS_SUPPORT_RULES_H
#define RULES_TESTS_SUPPORT_RULES_H

#include "rules/suite/suite.h"
#include "sim/tests/support_command.h"

/* A version 2 file whose body starts on line 4, inside the match for the documents. */
const char *rules_with_body(const char *body);
/* The same with one match, /a/{id}, whose condition for `get` is on line 5. */
const char *rules_with_condition(const char *condition);

/* Fails the test unless it compiles. The file is named "t.rules". */
Ruleset *compiled_new(const char *source);

/* JSON that is written with ' for each double quote. */
const char *json_of(const char *text);

typedef struct Judged {
  RulesVerdict verdict;
  const char *explanation;
} Judged;

/* `documents` is an object and `request` the members of a case, both as for json_of. */
Judged judged(const char *source, const char *documents, const char *request);

#endif
