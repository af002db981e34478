/* A report as people are shown it: the text, the page, JUnit and annotations. */
#ifndef SIM_REPORT_ABRIDGED_H
#define SIM_REPORT_ABRIDGED_H

#include "sim/base/value_json.h"

/* A copy in which each long text is cut, apart from those that are there to be pasted. */
json_t *abridged_report_new(json_t *report);

#endif
