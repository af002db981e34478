#include "sim/stores/firestore_emulator/project.h"

#include "sim/base/pool.h"
#include "sim/base/timestamp.h"

#include <inttypes.h>

riffle_answer reply_error(riffle_pool *pool, const json_t *reply) {
  const json_t *error = json_object_get(reply, "error");
  const char *status = json_string_value(json_object_get(error, "status"));
  const char *message = json_string_value(json_object_get(error, "message"));
  if (!status) return (riffle_answer){0};
  g_autofree char *trimmed = g_strdup(message ? message : "");
  return (riffle_answer){.code = riffle_string(pool, status),
                         .message = riffle_string(pool, g_strstrip(trimmed))};
}

/* Takes the exchange. */
static json_t *await_success(const Project *project, Exchange *exchange, const char *what,
                             Problem *problem) {
  exchange_wait(exchange, HTTP_UNTIL_DONE);
  g_autoptr(json_t) reply = exchange_to_new_json(exchange, problem);
  exchange_free(exchange);
  riffle_answer error = reply_error(project->pool, reply);
  if (!error.code) return g_steal_pointer(&reply);
  problem_set(problem, "the emulator refused %s: %s: %s", what, error.code->text,
              error.message->text);
  return NULL;
}

Wire project_wire(const Project *project, Problem *problem) {
  return (Wire){project->pool, project->root, problem};
}

Exchange *project_send(const Project *project, const riffle_value *parent, const char *verb,
                       const riffle_value *auth, json_t *body) {
  g_autoptr(GString) path = g_string_new("/v1/");
  g_string_append(path, project->root);
  if (parent) g_string_append_uri_escaped(g_string_append_c(path, '/'), parent->text, "/", FALSE);
  g_string_append_printf(path, ":%s", verb);
  g_autofree char *bearer = wire_new_bearer(auth);
  return http_send(project->http, "POST", path->str, bearer, body);
}

json_t *project_ask_new(const Project *project, const char *verb, json_t *body, Problem *problem) {
  return await_success(project, project_send(project, NULL, verb, NULL, body), verb, problem);
}

static char *new_rules_at(const char *rules, riffle_time time) {
  /* Strings and comments are matched only to be passed over. */
  static const char PATTERN[] =
      "(?:'(?:\\\\.|[^'\\\\])*+'|\"(?:\\\\.|[^\"\\\\])*+\"|//\\N*|/\\*.*?\\*/)(*SKIP)(*FAIL)"
      "|(?<![.\\w])request\\s*(?:\\.\\s*time\\b|\\[\\s*(['\"])time\\1\\s*\\])";
  g_autoptr(GRegex) clock = g_regex_new(PATTERN, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
  g_autofree char *constant = g_strdup_printf("timestamp.value(%" PRId64 ")", time / 1000);
  return g_regex_replace_literal(clock, rules, -1, 0, constant, 0, NULL);
}

bool project_load_rules(Project *project, riffle_time time, Problem *problem) {
  if (!project->rules) return true;
  g_autofree char *rules = new_rules_at(project->rules, time);
  if (g_strcmp0(rules, project->loaded) == 0) return true;
  /* A project's rules bind only (default). Any other database is open until it gets its own. */
  g_autofree char *database = g_path_get_dirname(project->root);
  g_autofree char *path =
      g_str_has_suffix(database, "/(default)")
          ? g_strdup_printf("/emulator/v1/projects/%s:securityRules", project->id)
          : g_strdup_printf("/emulator/v1/%s:securityRules", database);
  json_t *body = json_pack("{s{s[{ssso}]}}", "rules", "files", "name", "firestore.rules", "content",
                           text_to_new_json(rules));
  g_autoptr(json_t) reply = await_success(
      project, http_send(project->http, "PUT", path, NULL, body), "the rules", problem);
  project->loaded = riffle_string(project->pool, rules)->text;
  return reply != NULL;
}

bool project_start(Project *project, Problem *problem) {
  Arena *arena = pool_arena(project->pool);
  project->id = arena_format(arena, "demo-riffle-%08x%08x", g_random_int(), g_random_int());
  project->root = arena_format(arena, "projects/%s/databases/(default)/documents", project->id);
  project->loaded = NULL;
  project->versions = (Versions){0};
  json_t *probe = json_pack("{s[s+]}", "documents", project->root, "/riffle/probe");
  g_autoptr(json_t) reply = project_ask_new(project, "batchGet", probe, problem);
  if (!json_object_get(json_array_get(reply, 0), "missing"))
    return problem_set(problem, "the server does not answer as a Firestore emulator does");
  return project_load_rules(project, TIMESTAMP_SCENARIO_START, problem);
}
