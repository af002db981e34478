#include "sim/cli/commands.h"

#include "rules/suite/project.h"
#include "sim/cli/arguments.h"
#include "sim/cli/outputs.h"
#include "sim/serve/guest.h"
#include "sim/serve/server.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/wait.h>

/* The emulator's usual port, and how a shell reports a signal. */
enum { DEFAULT_PORT = 8080, SIGNALLED = 128 };

static const Usage USAGE = {
    "serve firestore", "[-- COMMAND...]",
    "Stand in for the Firestore emulator, on loopback. With a command, run it against the server\n"
    "and then stop.",
    "Examples:\n"
    "  riffle serve firestore --lcov rules.info -- npm test\n"
    "  riffle serve firestore --port 8080 --rules firestore.rules --explain\n\n"
    "Exit status: that of the command, or 2 for unusable input."};

typedef struct Serving {
  GMainLoop *loop;
  Guest guest;
  int status;
} Serving;

typedef struct Relay {
  Serving *serving;
  int number;
  guint source;
} Relay;

static void print_log(void *log) {
  fputs(((GString *)log)->str, stderr);
  g_string_truncate(log, 0);
}

static void on_guest_exit(G_GNUC_UNUSED GPid pid, int status, void *context) {
  Serving *serving = context;
  serving->guest.pid = 0;
  serving->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
  g_main_loop_quit(serving->loop);
}

/* A command may need the server while it winds up, so the signal is its to act on. */
static gboolean on_signal(void *context) {
  const Relay *relay = context;
  if (relay->serving->guest.pid > 0)
    kill(relay->serving->guest.pid, relay->number);
  else
    g_main_loop_quit(relay->serving->loop);
  return G_SOURCE_CONTINUE;
}

static int run_until_stopped(const Server *server, char **words, Problem *problem) {
  g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
  Serving serving = {.loop = loop};
  Relay relays[] = {{&serving, SIGINT, 0}, {&serving, SIGTERM, 0}, {&serving, SIGHUP, 0}};
  for (size_t i = 0; i < G_N_ELEMENTS(relays); i++)
    relays[i].source = g_unix_signal_add(relays[i].number, on_signal, &relays[i]);
  if (!words[0]) {
    printf("export FIRESTORE_EMULATOR_HOST=127.0.0.1:%u\n", server_port(server));
    fflush(stdout);
  } else if (guest_start(&serving.guest, words, server_port(server), problem)) {
    g_child_watch_add(serving.guest.pid, on_guest_exit, &serving);
  }
  if (!problem->message) g_main_loop_run(loop);
  for (size_t i = 0; i < G_N_ELEMENTS(relays); i++) g_source_remove(relays[i].source);
  guest_clear(&serving.guest);
  return serving.status;
}

static int serve(DatabasesOptions options, uint16_t port, char **words, Problem *problem) {
  g_autoptr(GString) log = options.log = g_string_new(NULL);
  Databases *databases = databases_new(options);
  Server *server = server_new(databases, port, print_log, log, problem);
  const int status = server ? run_until_stopped(server, words, problem) : STATUS_ERROR;
  if (server) server_free(server);
  databases_free(databases);
  return status;
}

/* The Firebase tools give the emulator the rules that firebase.json names. */
static Rulebook *open_rulebook(const char *path, Problem *problem) {
  g_auto(Problem) no_project = {0};
  g_auto(GStrv) named = path ? NULL : project_rules_files_new(&no_project);
  return rulebook_new(named && !named[1] ? named[0] : path, problem);
}

Status command_serve_firestore(int argc, char **argv) {
  g_autofree char *port_text = NULL;
  g_autofree char *rules_file = NULL;
  g_auto(OutputPaths) reports = {0};
  gboolean explain = FALSE;
  const GOptionEntry options[] = {
      {"port", 0, 0, G_OPTION_ARG_FILENAME, &port_text,
       "Listen here; by default 8080, or with a command a free port", "N"},
      {"rules", 0, 0, G_OPTION_ARG_FILENAME, &rules_file,
       "The rules of projects that load none; by default those of firebase.json", "FILE"},
      {"explain", 0, 0, G_OPTION_ARG_NONE, &explain,
       "Explain each verdict of the rules on standard error", NULL},
      LCOV_OPTION(reports),
      {0}};
  g_auto(Problem) problem = {0};
  g_auto(GStrv) words = arguments_parse(argc, argv, &USAGE, options, &problem);
  guint64 port = words && words[0] ? 0 : DEFAULT_PORT;
  if (port_text && !g_ascii_string_to_unsigned(port_text, 10, 0, UINT16_MAX, &port, NULL))
    problem_set(&problem, "--port takes a number from 0 to %d, not '%s'", UINT16_MAX, port_text);
  if (!words || problem.message) return arguments_refuse(&problem);

  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &reports, true, &problem)) return outputs_give_up(&outputs, &problem);
  g_autoptr(Rulebook) rulebook = open_rulebook(rules_file, &problem);
  if (!rulebook) return outputs_refuse(&outputs, &problem);
  const bool reports_coverage = outputs.coverage != NULL;
  if (!reports_coverage) outputs.coverage = rules_coverage_new();
  const int status =
      serve((DatabasesOptions){rulebook, outputs.coverage, NULL, explain, reports_coverage},
            (uint16_t)port, words, &problem);
  return problem.message ? outputs_refuse(&outputs, &problem)
                         : outputs_write(&outputs, (Status)status);
}
