/*
 * When a file allows a request. This is rules/eval/evaluate.c on symbols: functions are inlined,
 * and both sides of a branch are taken, each under the condition of reaching it. Those conditions
 * make the limits on expressions and on lookups exact.
 */
#ifndef RULES_DIFF_ENCODE_VERDICT_H
#define RULES_DIFF_ENCODE_VERDICT_H

#include "rules/diff/demand.h"
#include "rules/diff/encode/request.h"

/* What the rest of a batch has done to the lookups that a write may make. */
typedef enum Budget {
  BUDGET_OWN,    /* nothing */
  BUDGET_HELPED, /* those past its own limit have been made by an earlier write */
  BUDGET_SPENT   /* any of them may be refused, in the same way under each file */
} Budget;

typedef struct Setting {
  Budget budget;
  Term changed; /* the path of a document that an earlier write has left as it is after; or NULL */
  const Way *way; /* or NULL */
} Setting;

/* A place that looks up a document. */
typedef struct Fetch {
  Term path;
  bool reads_fields;
  Term counts;     /* against the limit */
  Term remembered; /* so that it is free from now on */
} Fetch;

typedef struct Verdict {
  Term allowed;
  const Term *grants; /* by Allow.id: it matches and its condition is true */
  Term takes_way;     /* the setting's way is what grants */
  const Fetch *fetches;
  size_t fetch_count;
} Verdict;

Verdict verdict_of(Encoder *encoder, const Request *request, const Ruleset *file, Setting setting);

/* Whether one of these Grants holds. */
Term verdict_by_any(Encoder *encoder, const Verdict *verdict, const GPtrArray *grants);

/* States that `file` allows the other writes that the latest model has in the batch. */
void verdict_refine_batch(Encoder *encoder, const Request *request, const Ruleset *file);

#endif
