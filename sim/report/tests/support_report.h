/* Reads reports with a real XML parser. A page is XML too, but for its style and its script. */
#ifndef SIM_REPORT_TESTS_SUPPORT_REPORT_H
#define SIM_REPORT_TESTS_SUPPORT_REPORT_H

#include "sim/tests/support_scenario.h"

/* The options that write the two files read below. */
#define REPORTS "--html", scratch_path("report.html"), "--junit", scratch_path("report.xml")

/* Runs riffle as in a GitHub workflow whose repository is the scratch folder. */
#define ON_GITHUB(...)                                                                             \
  RUN("env", "GITHUB_ACTIONS=true", text_of("GITHUB_WORKSPACE=%s", scratch_path("")),              \
      built("riffle"), __VA_ARGS__)

/* The value of an XPath expression as text. The test fails if the file is not well formed. */
const char *in_page(const char *xpath);
const char *in_junit(const char *xpath);

/* A rules file whose one match, /notes/{id}, has these lines from line 5 on. */
const char *notes_rules(const char *name, const char *allows);

/* Two Firestore transactions that deadlock over c/n, and the check "one" that then fails. */
extern const char CONTENDED[];

#endif
