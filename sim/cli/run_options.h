/* The options of `riffle run`, and of `riffle race`, which argv[0] tells apart. */
#ifndef SIM_CLI_RUN_OPTIONS_H
#define SIM_CLI_RUN_OPTIONS_H

#include "sim/cli/outputs.h"
#include "sim/cli/race_options.h"
#include "sim/cli/supervisor.h"
#include "sim/search/search.h"

typedef struct RunOptions {
  GStrv paths;
  RaceOptions race;
  GStrv filters; /* a name must contain one of them; or NULL */
  GStrv settings;
  int isolation;   /* an index into ISOLATION_NAMES, or -1 */
  unsigned assume; /* Narrowing bits */
  char *server;
  char *replay;
  SearchOptions search;
  Limits limits;
  uint64_t shard; /* from 0 */
  uint64_t shards;
  gboolean allow_inconclusive;
  gboolean verbose;
  gboolean json;
  OutputPaths reports;
} RunOptions;

bool run_options_parse(RunOptions *options, int argc, char **argv, Problem *problem);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

/* The shell command that replays a schedule under these options. The caller frees it. */
char *run_options_new_replay_command(const RunOptions *options, const char *file, const char *name,
                                     const char *schedule);

#endif
