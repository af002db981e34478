#include "sim/cli/race_options.h"

#include "sim/stores/store.h"

#include <string.h>

const Usage RACE_USAGE = {
    "race", "-- COMMAND...",
    "Runs copies of your own program in every interleaving. It fails if they can leave data or\n"
    "print results that no order of the copies, one after another, would.",
    "Examples:\n"
    "  riffle race --schema schema.sql -- node check.js\n"
    "  riffle race --schema migrations --times 3 -- python3 worker.py\n"
    "  riffle race --documents start.json -- node redeem.js\n\n"
    "The program finds its store through its environment, such as DATABASE_URL. Its result is the\n"
    "last line that it prints.\n\n"
    "Exit status: 0 proved, 1 violated, 2 unusable input, 3 inconclusive.\n"};

void race_options_list(RaceOptions *race, GOptionEntry *entries) {
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
  const GOptionEntry own[RACE_OPTION_COUNT] = {
      {"schema", 0, 0, text, &race->schema, "SQL to run first: a file, or a folder of migrations",
       "PATH"},
      {"documents", 0, 0, text, &race->documents, "Firestore's documents, as JSON by path", "FILE"},
      {"rules", 0, 0, text, &race->rules, "Firestore's security rules", "FILE"},
      {"times", 0, 0, text, &race->times, "Copies of the program (2)", "N"},
      {"env", 0, 0, texts, &race->environment, "Add to the program's environment", "NAME=VALUE"},
      {"allow", 0, 0, texts, &race->allowed, "Let the program connect there too", "HOST:PORT"}};
  memcpy(entries, own, sizeof own);
}

static int64_t copies_of(const RaceOptions *race) {
  gint64 count = 2;
  const bool fits = !race->times ||
                    g_ascii_string_to_signed(race->times, 10, 1, STORE_MAX_SESSIONS, &count, NULL);
  return fits ? count : 0;
}

bool race_options_check(const RaceOptions *race, Problem *problem) {
  if (!race->schema == !race->documents)
    problem_set(problem, "give either --schema, for PostgreSQL, or --documents, for Firestore");
  if (race->rules && !race->documents) problem_set(problem, "--rules needs --documents");
  if (!*race->words) problem_set(problem, "name the program after --, as in -- node main.js");
  if (!copies_of(race))
    problem_set(problem, "--times takes a whole number from 1 to %d, not '%s'", STORE_MAX_SESSIONS,
                race->times);
  for (GStrv setting = race->environment; setting && *setting; setting++) {
    if (!strchr(*setting, '=') || **setting == '=')
      problem_set(problem, "--env takes NAME=VALUE, not '%s'", *setting);
  }
  return !problem->message;
}

void race_options_clear(RaceOptions *race) {
  char *texts[] = {race->schema, race->documents, race->rules, race->times};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
  g_strfreev(race->words);
  g_strfreev(race->environment);
  g_strfreev(race->allowed);
}

const char *race_options_path(const RaceOptions *race) {
  return race->schema ? race->schema : race->documents;
}

static const riffle_value *text_or_nothing(riffle_pool *pool, const char *text) {
  return text ? riffle_string(pool, text) : NULL;
}

static const riffle_value *list_of(riffle_pool *pool, GStrv texts) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (; texts && *texts; texts++) g_ptr_array_add(items, (void *)riffle_string(pool, *texts));
  return riffle_list(pool, (const riffle_value **)items->pdata, items->len);
}

const riffle_value *race_options_to_value(const RaceOptions *race, riffle_pool *pool) {
  const riffle_value *environment = riffle_map(pool, NULL, 0);
  for (GStrv setting = race->environment; setting && *setting; setting++) {
    g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
    environment =
        riffle_with(pool, environment, &(riffle_entry){parts[0], riffle_string(pool, parts[1])}, 1);
  }
  g_autofree char *name = g_strjoinv(" ", race->words);
  return RIFFLE_MAP_OF(pool, {"name", riffle_string(pool, name)},
                       {"words", list_of(pool, race->words)}, {"env", environment},
                       {"allow", list_of(pool, race->allowed)},
                       {"times", riffle_integer(pool, copies_of(race))},
                       {"schema", text_or_nothing(pool, race->schema)},
                       {"documents", text_or_nothing(pool, race->documents)},
                       {"rules", text_or_nothing(pool, race->rules)});
}

void race_options_append_start(const RaceOptions *race, GString *command) {
  arguments_append_word(command, race->schema ? " race --schema " : " race --documents ",
                        race_options_path(race));
  if (race->rules) arguments_append_word(command, " --rules ", race->rules);
  if (race->times) arguments_append_word(command, " --times ", race->times);
  for (GStrv setting = race->environment; setting && *setting; setting++)
    arguments_append_word(command, " --env ", *setting);
  for (GStrv address = race->allowed; address && *address; address++)
    arguments_append_word(command, " --allow ", *address);
}

void race_options_append_words(const RaceOptions *race, GString *command) {
  for (GStrv word = race->words; word && *word; word++)
    arguments_append_word(command, word == race->words ? " -- " : " ", *word);
}
