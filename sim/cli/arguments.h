/* What every command does with its arguments and its problems. */
#ifndef SIM_CLI_ARGUMENTS_H
#define SIM_CLI_ARGUMENTS_H

#include "sim/base/problem.h"

typedef struct Usage {
  const char *command;   /* "rules test" */
  const char *operands;  /* "SUITE..." */
  const char *summary;   /* above the options in --help */
  const char *afterword; /* below them, or NULL */
} Usage;

/*
 * Parses the options, and returns the operands, which the caller frees, or NULL. --help prints and
 * exits. Declare text options as G_OPTION_ARG_FILENAME, which keeps their bytes in any locale.
 */
GStrv arguments_parse(int argc, char **argv, const Usage *usage, const GOptionEntry *options,
                      Problem *problem);

/* Prints the problem on standard error, and returns STATUS_ERROR. */
Status arguments_refuse(const Problem *problem);

/* Prints "FILE: warning: message" on standard error. */
void arguments_warn(const char *file, const char *message);

/* Appends `lead` as it is, and then `word`, quoted if a shell needs it to be. */
void arguments_append_word(GString *command, const char *lead, const char *word);

/* Whether to write colours to this descriptor: on a terminal, unless NO_COLOR is set. */
bool wants_colour(int descriptor);

/* The columns of the terminal, or what suits a log. */
int output_width(int descriptor);

#endif
