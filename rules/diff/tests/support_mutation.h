/*
 * Tests the proofs of the differ and of the audit against the evaluator. A seed picks a rules file
 * and makes one or two small edits to it; requests, recorded and random, are then judged before and
 * after the last edit. Witnesses join the requests, with random variants, since they lie where the
 * verdicts turn.
 */
#ifndef RULES_DIFF_TESTS_SUPPORT_MUTATION_H
#define RULES_DIFF_TESTS_SUPPORT_MUTATION_H

#include <glib.h>

typedef enum Corpus {
  CORPUS_APPLICATIONS, /* the application-like files, with their recorded requests */
  CORPUS_GRAMMAR,      /* random files, which reach for the corners of the language */
  CORPUS_HIDDEN /* their conditions with the literals moved into a document, so none is folded */
} Corpus;

typedef struct Tally {
  size_t mutations;
  size_t proofs; /* of "nothing loosened" or "nothing tightened" */
  size_t unknown;
  size_t requests;
  size_t differences;    /* requests that the two files judge differently */
  size_t contradictions; /* of a proof of the differ, or of an audit */
  size_t audits;
  size_t audited; /* allowed requests that were held against an audit */
} Tally;

/* Describes in `log` each contradiction and each unknown answer. */
Tally mutation_run(Corpus corpus, guint32 first_seed, guint32 count, GString *log);

#endif
