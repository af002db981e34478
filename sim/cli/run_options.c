#include "sim/cli/run_options.h"

#include "sim/actors/lua/host.h"
#include "sim/base/layout.h"
#include "sim/cli/arguments.h"

#include <errno.h>
#include <string.h>

enum {
  DEFAULT_TIMEOUT_SECONDS = 600,
  DEFAULT_STALL_SECONDS = 4,
  DEFAULT_MAX_CALLS = 5000,
  MAX_JOBS = 256
};

/* The options that need more reading, as they were typed. */
typedef struct Typed {
  char *isolation;
  char *sample;
  char *seed;
  char *max_states;
  char *max_memory;
  char *max_calls;
  char *timeout;
  char *stall_timeout;
  char *jobs;
  char *shard;
  GStrv without;
  GStrv assume;
  gboolean outcomes;
  gboolean no_reduce;
} Typed;

static void typed_clear(Typed *typed) {
  char *texts[] = {typed->isolation,  typed->sample,    typed->seed,    typed->max_states,
                   typed->max_memory, typed->max_calls, typed->timeout, typed->stall_timeout,
                   typed->jobs,       typed->shard};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
  g_strfreev(typed->without);
  g_strfreev(typed->assume);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

void run_options_clear(RunOptions *options) {
  g_strfreev(options->paths);
  race_options_clear(&options->race);
  g_strfreev(options->settings);
  g_strfreev(options->filters);
  g_free(options->server);
  g_free(options->replay);
  output_paths_clear(&options->reports);
}

static GStrv parse_words(RunOptions *options, Typed *typed, int argc, char **argv,
                         Problem *problem) {
  static const Usage USAGE = {
      "run", "PATH...",
      "Explores every interleaving of the scenarios in each file, or in every *.lua under a "
      "folder.",
      "Examples:\n"
      "  riffle run scenarios\n"
      "  riffle run scenarios/withdraw.lua --isolation serializable --outcomes\n\n"
      "Assumptions: key order, simple plans, frozen clock, one draw, patient locks.\n"
      "Reductions: symmetry, eager-steps, independence, checkpoints, merged-results,\n"
      "merged-histories, skipped-waits, skipped-pauses,\n"
      "statement-cache, step-cache, still-clock, opaque-ids, split-copies.\n\n"
      "Exit status: 0 proved, 1 violated, 2 unusable input, 3 inconclusive.\n"};
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
  const GOptionArg flag = G_OPTION_ARG_NONE;
  GOptionEntry entries[] = {
      [RACE_OPTION_COUNT] = {"filter", 0, 0, texts, &options->filters,
                             "Only scenarios named with TEXT; repeat to add", "TEXT"},
      {"set", 0, 0, texts, &options->settings, "Set riffle.params[KEY]", "KEY=VALUE"},
      {"isolation", 0, 0, text, &typed->isolation, "Override PostgreSQL's level", "LEVEL"},
      {"assume", 0, 0, texts, &typed->assume, "Leave one kind of choice unexplored", "NAME"},
      {"outcomes", 0, 0, flag, &typed->outcomes, "List every distinct outcome", NULL},
      {"replay", 0, 0, text, &options->replay, "Run one schedule and print it", "SCHEDULE"},
      {"on", 0, 0, text, &options->server, "Use postgresql://... or firestore://HOST:PORT", "URL"},
      {"no-reduce", 0, 0, flag, &typed->no_reduce, "Run every schedule from the start", NULL},
      {"without", 0, 0, texts, &typed->without, "Switch one reduction off", "REDUCTION"},
      {"sample", 0, 0, text, &typed->sample, "Run N random schedules; never a proof", "N"},
      {"seed", 0, 0, text, &typed->seed, "Seed for --sample (1)", "S"},
      {"max-states", 0, 0, text, &typed->max_states, "Most states for each scenario", "N"},
      {"max-memory", 0, 0, text, &typed->max_memory, "Most memory for each scenario", "MB"},
      {"timeout", 0, 0, text, &typed->timeout, "Most time for each scenario (600)", "SECONDS"},
      {"max-calls", 0, 0, text, &typed->max_calls, "Most calls of one actor (5000)", "N"},
      {"stall-timeout", 0, 0, text, &typed->stall_timeout, "Most CPU time between calls (4)",
       "SECONDS"},
      {"allow-inconclusive", 0, 0, flag, &options->allow_inconclusive, "Exit 0 in place of 3",
       NULL},
      {"jobs", 'j', 0, text, &typed->jobs, "Scenarios side by side (one for each core)", "N"},
      {"shard", 0, 0, text, &typed->shard, "Run only share I of N, from 1", "I/N"},
      {"verbose", 'v', 0, flag, &options->verbose, "Print expected violations in full", NULL},
      {"json", 0, 0, flag, &options->json, "Write the report as JSON", NULL},
      OUTPUT_OPTIONS(options->reports),
      LCOV_OPTION(options->reports),
      {0}};
  if (!g_str_equal(*argv, "race"))
    return arguments_parse(argc, argv, &USAGE, entries + RACE_OPTION_COUNT, problem);
  race_options_list(&options->race, entries);
  options->race.words = arguments_parse(argc, argv, &RACE_USAGE, entries, problem);
  if (!options->race.words || !race_options_check(&options->race, problem)) return NULL;
  return g_strdupv((char *[]){(char *)race_options_path(&options->race), NULL});
}

/* Leaves `*number` alone if the option was not given. */
static bool read_count(const char *option, const char *text, uint64_t least, uint64_t most,
                       uint64_t *number, Problem *problem) {
  return !text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
         problem_set(problem,
                     "%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                     ", not '%s'",
                     option, least, most, text);
}

static bool read_seconds(const char *option, const char *text, double *seconds, Problem *problem) {
  char *end = NULL;
  if (text) *seconds = g_ascii_strtod(text, &end);
  return !text || (!*end && *seconds > 0) ||
         problem_set(problem, "%s takes a positive number of seconds, not '%s'", option, text);
}

static int index_of(const char *what, const char *word, const char *const *known,
                    Problem *problem) {
  for (int i = 0; known[i]; i++) {
    if (strcmp(word, known[i]) == 0) return i;
  }
  problem_unknown(problem, what, word, known);
  return -1;
}

static void read_limits(Limits *limits, const Typed *typed, bool on_server, Problem *problem) {
  /* Scenarios side by side on one server would share its advisory locks and its connections. */
  *limits = (Limits){.seconds = DEFAULT_TIMEOUT_SECONDS,
                     .stall_seconds = DEFAULT_STALL_SECONDS,
                     .calls = DEFAULT_MAX_CALLS,
                     .jobs = on_server ? 1 : MIN(g_get_num_processors(), MAX_JOBS)};
  read_count("--max-states", typed->max_states, 1, INT64_MAX, &limits->states, problem);
  read_count("--max-memory", typed->max_memory, 1, UINT32_MAX, &limits->megabytes, problem);
  read_count("--max-calls", typed->max_calls, 1, UINT32_MAX, &limits->calls, problem);
  read_count("--jobs", typed->jobs, 1, MAX_JOBS, &limits->jobs, problem);
  read_seconds("--timeout", typed->timeout, &limits->seconds, problem);
  read_seconds("--stall-timeout", typed->stall_timeout, &limits->stall_seconds, problem);
}

static void read_search(SearchOptions *search, const Typed *typed, const char *replay,
                        Problem *problem) {
  *search = (SearchOptions){
      .unreduced = typed->no_reduce, .outcomes = typed->outcomes, .replay = replay, .seed = 1};
  read_count("--sample", typed->sample, 1, INT64_MAX, &search->samples, problem);
  read_count("--seed", typed->seed, 0, UINT64_MAX, &search->seed, problem);
  if (typed->seed && !typed->sample) problem_set(problem, "--seed needs --sample");
  if (typed->sample && replay) problem_set(problem, "--sample and --replay exclude each other");
  for (GStrv name = typed->without; name && *name; name++) {
    int reduction = index_of("reduction", *name, REDUCTION_NAMES, problem);
    if (reduction >= 0) search->without[reduction] = true;
  }
}

static void read_shard(RunOptions *options, const char *text, Problem *problem) {
  g_auto(GStrv) parts = g_strsplit(text ? text : "1/1", "/", -1);
  if (g_strv_length(parts) != 2)
    problem_set(problem, "--shard takes I/N, such as 1/4, not '%s'", text);
  else if (read_count("the N of --shard", parts[1], 1, UINT32_MAX, &options->shards, problem) &&
           read_count("the I of --shard", parts[0], 1, options->shards, &options->shard, problem))
    options->shard--;
}

bool run_options_parse(RunOptions *options, int argc, char **argv, Problem *problem) {
  g_auto(Typed) typed = {0};
  options->paths = parse_words(options, &typed, argc, argv, problem);
  if (!options->paths) return false;
  if (!*options->paths) problem_set(problem, "name a scenario file or a folder of them");
  for (GStrv setting = options->settings; setting && *setting; setting++) {
    if (!strchr(*setting, '=') || **setting == '=')
      problem_set(problem, "--set takes KEY=VALUE, not '%s'", *setting);
  }
  g_autofree char *level =
      typed.isolation ? g_strdelimit(g_ascii_strdown(typed.isolation, -1), "-_", ' ') : NULL;
  options->isolation = level ? index_of("isolation level", level, ISOLATION_NAMES, problem) : -1;
  for (GStrv name = typed.assume; name && *name; name++) {
    int bit = index_of("assumption", g_strdelimit(*name, "-_", ' '), NARROWING_NAMES, problem);
    if (bit >= 0) options->assume |= 1U << bit;
  }
  read_limits(&options->limits, &typed, options->server, problem);
  read_search(&options->search, &typed, options->replay, problem);
  read_shard(options, typed.shard, problem);
  return !problem->message;
}

char *run_options_new_replay_command(const RunOptions *options, const char *file, const char *name,
                                     const char *schedule) {
  GString *command = g_string_new(NULL);
  arguments_append_word(command, "", program_invocation_name);
  if (options->race.words)
    race_options_append_start(&options->race, command);
  else
    arguments_append_word(command, *file == '-' ? " run ./" : " run ", file);
  /* The schedule picks the scenario too, and a name that is shown with escapes would not match. */
  g_autoptr(GString) shown = g_string_new(NULL);
  layout_append(shown, (TextStyle){0}, TINT_NONE, "%s", name);
  if (!options->race.words && strcmp(shown->str, name) == 0 && !strchr(name, '\n'))
    arguments_append_word(command, " --filter ", name);
  for (GStrv setting = options->settings; setting && *setting; setting++)
    arguments_append_word(command, " --set ", *setting);
  if (options->isolation >= 0)
    arguments_append_word(command, " --isolation ", ISOLATION_NAMES[options->isolation]);
  for (int bit = 0; NARROWING_NAMES[bit]; bit++) {
    if (options->assume & 1U << bit)
      arguments_append_word(command, " --assume ", NARROWING_NAMES[bit]);
  }
  if (options->limits.calls != DEFAULT_MAX_CALLS)
    g_string_append_printf(command, " --max-calls %" G_GUINT64_FORMAT, options->limits.calls);
  /* The address may hold a password. */
  if (options->server) g_string_append(command, " --on \"$URL\"");
  arguments_append_word(command, " --replay ", schedule);
  race_options_append_words(&options->race, command);
  return g_string_free(command, FALSE);
}
