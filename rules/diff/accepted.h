/*
 * A checked-in list of loosenings, or of findings of an audit, that are intended:
 * [{"path", "method", "fingerprint", "reason"}, ...]. The fingerprint binds an entry to the
 * conditions that were reviewed. An entry without one is read, and passes nothing.
 */
#ifndef RULES_DIFF_ACCEPTED_H
#define RULES_DIFF_ACCEPTED_H

#include "sim/base/value_json.h"

/* The entries, or NULL with the position and cause if the file is malformed. */
json_t *accepted_load_new(const char *file, Problem *problem);

/*
 * `items` are what fails a run, each with a `match`, a `method` and a `fingerprint`. Gives each
 * that an entry names its reason, as `accepted`. Gives the report the entries that would pass the
 * rest, as `entries_to_accept`, and unless `entries` is NULL, those that name nothing.
 */
void accepted_apply(const json_t *entries, json_t *items, json_t *report);

#endif
