/*
 * ask_emulator SUITE...: puts each case to the emulator at $FIRESTORE_EMULATOR_HOST, and lists
 * those whose verdict is not the one expected. Exits with 1 if there are any.
 */
#include "rules/suite/suite.h"
#include "sim/base/file.h"
#include "sim/base/timestamp.h"
#include "sim/cli/arguments.h"
#include "sim/stores/firestore_emulator/project.h"

#include <stdio.h>
#include <string.h>

typedef struct Oracle {
  Http *http;
  Project project;
  size_t agreed, differed, unanswered;
  Problem problem;
} Oracle;

static json_t *writes_to_new_json(Oracle *oracle, const Write *writes, size_t count,
                                  riffle_time time) {
  Wire wire = project_wire(&oracle->project, &oracle->problem);
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    json_t *write = wire_new_write(&wire, &writes[i], time);
    if (writes[i].kind == RIFFLE_UPDATE)
      json_object_set_new(write, "currentDocument", json_pack("{sb}", "exists", true));
    json_array_append_new(list, write);
  }
  return json_pack("{so}", "writes", list);
}

static void commit_as_owner(Oracle *oracle, const Write *writes, size_t count) {
  json_t *body = writes_to_new_json(oracle, writes, count, 0);
  json_decref(project_ask_new(&oracle->project, "commit", body, &oracle->problem));
}

static void store_documents(Oracle *oracle, const riffle_value *documents) {
  g_autofree Write *writes = g_new(Write, documents->length);
  for (size_t i = 0; i < documents->length; i++)
    writes[i] = (Write){RIFFLE_SET, documents->fields[i].key, documents->fields[i].value};
  commit_as_owner(oracle, writes, documents->length);
}

static void undo_writes(Oracle *oracle, const Suite *suite, const SuiteCase *request) {
  g_autofree Write *writes = g_new(Write, request->write_count);
  for (size_t i = 0; i < request->write_count; i++) {
    const riffle_value *path = request->writes[i].path;
    const riffle_value *fields = riffle_find(suite->documents, path->text);
    writes[i] = (Write){fields ? RIFFLE_SET : RIFFLE_DELETE, path, fields};
  }
  commit_as_owner(oracle, writes, request->write_count);
}

static json_t *query_to_new_json(const Wire *wire, const Query *query) {
  json_t *json = wire_new_query(wire, query);
  if (query->offset) json_object_set_new(json, "offset", json_integer(query->offset));
  if (!query->selection) return json;
  json_t *fields = json_array();
  for (size_t i = 0; i < query->selection->length; i++) {
    const riffle_value *names = query->selection->items[i];
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t j = 0; j < names->length; j++)
      g_string_append_printf(path, "%s`%s`", j ? "." : "", names->items[j]->text);
    json_array_append_new(fields, json_pack("{ss}", "fieldPath", path->str));
  }
  json_object_set_new(json, "select", json_pack("{so}", "fields", fields));
  return json;
}

static Exchange *send_case(Oracle *oracle, const Suite *suite, const SuiteCase *request) {
  const Project *project = &oracle->project;
  Wire wire = project_wire(project, &oracle->problem);
  const riffle_value *auth = request->auth ? request->auth : riffle_null();
  if (request->kind == CASE_GET)
    return project_send(project, NULL, "batchGet", auth,
                        json_pack("{s[o]}", "documents", wire_new_name(&wire, request->path)));
  if (request->kind == CASE_VERIFY)
    return project_send(project, NULL, "commit", auth,
                        json_pack("{s[{sos{sb}}]}", "writes", "verify",
                                  wire_new_name(&wire, request->path), "currentDocument", "exists",
                                  riffle_find(suite->documents, request->path->text) != NULL));
  if (request->kind == CASE_WRITES)
    return project_send(
        project, NULL, "commit", auth,
        writes_to_new_json(oracle, request->writes, request->write_count, request->time));
  const riffle_value *collection = request->query.collection;
  return project_send(
      project, strchr(collection->text, '/') ? path_parent(project->pool, collection) : NULL,
      "runQuery", auth,
      json_pack("{so}", "structuredQuery", query_to_new_json(&wire, &request->query)));
}

static void ask_case(Oracle *oracle, const Suite *suite, const SuiteCase *request) {
  g_autoptr(Exchange) exchange = send_case(oracle, suite, request);
  exchange_wait(exchange, HTTP_UNTIL_DONE);
  g_autoptr(json_t) reply = exchange_to_new_json(exchange, &oracle->problem);
  if (!reply) return;
  riffle_answer error = reply_error(suite->pool, reply);
  if (error.code && strcmp(error.code->text, "PERMISSION_DENIED") != 0) {
    oracle->unanswered++;
    printf("%s:%d: no verdict: %s: %.80s\n", suite->file, request->line, error.code->text,
           error.message->text);
    return;
  }
  RulesVerdict verdict = error.code ? RULES_DENY : RULES_ALLOW;
  if (verdict == request->expect) {
    oracle->agreed++;
  } else {
    oracle->differed++;
    printf("%s:%d: the emulator says %s\n", suite->file, request->line,
           rules_verdict_name(verdict));
  }
  if (verdict == RULES_ALLOW && request->kind == CASE_WRITES) undo_writes(oracle, suite, request);
}

/* Each database that a case names gets the suite's documents, and needs the rules loaded. */
static void enter_database(Oracle *oracle, const Suite *suite, const char *database) {
  Project *project = &oracle->project;
  const char *root = riffle_format(suite->pool, "projects/%s/databases/%s/documents", project->id,
                                   database ? database : "(default)")
                         ->text;
  if (g_str_equal(root, project->root)) return;
  project->root = root;
  project->loaded = NULL;
  store_documents(oracle, suite->documents);
}

static void ask_suite(Oracle *oracle, const char *file) {
  Problem *problem = &oracle->problem;
  g_autoptr(GString) text = file_read_new(file, SUITE_MAX_BYTES, problem);
  g_autoptr(Suite) suite = text ? suite_parse(file, text->str, text->len, problem) : NULL;
  if (suite && !suite->rules_file) problem_set(problem, "%s names no rules", file);
  if (!suite || problem->message) return;
  g_autoptr(GString) rules = file_read_new(suite->rules_file, RULES_MAX_SOURCE_BYTES, problem);
  if (!rules) return;
  oracle->project = (Project){.pool = suite->pool, .http = oracle->http, .rules = rules->str};
  if (project_start(&oracle->project, problem)) store_documents(oracle, suite->documents);
  riffle_time time = TIMESTAMP_SCENARIO_START;
  for (size_t i = 0; i < suite->case_count && !problem->message; i++) {
    const SuiteCase *request = &suite->cases[i];
    enter_database(oracle, suite, request->database);
    if (request->time != time || !oracle->project.loaded)
      project_load_rules(&oracle->project, time = request->time, problem);
    ask_case(oracle, suite, request);
  }
}

int main(int argc, char **argv) {
  const char *host = g_getenv("FIRESTORE_EMULATOR_HOST");
  if (!host || argc < 2) {
    fputs("usage: FIRESTORE_EMULATOR_HOST=127.0.0.1:PORT ask_emulator SUITE...\n", stderr);
    return STATUS_ERROR;
  }
  g_autofree char *origin = g_strconcat("http://", host, NULL);
  Oracle oracle = {.http = http_new(origin)};
  for (int i = 1; i < argc && !oracle.problem.message; i++) ask_suite(&oracle, argv[i]);
  http_free(oracle.http);
  if (oracle.problem.message) return arguments_refuse(&oracle.problem);
  printf("%zu verdicts agree and %zu differ; %zu requests had no verdict\n", oracle.agreed,
         oracle.differed, oracle.unanswered);
  return oracle.differed || !oracle.agreed ? STATUS_FAIL : STATUS_PASS;
}
