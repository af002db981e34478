#include "sim/cli/dispatch.h"

#include "riffle.h"
#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/streams.h"

#include <stdio.h>
#include <string.h>

static const char HELP[] =
    "Usage: riffle COMMAND [OPTION]... [ARGUMENT]...\n"
    "\n"
    "Explores every interleaving of transaction code, and checks Firestore Security Rules.\n"
    "\n"
    "  init STORE           write a starter scenario for postgres or firestore\n"
    "  run PATH...          explore scenario files, or every *.lua under a folder\n"
    "  schema check PATH... list what riffle would refuse of a PostgreSQL schema\n"
    "  race COMMAND...      explore copies of your own program, with no scenario\n"
    "  rules check FILE...  compile rules files\n"
    "  rules test SUITE...  run request suites\n"
    "  rules diff OLD NEW   prove what a rules change allows and denies\n"
    "  rules audit FILE     show who can do what, and find the holes\n"
    "  serve firestore      stand in for the Firestore emulator\n"
    "\n"
    "  --help               this text; after a command, that command's options\n"
    "  --version            the version\n"
    "\n"
    "Exit status: 0 proved, 1 violated, 2 unusable input, 3 inconclusive.\n";

typedef struct Choice {
  const char *name;
  Command *command; /* or NULL, for a word that a further choice follows */
  const struct Choice *choices;
  size_t count;
} Choice;

/* Runs the choice that argv[1] names, or suggests one. */
static Status choose(int argc, char **argv, const Choice *choices, size_t count) {
  g_auto(Problem) problem = {0};
  if (argc < 2) {
    problem_set(&problem, "a command is needed; try 'riffle --help'");
    return arguments_refuse(&problem);
  }
  if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
    fputs(HELP, stdout);
    return STATUS_PASS;
  }
  g_autofree const char **names = g_new0(const char *, count + 1);
  for (size_t i = 0; i < count; i++) {
    const Choice *choice = &choices[i];
    names[i] = choice->name;
    if (strcmp(argv[1], choice->name) != 0) continue;
    return choice->command ? choice->command(argc - 1, argv + 1)
                           : choose(argc - 1, argv + 1, choice->choices, choice->count);
  }
  problem_unknown(&problem, "command", argv[1], names);
  return arguments_refuse(&problem);
}

static Status print_version(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv) {
  puts("riffle " RIFFLE_VERSION);
  return STATUS_PASS;
}

static bool names_a_server(int argc, char **argv) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
    if (strcmp(argv[i], "--on") == 0 || g_str_has_prefix(argv[i], "--on=")) return true;
  }
  return false;
}

Status dispatch(int argc, char **argv, const HeavyCommands *heavy) {
  const Choice rules[] = {{"check", .command = command_rules_check},
                          {"test", .command = command_rules_test},
                          {"diff", .command = heavy->rules_diff},
                          {"audit", .command = heavy->rules_audit}};
  const Choice schema[] = {{"check", .command = command_schema_check}};
  const Choice servers[] = {{"firestore", .command = command_serve_firestore}};
  const Choice top[] = {
      {"run", .command = names_a_server(argc, argv) ? heavy->run_on_server : command_run},
      {"race", .command = names_a_server(argc, argv) ? heavy->run_on_server : command_run},
      {"rules", .choices = rules, .count = G_N_ELEMENTS(rules)},
      {"schema", .choices = schema, .count = G_N_ELEMENTS(schema)},
      {"serve", .choices = servers, .count = G_N_ELEMENTS(servers)},
      {"init", .command = command_init},
      {"--version", .command = print_version}};
  streams_prepare();
  Status status = choose(argc, argv, top, G_N_ELEMENTS(top));
  if (streams_finish()) return status;
  fputs("riffle: error: cannot write to standard output\n", stderr);
  return STATUS_ERROR;
}
