/* The options that `riffle race` has beyond those of `riffle run`. */
#ifndef SIM_CLI_RACE_OPTIONS_H
#define SIM_CLI_RACE_OPTIONS_H

#include "riffle.h"
#include "sim/cli/arguments.h"

typedef struct RaceOptions {
  GStrv words; /* NULL unless the command is `race` */
  char *schema, *documents, *rules, *times;
  GStrv environment, allowed;
} RaceOptions;

extern const Usage RACE_USAGE;

enum { RACE_OPTION_COUNT = 6 };
/* Fills in that many entries. */
void race_options_list(RaceOptions *race, GOptionEntry *entries);

bool race_options_check(const RaceOptions *race, Problem *problem);
void race_options_clear(RaceOptions *race);

/* The schema or the documents, which reports name in place of a scenario's file. */
const char *race_options_path(const RaceOptions *race);

/* What sim/actors/lua/race.lua takes. */
const riffle_value *race_options_to_value(const RaceOptions *race, riffle_pool *pool);

/* For a command that replays a schedule: what follows "riffle", and what ends the line. */
void race_options_append_start(const RaceOptions *race, GString *command);
void race_options_append_words(const RaceOptions *race, GString *command);

#endif
