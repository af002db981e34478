/* A checked-in list of loosenings that are intended: [{"path", "method", "reason"}, ...]. */
#ifndef RULES_DIFF_ACCEPTED_H
#define RULES_DIFF_ACCEPTED_H

#include "sim/base/value_json.h"

/* The entries, or NULL with the position and cause if the file is malformed. */
json_t *accepted_load_new(const char *file, Problem *problem);

/* Gives each loosening that an entry names its reason, and lists the entries that name none. */
void accepted_apply(const json_t *entries, json_t *report);

#endif
