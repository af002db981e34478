/* The service's input files, which are JSON. */
#ifndef REFERENCE_API_JSON_FILE_H
#define REFERENCE_API_JSON_FILE_H

#include "sim/base/value_json.h"

/* An object or an array; else NULL, with a problem that gives the position. */
json_t *json_file_read_new(const char *path, Problem *problem);

#endif
