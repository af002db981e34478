/* Which of the lines that a rules diff quotes are the edit itself. */
#ifndef SIM_REPORT_EDITED_LINES_H
#define SIM_REPORT_EDITED_LINES_H

#include "sim/base/value_json.h"

/* For each of `lines`, whether `others` lack it, indentation aside. The caller frees the array. */
bool *edited_lines_new(const json_t *lines, const json_t *others);

#endif
