/* A suite of witnesses as the text of a file. */
#ifndef RULES_DIFF_WITNESS_SUITE_TEXT_H
#define RULES_DIFF_WITNESS_SUITE_TEXT_H

#include "sim/base/value_json.h"

/* The text for `file` of a suite that tests `rules_file`, with a line for each document and case.
 */
char *witness_suite_to_new_text(const json_t *suite, const char *file, const char *rules_file);

/* Whether `text` is such a suite, to which nobody has added a case or given another layout. */
bool witness_suite_recognises(const char *text);

#endif
