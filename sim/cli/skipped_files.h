/* What a run says of a file that it leaves out, if that file looks like a scenario. */
#ifndef SIM_CLI_SKIPPED_FILES_H
#define SIM_CLI_SKIPPED_FILES_H

typedef enum SkipCause {
  SKIP_OTHER_KIND,      /* its name has no .lua */
  SKIP_CAPITALS,        /* race.LUA */
  SKIP_SECOND_ENDING,   /* race.lua.txt, which may also be a backup */
  SKIP_DECLARES_NOTHING /* it loads, and no other file requires it */
} SkipCause;

/* For a path that does not end in .lua. */
SkipCause skip_cause_of_name(const char *path);

/* A static sentence, or NULL if the file does not look like a scenario. */
const char *skipped_file_message(const char *path, SkipCause cause);

#endif
