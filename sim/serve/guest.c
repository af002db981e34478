#include "sim/serve/guest.h"

#include "sim/actors/firestore_wire/settings.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define ADDRESS "@ADDRESS@"

enum { OPEN_FOLDERS = 16 };

static GStrv environment_new(const char *home, uint16_t port) {
  static const char *const SETTINGS[] = {FIRESTORE_SETTINGS(ADDRESS), "TZ=UTC"};
  /* These would lead an SDK to credentials, or to another emulator. */
  static const char *const DROPPED[] = {"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG",
                                        "FIREBASE_CONFIG", "FIREBASE_EMULATOR_HUB",
                                        "GCE_METADATA_IP"};
  static const char *const UNPROXIED[] = {"no_grpc_proxy", "no_proxy", "NO_PROXY"};
  GStrv environment = g_environ_setenv(g_get_environ(), "HOME", home, TRUE);
  g_autofree char *address = g_strdup_printf("127.0.0.1:%u", port);
  for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
    g_auto(GStrv) parts = g_strsplit(SETTINGS[i], "=", 2);
    g_autoptr(GString) value = g_string_new(parts[1]);
    g_string_replace(value, ADDRESS, address, 0);
    environment = g_environ_setenv(environment, parts[0], value->str, TRUE);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(DROPPED); i++)
    environment = g_environ_unsetenv(environment, DROPPED[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(UNPROXIED); i++) {
    g_autofree char *hosts = g_strjoin(",", "127.0.0.1,localhost", g_getenv(UNPROXIED[i]), NULL);
    environment = g_environ_setenv(environment, UNPROXIED[i], hosts, TRUE);
  }
  return environment;
}

bool guest_start(Guest *guest, char **words, uint16_t port, Problem *problem) {
  g_autoptr(GError) error = NULL;
  guest->home = g_dir_make_tmp("riffle-home-XXXXXX", &error);
  if (!guest->home)
    return problem_set(problem, "cannot make a temporary folder: %s", error->message);
  g_auto(GStrv) environment = environment_new(guest->home, port);
  const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                            G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
  if (g_spawn_async(NULL, words, environment, flags, NULL, NULL, &guest->pid, &error)) return true;
  return problem_set(problem, "cannot run '%s': %s", words[0],
                     error->code == G_SPAWN_ERROR_NOENT ? "there is no such program"
                                                        : error->message);
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
                      G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
  remove(path);
  return 0;
}

void guest_clear(Guest *guest) {
  if (guest->home) nftw(guest->home, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  g_free(guest->home);
}
