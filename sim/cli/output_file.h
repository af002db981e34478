/*
 * Writing a file that the user named, without losing data. A file that exists is replaced only if
 * it is empty or an earlier output of the same format, and the run has not read it. A device, a
 * pipe or an open descriptor such as /dev/stdout is appended to.
 */
#ifndef SIM_CLI_OUTPUT_FILE_H
#define SIM_CLI_OUTPUT_FILE_H

#include "sim/base/problem.h"

typedef struct OutputFormat {
  const char *option; /* that names the file, as in "--html" */
  /* Whether riffle wrote this text. It gets at most the file's first 16 MiB, with LF line ends. */
  bool (*recognises)(const char *text);
} OutputFormat;

/*
 * Whether the file can be written. Call it before the work, so that a bad path shows at once and a
 * later read of the file is noticed. It changes nothing.
 */
bool output_file_reserve(const char *path, const OutputFormat *format, Problem *problem);

/* Checks again, and then writes the whole text or leaves the file as it was. */
bool output_file_write(const char *path, const OutputFormat *format, const char *text,
                       Problem *problem);

/* Whether writing one path would replace what was written to the other. */
bool output_files_clash(const char *first, const char *second);

#endif
