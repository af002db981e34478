#include "sim/cli/commands.h"

#include "sim/base/embed.h"
#include "sim/base/file.h"
#include "sim/cli/arguments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

EMBED_FILE(POSTGRES_STARTER, "sim/install/templates/withdraw.lua");
EMBED_FILE(FIRESTORE_STARTER, "sim/install/templates/last_seat.lua");
EMBED_FILE(PROGRAM_STARTER, "sim/install/templates/program.lua");
EMBED_FILE(DEFINITIONS, "sim/install/templates/riffle.lua");
EMBED_FILE(EDITOR_SETTINGS, "sim/install/templates/luarc.json");

static const Usage USAGE = {
    "init", "postgres|firestore [FOLDER] [-- COMMAND...]",
    "Write a starter scenario into FOLDER/scenarios. With a command, it runs two copies of your\n"
    "own program. Without one, it has a race in Lua to find and fix.\n"
    "FOLDER is the root of your project, by default the current folder. It also gains\n"
    ".riffle/riffle.lua and .luarc.json, for completion in editors. Nothing is overwritten.",
    "Examples:\n"
    "  riffle init postgres && riffle run scenarios\n"
    "  riffle init postgres --from migrations -- node worker.js\n"
    "\n"
    "Exit status: 0 written, 2 the scenario exists or a file cannot be written.\n"};

typedef struct Template {
  const char *name;
  const char *text;
  const char *advice; /* for a user whose own, different file was kept */
} Template;

static const char *const STORES[] = {"postgres", "firestore", NULL};
static const Template STARTERS[] = {{"scenarios/withdraw.lua", POSTGRES_STARTER, NULL},
                                    {"scenarios/last_seat.lua", FIRESTORE_STARTER, NULL}};
static const Template EDITOR_FILES[] = {
    {".riffle/riffle.lua", DEFINITIONS, "it differs from this version's definitions"},
    {".luarc.json", EDITOR_SETTINGS, "for completion, its workspace.library needs \".riffle\""}};

static const Template *choose_starter(GStrv operands, Problem *problem) {
  guint count = g_strv_length(operands);
  if (count < 1 || count > 2) {
    problem_set(problem, "name a store, postgres or firestore, and at most one folder");
    return NULL;
  }
  for (size_t i = 0; STORES[i]; i++) {
    if (strcmp(operands[0], STORES[i]) == 0) return &STARTERS[i];
  }
  problem_unknown(problem, "store", operands[0], STORES);
  return NULL;
}

static void append_lua_string(GString *text, const char *word) {
  g_string_append_c(text, '"');
  for (; *word; word++)
    g_string_append_printf(text,
                           g_ascii_iscntrl(*word)  ? "\\%03d"
                           : strchr("\"\\", *word) ? "\\%c"
                                                   : "%c",
                           *word);
  g_string_append_c(text, '"');
}

/* `from` and the command are relative to the project's root, which is above the scenario. */
static char *program_starter_new(const char *store, const char *from, char **words) {
  const bool has_documents = g_str_equal(store, "firestore");
  if (!from) from = has_documents ? "documents.json" : "schema.sql";
  g_autofree char *path = g_strconcat(g_path_is_absolute(from) ? "" : "../", from, NULL);
  g_autoptr(GString) setup =
      g_string_new(has_documents ? "for path, fields in pairs(riffle.read_json " : "db:migrate ");
  append_lua_string(setup, path);
  if (has_documents) g_string_append(setup, ") do db:set(path, fields) end");
  g_autoptr(GString) command = g_string_new(NULL);
  for (char **word = words; *word; word++)
    append_lua_string(g_string_append(command, word == words ? "" : ", "), *word);
  GString *text = g_string_new(PROGRAM_STARTER);
  g_string_replace(text, "@STORE@", store, 1);
  g_string_replace(text, "db:migrate \"@START@\"", setup->str, 1);
  g_string_replace(text, "\"@WORDS@\"", command->str, 1);
  return g_string_free(text, false);
}

static char *path_new(const char *folder, const Template *template) {
  return g_build_filename(folder ? folder : "", template->name, NULL);
}

/* A link to nowhere counts, since writing would follow it. */
static bool is_taken(const char *path) {
  return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static bool create(const char *path, const char *text, Problem *problem) {
  if (is_taken(path))
    return problem_set_at(problem, path, 0, 0, "the file exists, and init never overwrites");
  g_autofree char *folder = g_path_get_dirname(path);
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return problem_set_at(problem, folder, 0, 0, "cannot make the folder: %s", g_strerror(errno));
  if (!file_write(path, text, strlen(text), problem)) return false;
  printf("wrote %s\n", path);
  return true;
}

static bool create_or_keep(const char *folder, const Template *template, Problem *problem) {
  g_autofree char *path = path_new(folder, template);
  if (!is_taken(path)) return create(path, template->text, problem);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL) || strcmp(text, template->text) != 0)
    printf("kept %s; %s\n", path, template->advice);
  return true;
}

Status command_init(int argc, char **argv) {
  g_auto(Problem) problem = {0};
  int own = 0;
  while (own < argc && strcmp(argv[own], "--") != 0) own++;
  g_auto(GStrv) words = own + 1 < argc ? g_strdupv(argv + own + 1) : NULL;
  g_autofree char *from = NULL;
  const GOptionEntry options[] = {{"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
                                   "The command's start state (schema.sql or documents.json)",
                                   "PATH"},
                                  {0}};
  g_auto(GStrv) operands = arguments_parse(own, argv, &USAGE, options, &problem);
  const Template *starter = operands ? choose_starter(operands, &problem) : NULL;
  if (!words && (from || own < argc))
    problem_set(&problem, "name the program after --, as in -- node main.js");
  if (!starter || problem.message) return arguments_refuse(&problem);
  g_autofree char *text = words ? program_starter_new(operands[0], from, words) : NULL;
  const Template for_program = {"scenarios/program.lua", text, NULL};
  if (words) starter = &for_program;

  const char *folder = operands[1];
  g_autofree char *scenario = path_new(folder, starter);
  bool written = create(scenario, starter->text, &problem);
  for (size_t i = 0; written && i < G_N_ELEMENTS(EDITOR_FILES); i++)
    written = create_or_keep(folder, &EDITOR_FILES[i], &problem);
  if (!written) return arguments_refuse(&problem);

  g_autoptr(GString) command = g_string_new(NULL);
  arguments_append_word(command, "", program_invocation_name);
  arguments_append_word(command, " run ", scenario);
  printf("\n%s:\n\n  %s\n",
         words ? "To look for a race in your program"
               : "The scenario has a race, and its first lines say how to fix it. To find it",
         command->str);
  return STATUS_PASS;
}
