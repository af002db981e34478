/* Values as text: for the language's string(), and for people. */
#ifndef RULES_EVAL_RULE_TEXT_H
#define RULES_EVAL_RULE_TEXT_H

#include "rules/eval/rule_value.h"

/* What string() gives: a string, or an error for a type that it does not take. */
const RuleValue *rule_to_string(Arena *arena, const RuleValue *value);

/* Much as the value would be written in rules: valid UTF-8 on one line, cut short if it is long. */
const char *rule_describe(Arena *arena, const RuleValue *value);

#endif
