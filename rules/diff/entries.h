/* The parts that the JSON documents of a comparison and of an audit share. */
#ifndef RULES_DIFF_ENTRIES_H
#define RULES_DIFF_ENTRIES_H

#include "rules/diff/edits.h"
#include "rules/diff/witness/claim.h"

/* The whole lines that the Excerpts touch, each with `line`, `text` and any `function`. */
json_t *entries_lines_new(const Ruleset *file, const Excerpt *excerpts, size_t count);
json_t *entries_cell_lines_new(const Edits *edits, const Cell *cell, Side side);

/* Gives the entry its `witness`, which is named and expects `verdict`, and its `caller`. */
void entries_set_witness(json_t *entry, Claim claim, json_t *witness, const char *label,
                         const char *verdict);

/* Gives the entry the `fingerprint` of this text. */
void entries_set_fingerprint(json_t *entry, const char *text);

/* Adds a method to a text such as "create, update" under `key`, which may be absent. */
void entries_add_method(json_t *entry, const char *key, const char *added);

/* The lower, the graver: by caller, then writes before reads, then stored before missing. */
int entries_rank(const json_t *entry);

typedef int EntryRank(const json_t *entry);
/* Sorts an array, and keeps the order of those that rank alike. */
void entries_sort(json_t *entries, EntryRank *rank);

json_t *entries_assumptions_new(void);

#endif
