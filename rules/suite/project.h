/* A Firebase project's own settings. */
#ifndef RULES_SUITE_PROJECT_H
#define RULES_SUITE_PROJECT_H

#include "sim/base/problem.h"

/* The rules files that ./firebase.json names, one for each database, or NULL. */
GStrv project_rules_files_new(Problem *problem);

#endif
