#include "sim/actors/process/launch.h"

#include "sim/actors/process/consent.h"
#include "sim/actors/process/executable.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define NODE_COVERAGE "NODE_V8_COVERAGE"
#define PYTHON_COVERAGE "COVERAGE_FILE"

static GStrv set_all(GStrv environment, const char *const *settings) {
  for (; *settings; settings++) {
    g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
    environment = g_environ_setenv(environment, parts[0], parts[1], true);
  }
  return environment;
}

static bool uses_coverage_py(const ProgramCommand *command) {
  for (const char *const *word = command->words; *word; word++) {
    if (g_regex_match_simple("(^|[/-])coverage3?$", *word, G_REGEX_RAW, 0)) return true;
  }
  for (const char *const *setting = command->environment; *setting; setting++) {
    if (g_str_has_prefix(*setting, "COVERAGE_")) return true;
  }
  return false;
}

static GStrv environment_new(const ProgramCommand *command, const WireMethods *wire) {
  GStrv environment = set_all(NULL, (const char *[]){"PATH=/usr/bin:/bin", "TZ=UTC", NULL});
  g_auto(GStrv) names = g_listenv();
  for (GStrv name = names; *name; name++) {
    if (g_regex_match_simple("^(PATH|LANG|LANGUAGE|LC_[A-Z]+)$", *name, G_REGEX_RAW, 0))
      environment = g_environ_setenv(environment, *name, g_getenv(*name), true);
  }
  environment = set_all(environment, wire->environment);
  g_autofree char *port = g_strdup_printf("%d", SERVER_PORT);
  if (command->request) environment = g_environ_setenv(environment, "PORT", port, true);
  if (uses_coverage_py(command))
    environment = g_environ_setenv(environment, PYTHON_COVERAGE, ".coverage", true);
  return set_all(environment, command->environment);
}

Launch *launch_new(const ProgramCommand *command, const WireMethods *wire, Problem *problem) {
  Launch *launch = g_new(Launch, 1);
  *launch = (Launch){.command = command, .environment = environment_new(command, wire)};
  if (g_file_test(command->folder, G_FILE_TEST_IS_DIR))
    launch->file = executable_find_new(command->words[0], command->folder,
                                       g_environ_getenv(launch->environment, "PATH"), problem);
  else
    problem_set(problem, "its `dir`, %s, is not a folder", command->folder);
  if (launch->file && executable_check(launch->file, command->words[0], problem))
    launch->allowed = consent_resolve_new(command->allowed, problem);
  if (launch->allowed) return launch;
  launch_free(launch);
  return NULL;
}

void launch_free(Launch *launch) {
  if (!launch) return;
  g_free(launch->file);
  g_strfreev(launch->environment);
  if (launch->allowed) g_array_unref(launch->allowed);
  g_free(launch);
}

/* The run's own place for one tool, or NULL. Its length is constant, so that addresses repeat. */
static char *own_place_new(const Launch *launch, const char *variable, unsigned number) {
  const char *asked = g_environ_getenv(launch->environment, variable);
  if (!asked || !*asked) return NULL;
  g_autofree char *folder = g_canonicalize_filename(launch->command->folder, NULL);
  g_autofree char *path = g_canonicalize_filename(asked, folder);
  return g_strdup_printf("%s%s%08d%07u", path, g_str_equal(variable, NODE_COVERAGE) ? "/" : ".",
                         getpid(), number);
}

GStrv launch_new_environment(const Launch *launch, unsigned number) {
  static const char *const VARIABLES[] = {NODE_COVERAGE, PYTHON_COVERAGE};
  GStrv environment = g_strdupv(launch->environment);
  for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++) {
    g_autofree char *place = own_place_new(launch, VARIABLES[i], number);
    if (place) environment = g_environ_setenv(environment, VARIABLES[i], place, true);
  }
  return environment;
}

void launch_gather_coverage(const Launch *launch, unsigned number) {
  g_autofree char *own = own_place_new(launch, NODE_COVERAGE, number);
  g_autoptr(GDir) files = own ? g_dir_open(own, 0, NULL) : NULL;
  if (!files) return;
  g_autofree char *folder = g_path_get_dirname(own);
  int count = 0;
  for (const char *name; (name = g_dir_read_name(files));) {
    g_autofree char *from = g_build_filename(own, name, NULL);
    g_autofree char *to =
        g_strdup_printf("%s/coverage-%d-%013u-%d.json", folder, getpid(), number, count++);
    g_rename(from, to);
  }
  g_rmdir(own);
}
