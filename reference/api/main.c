/* lanterns-api: the accept of lanterns.h as an HTTP service. It runs until SIGINT or SIGTERM. */
#include "service.h"

#include <signal.h>
#include <stdio.h>

enum { DEFAULT_PORT = 8380, DEFAULT_LIGHT = 60, DEFAULT_TIMEOUT_MILLISECONDS = 5000 };

typedef struct Settings {
  char *database;
  char *project;
  char *id_keys;
  char *app_check_keys;
  char *import;
  char *address;
  int port;
  int light;
  int timeout;
} Settings;

static void settings_clear(Settings *settings) {
  g_free(settings->database);
  g_free(settings->project);
  g_free(settings->id_keys);
  g_free(settings->app_check_keys);
  g_free(settings->import);
  g_free(settings->address);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

static bool parse(int argc, char **argv, Settings *settings, Problem *problem) {
  const GOptionArg text = G_OPTION_ARG_FILENAME;
  const GOptionArg number = G_OPTION_ARG_INT;
  const GOptionEntry options[] = {
      {"database", 0, 0, text, &settings->database, "The SQLite file of documents", "FILE"},
      {"project", 0, 0, text, &settings->project, "The Firebase project", "ID"},
      {"id-keys", 0, 0, text, &settings->id_keys, "Certificates for ID tokens", "FILE"},
      {"app-check-keys", 0, 0, text, &settings->app_check_keys, "JWKS for App Check", "FILE"},
      {"import", 0, 0, text, &settings->import, "JSON documents to add if missing", "FILE"},
      {"listen", 0, 0, text, &settings->address, "An IPv4 address (127.0.0.1)", "ADDRESS"},
      {"port", 0, 0, number, &settings->port, "0 picks a free one (8380)", "N"},
      {"light", 0, 0, number, &settings->light, "Requests a minute for each user (60)", "N"},
      {"timeout", 0, 0, number, &settings->timeout, "Time for a request to arrive (5000)", "MS"},
      {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_autoptr(GError) error = NULL;
  g_option_context_set_summary(context, "Serves POST /lanterns/wave/:waveId/accept.");
  g_option_context_add_main_entries(context, options, NULL);
  if (!g_option_context_parse(context, &argc, &argv, &error))
    return problem_set(problem, "%s", error->message);
  if (argc > 1) return problem_set(problem, "unexpected argument '%s'", argv[1]);
  if (!settings->database || !settings->project || !settings->id_keys || !settings->app_check_keys)
    return problem_set(problem, "--database, --project, --id-keys and --app-check-keys are needed");
  if (settings->port < 0 || settings->port > UINT16_MAX)
    return problem_set(problem, "--port must be from 0 to 65535");
  if (settings->light < 1 || settings->timeout < 1)
    return problem_set(problem, "--light and --timeout must be at least 1");
  return true;
}

static bool serve(const Settings *settings, Service *service, Problem *problem) {
  const HttpOptions options = {.address = settings->address ? settings->address : "127.0.0.1",
                               .port = settings->port,
                               .timeout = settings->timeout * RIFFLE_SECOND / 1000,
                               .handle = service_handle,
                               .context = service};
  g_autoptr(HttpServer) server = http_listen(&options, problem);
  if (!server) return false;
  /* These are taken between requests, so the one under way is finished. */
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, NULL);
  printf("listening on http://%s:%d\n", options.address, http_port(server));
  fflush(stdout);
  while (sigtimedwait(&stop, NULL, &(struct timespec){0}) < 0) http_serve(server);
  return true;
}

static bool run(const Settings *settings, Problem *problem) {
  g_autoptr(GHashTable) id_keys = keys_from_certificates_new(settings->id_keys, problem);
  if (!id_keys) return false;
  g_autoptr(GHashTable) app_check_keys = keys_from_jwks_new(settings->app_check_keys, problem);
  if (!app_check_keys) return false;
  g_autoptr(DocumentFile) documents = document_file_open(settings->database, problem);
  if (!documents) return false;
  if (settings->import && !document_file_import(documents, settings->import, problem)) return false;
  g_autoptr(RateBucket) light = rate_bucket_new(settings->light);
  Service service = {.documents = documents,
                     .app_check = {TOKEN_APP_CHECK, settings->project, app_check_keys},
                     .identity = {TOKEN_ID, settings->project, id_keys},
                     .light = light};
  return serve(settings, &service, problem);
}

int main(int argc, char **argv) {
  /* A file that may not grow is a full disk, which fails a request and not the service. */
  signal(SIGXFSZ, SIG_IGN);
  g_auto(Problem) problem = {0};
  g_auto(Settings) settings = {
      .port = DEFAULT_PORT, .light = DEFAULT_LIGHT, .timeout = DEFAULT_TIMEOUT_MILLISECONDS};
  if (parse(argc, argv, &settings, &problem) && run(&settings, &problem)) return STATUS_PASS;
  g_autofree char *text = problem_to_new_text(&problem);
  fprintf(stderr, "%s\n", text);
  return STATUS_ERROR;
}
