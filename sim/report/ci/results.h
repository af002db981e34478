/* What any command found, in the terms of a CI server: test cases, and remarks on lines. */
#ifndef SIM_REPORT_CI_RESULTS_H
#define SIM_REPORT_CI_RESULTS_H

#include "sim/base/problem.h"

typedef struct TestCase {
  const char *suite; /* the cases of one suite are added in a row */
  const char *name;
  Status status;
  const char *message; /* why it is not a pass */
  const char *details; /* lines */
} TestCase;

typedef struct Remark {
  Status status; /* a failure or an error is shown as an error, and the others as warnings */
  const char *file;
  int line, column; /* 0 if unknown */
  const char *title;
  const char *message;
} Remark;

typedef struct Results {
  GStringChunk *texts;
  GArray *cases;
  GArray *remarks;
} Results;

Results *results_new(void);
void results_free(Results *results);

/* Each copies the texts, and takes NULL as "". */
void results_add_case(Results *results, TestCase test);
void results_add_remark(Results *results, Remark remark);

/* Input that could not be used: a remark, and a case of `suite` that is an error. */
void results_add_problem(Results *results, const char *suite, const Problem *problem);

#endif
