/* Random rules and requests. The same seed always gives the same text. */
#ifndef RULES_TESTS_SUPPORT_GRAMMAR_H
#define RULES_TESTS_SUPPORT_GRAMMAR_H

#include <glib.h>

typedef struct Sample {
  GString *rules;
  GString *documents; /* a JSON object */
  /* The members of each case, without braces or "expect". Firestore may refuse to run some. */
  GPtrArray *requests;
} Sample;

/* Seeds take turns at expressions, writes, queries, and paths with limits. */
Sample sample_generate(guint32 seed);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* A suite of the one request, which expects "deny". The caller frees it. */
char *sample_new_suite(const Sample *sample, size_t request);

#endif
