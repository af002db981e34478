#include "rules/suite/suite.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"
#include "rules/suite/json_file.h"
#include "sim/base/pool.h"
#include "sim/base/timestamp.h"
#include "sim/base/value_order.h"

#include <string.h>

typedef struct Reader {
  const JsonFile *file;
  riffle_pool *pool;
  Arena *arena;
  Problem *problem;
} Reader;

typedef enum Op { OP_GET, OP_VERIFY, OP_LIST, OP_BATCH, OP_SET, OP_UPDATE, OP_DELETE } Op;

static const char *const OPS[] = {"get", "verify", "list",   "batch",
                                  "set", "update", "delete", NULL};
static const char *const CASE_KEYS[] = {"name", "auth", "time", "database", "expect", NULL};
static const char *const OP_KEYS[][9] = {
    [OP_GET] = {"op", "path"},
    [OP_VERIFY] = {"op", "path"},
    [OP_LIST] = {"op", "path", "group", "where", "orderBy", "limit", "offset", "select"},
    [OP_BATCH] = {"op", "writes"},
    [OP_SET] = {"op", "path", "data", "merge"},
    [OP_UPDATE] = {"op", "path", "data"},
    [OP_DELETE] = {"op", "path"}};

/* Places the problem that has just been set, and returns false. */
static bool blame(const Reader *reader, const JsonNode *node) {
  return json_file_blame(reader->file, node, reader->problem);
}

/* Fails unless the node is present and `fits`. */
static bool require(const Reader *reader, const JsonNode *node, bool fits, const char *what) {
  if (node->json && fits) return true;
  if (!node->json)
    problem_set(reader->problem, "\"%s\" is missing; it must be %s", node->key, what);
  else if (node->key)
    problem_set(reader->problem, "\"%s\" must be %s", node->key, what);
  else
    problem_set(reader->problem, "this must be %s", what);
  return blame(reader, node);
}

static const char *read_text(const Reader *reader, const JsonNode *node) {
  const char *text = json_string_value(node->json);
  bool fits = text && strlen(text) == json_string_length(node->json);
  if (!require(reader, node, fits, text ? "free of \\u0000" : "a string")) return NULL;
  return riffle_string(reader->pool, text)->text;
}

/* Reads one of `words`, and gives its index. */
static bool read_word(const Reader *reader, const JsonNode *node, const char *const *words,
                      int *index) {
  const char *word = read_text(reader, node);
  if (!word) return false;
  for (*index = 0; words[*index]; ++*index) {
    if (strcmp(words[*index], word) == 0) return true;
  }
  return problem_unknown(reader->problem, node->key, word, words) || blame(reader, node);
}

/* `lists` ends with NULL, and so does each list of keys in it. */
static bool check_keys(const Reader *reader, const JsonNode *object,
                       const char *const *const *lists) {
  if (!require(reader, object, json_is_object(object->json), "an object")) return false;
  g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(16, NULL, TRUE);
  for (; *lists; lists++) {
    for (const char *const *key = *lists; *key; key++) g_ptr_array_add(known, (void *)*key);
  }
  const char *const *keys = (const char *const *)known->pdata;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(object->json, key, value) {
    JsonNode member = {value, object, .key = key};
    if (!g_strv_contains(keys, key))
      return problem_unknown(reader->problem, "key", key, keys) || blame(reader, &member);
  }
  return true;
}
#define CHECK_KEYS(reader, object, ...)                                                            \
  check_keys(reader, object, (const char *const *const[]){__VA_ARGS__, NULL})

/* A key such as "$timeStamp" would otherwise quietly make a map. */
static bool check_tags(const Reader *reader, const JsonNode *node) {
  static const char *const TAGS[] = {"$timestamp",  "$bytes",       "$ref",    "$latlng",
                                     "$float",      "$increment",   "$delete", "$serverTimestamp",
                                     "$arrayUnion", "$arrayRemove", NULL};
  for (size_t i = 0; i < json_array_size(node->json); i++) {
    JsonNode item = json_item(node, i);
    if (!check_tags(reader, &item)) return false;
  }
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(node->json, key, value) {
    JsonNode member = {value, node, .key = key};
    bool suspect = *key == '$' && json_object_size(node->json) == 1 && !g_strv_contains(TAGS, key);
    for (const char *const *tag = TAGS; suspect && *tag; tag++) {
      if (g_ascii_strncasecmp(key, *tag, strlen("$ref")) == 0)
        return problem_unknown(reader->problem, "typed value", key, TAGS) || blame(reader, &member);
    }
    if (!check_tags(reader, &member)) return false;
  }
  return true;
}

static const riffle_value *read_value(const Reader *reader, const JsonNode *node) {
  if (!check_tags(reader, node)) return NULL;
  const riffle_value *value = value_from_json(reader->pool, node->json, reader->problem);
  if (!value) blame(reader, node);
  return value;
}

static const riffle_value *read_map(const Reader *reader, const JsonNode *node) {
  if (!require(reader, node, json_is_object(node->json), "an object")) return NULL;
  const riffle_value *map = read_value(reader, node);
  return map && require(reader, node, map->type == RIFFLE_MAP, "an object of fields") ? map : NULL;
}

/* The SDKs allow one slash at either end. */
static const riffle_value *path_of(const Reader *reader, const char *text) {
  text += *text == '/';
  return riffle_text(reader->pool, RIFFLE_STRING, text,
                     strlen(text) - (g_str_has_suffix(text, "/") ? 1 : 0));
}

static const riffle_value *read_path(const Reader *reader, const JsonNode *object,
                                     bool (*check)(const riffle_value *, Problem *)) {
  JsonNode node = json_member(object, "path");
  const char *text = read_text(reader, &node);
  const riffle_value *path = text ? path_of(reader, text) : NULL;
  return path && (check(path, reader->problem) || blame(reader, &node)) ? path : NULL;
}

/* Reads "op", and checks the keys against it. A write in a batch has no `common` keys. */
static bool read_op(const Reader *reader, const JsonNode *object, const char *const *common,
                    Op *op) {
  JsonNode node = json_member(object, "op");
  if (!node.json &&
      !CHECK_KEYS(reader, object, OP_KEYS[OP_LIST], OP_KEYS[OP_BATCH], OP_KEYS[OP_SET], common))
    return false;
  if (g_strcmp0(json_string_value(node.json), "create") == 0)
    return problem_set(reader->problem, "unknown op 'create'; a 'set' creates a document that "
                                        "\"documents\" does not hold") ||
           blame(reader, &node);
  int first = common ? OP_GET : OP_SET;
  int index = 0;
  if (!read_word(reader, &node, OPS + first, &index)) return false;
  *op = (Op)(first + index);
  return CHECK_KEYS(reader, object, OP_KEYS[*op], common);
}

/* `data` is the node that the write's data was read from, if that succeeded. */
static bool check_write(const Reader *reader, const Write *write, const JsonNode *data) {
  return (write->data && write_check(reader->pool, write, reader->problem) &&
          document_check_size(write->path, write->data, reader->problem)) ||
         blame(reader, data);
}

static bool read_write(const Reader *reader, const JsonNode *object, Op op, Write *write) {
  write->path = read_path(reader, object, document_path_check);
  write->kind = op == OP_DELETE ? RIFFLE_DELETE : op == OP_UPDATE ? RIFFLE_UPDATE : RIFFLE_SET;
  if (!write->path || op == OP_DELETE) return write->path != NULL;
  JsonNode merge = json_member(object, "merge");
  if (merge.json && !require(reader, &merge, json_is_boolean(merge.json), "true or false"))
    return false;
  if (json_is_true(merge.json)) write->kind = RIFFLE_MERGE;
  JsonNode data = json_member(object, "data");
  write->data = read_map(reader, &data);
  return check_write(reader, write, &data);
}

static bool read_batch(const Reader *reader, const JsonNode *object, SuiteCase *result) {
  JsonNode writes = json_member(object, "writes");
  result->write_count = json_array_size(writes.json);
  if (!require(reader, &writes, result->write_count > 0, "a list of one or more writes"))
    return false;
  result->writes = ARENA_NEW(reader->arena, Write, result->write_count);
  for (size_t i = 0; i < result->write_count; i++) {
    JsonNode write = json_item(&writes, i);
    Op op = OP_SET;
    if (!read_op(reader, &write, NULL, &op) || !read_write(reader, &write, op, &result->writes[i]))
      return false;
  }
  return true;
}

static bool read_selection(const Reader *reader, const JsonNode *object, Query *query) {
  JsonNode node = json_member(object, "select");
  if (!node.json) return true;
  if (!require(reader, &node, json_is_array(node.json), "a list of fields")) return false;
  size_t count = json_array_size(node.json);
  const riffle_value **fields = ARENA_NEW(reader->arena, const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    JsonNode item = json_item(&node, i);
    const char *text = read_text(reader, &item);
    if (!text) return false;
    fields[i] = field_path_parse(reader->pool, riffle_string(reader->pool, text), reader->problem);
    if (!fields[i]) return blame(reader, &item);
  }
  query->selection = riffle_list(reader->pool, fields, count);
  return true;
}

/* Parses the query again as each option is added, so as to know which one is at fault. */
static bool read_query(const Reader *reader, const JsonNode *object, Query *query) {
  static const char *const OPTIONS[][2] = {{"group", "group"},
                                           {"where", "where"},
                                           {"orderBy", "order_by"},
                                           {"limit", "limit"},
                                           {"offset", "offset"}};
  const riffle_value *collection = read_path(reader, object, collection_path_check);
  if (!collection) return false;
  *query = (Query){.collection = collection, .limit = QUERY_NO_LIMIT};
  const riffle_value *options = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
    JsonNode node = json_member(object, OPTIONS[i][0]);
    if (!node.json) continue;
    riffle_entry option = {OPTIONS[i][1], read_value(reader, &node)};
    if (!option.value) return false;
    options = riffle_with(reader->pool, options, &option, 1);
    if (!query_parse(reader->pool, reader->arena, collection, options, query, reader->problem))
      return blame(reader, &node);
  }
  return read_selection(reader, object, query);
}

static bool read_database(const Reader *reader, const JsonNode *object, SuiteCase *result) {
  JsonNode node = json_member(object, "database");
  if (!node.json) return true;
  const char *name = result->database = read_text(reader, &node);
  return name && require(reader, &node, *name && !strchr(name, '/'), "the name of a database");
}

static bool read_auth(const Reader *reader, const JsonNode *object, SuiteCase *result) {
  static const char *const KEYS[] = {"uid", "token", NULL};
  JsonNode auth = json_member(object, "auth");
  if (!auth.json || json_is_null(auth.json)) return true;
  JsonNode uid = json_member(&auth, "uid");
  JsonNode token = json_member(&auth, "token");
  if (!CHECK_KEYS(reader, &auth, KEYS) || !read_text(reader, &uid) ||
      (token.json && !read_map(reader, &token)))
    return false;
  result->auth = read_value(reader, &auth);
  return true;
}

static bool read_time(const Reader *reader, const JsonNode *object, SuiteCase *result) {
  JsonNode time = json_member(object, "time");
  const char *text = json_string_value(time.json);
  result->time = TIMESTAMP_SCENARIO_START;
  return !time.json || require(reader, &time, text && timestamp_parse(text, &result->time),
                               "a time such as \"2026-01-01T00:00:00Z\"");
}

static bool read_request(const Reader *reader, const JsonNode *object, Op op, SuiteCase *result) {
  static const CaseKind READS[] = {
      [OP_GET] = CASE_GET, [OP_VERIFY] = CASE_VERIFY, [OP_LIST] = CASE_LIST};
  result->kind = op <= OP_LIST ? READS[op] : CASE_WRITES;
  switch (op) {
  case OP_VERIFY:
  case OP_GET: return (result->path = read_path(reader, object, document_path_check)) != NULL;
  case OP_LIST: return read_query(reader, object, &result->query);
  case OP_BATCH: return read_batch(reader, object, result);
  default:
    result->write_count = 1;
    result->writes = ARENA_NEW(reader->arena, Write, 1);
    return read_write(reader, object, op, result->writes);
  }
}

static bool read_case(const Reader *reader, const JsonNode *object, SuiteCase *result) {
  static const char *const EXPECTATIONS[] = {[RULES_DENY] = "deny", [RULES_ALLOW] = "allow", NULL};
  JsonNode name = json_member(object, "name");
  JsonNode expect = json_member(object, "expect");
  Op op = OP_GET;
  int expectation = 0;
  if (!read_op(reader, object, CASE_KEYS, &op) ||
      !read_word(reader, &expect, EXPECTATIONS, &expectation))
    return false;
  result->expect = (RulesVerdict)expectation;
  result->name = name.json ? read_text(reader, &name)
                           : arena_format(reader->arena, "case %zu", object->index + 1);
  return result->name && read_auth(reader, object, result) && read_time(reader, object, result) &&
         read_database(reader, object, result) && read_request(reader, object, op, result);
}

static bool read_cases(const Reader *reader, Suite *suite) {
  JsonNode cases = json_member(&reader->file->root, "cases");
  suite->case_count = json_array_size(cases.json);
  if (!require(reader, &cases, suite->case_count > 0,
               "a list; a suite with no cases tests nothing"))
    return false;
  suite->cases = ARENA_NEW(reader->arena, SuiteCase, suite->case_count);
  g_autofree int *lines = g_new(int, suite->case_count);
  json_file_item_lines(reader->file, &cases, lines);
  for (size_t i = 0; i < suite->case_count; i++) {
    JsonNode object = json_item(&cases, i);
    suite->cases[i].line = lines[i];
    if (!read_case(reader, &object, &suite->cases[i])) return false;
  }
  return true;
}

static bool read_documents(const Reader *reader, Suite *suite) {
  JsonNode documents = json_member(&reader->file->root, "documents");
  if (documents.json && !require(reader, &documents, json_is_object(documents.json), "an object"))
    return false;
  g_autofree riffle_field *stored = g_new(riffle_field, json_object_size(documents.json));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  size_t count = 0;
  const char *path = NULL;
  json_t *fields = NULL;
  json_object_foreach(documents.json, path, fields) {
    JsonNode node = {fields, &documents, .key = path};
    Write write = {RIFFLE_SET, path_of(reader, path), read_map(reader, &node), NULL};
    if (!check_write(reader, &write, &node)) return false;
    if (!g_hash_table_add(seen, (void *)write.path))
      return require(reader, &node, false, "stored only once");
    stored[count++] = (riffle_field){
        write.path, write_apply(reader->pool, &write, NULL, TIMESTAMP_SCENARIO_START)};
  }
  suite->documents = riffle_map(reader->pool, stored, count);
  return true;
}

static bool read_rules_file(const Reader *reader, Suite *suite) {
  JsonNode rules = json_member(&reader->file->root, "rules");
  if (!rules.json) return true;
  const char *name = read_text(reader, &rules);
  if (!name) return false;
  suite->rules_position = json_file_position(reader->file, &rules);
  const char *slash = g_path_is_absolute(name) ? NULL : strrchr(suite->file, '/');
  int folder_length = slash ? (int)(slash + 1 - suite->file) : 0;
  suite->rules_file = arena_format(reader->arena, "%.*s%s", folder_length, suite->file, name);
  return true;
}

Suite *suite_parse(const char *file, const char *text, size_t length, Problem *problem) {
  static const char *const KEYS[] = {"rules", "documents", "cases", NULL};
  g_auto(JsonFile) json = {0};
  if (!json_file_parse(&json, file, text, length, problem)) return NULL;
  riffle_pool *pool = riffle_pool_new();
  const Reader reader = {&json, pool, pool_arena(pool), problem};
  g_autoptr(Suite) suite = ARENA_NEW(reader.arena, Suite, 1);
  *suite = (Suite){.file = riffle_string(pool, file)->text, .pool = pool};
  bool read = CHECK_KEYS(&reader, &json.root, KEYS) && read_rules_file(&reader, suite) &&
              read_documents(&reader, suite) && read_cases(&reader, suite);
  return read ? g_steal_pointer(&suite) : NULL;
}

void suite_free(Suite *suite) {
  if (suite) riffle_pool_free(suite->pool);
}

/* Whether this is a list that begins with a case, in whatever capitals. */
static bool is_list_of_cases(json_t *json) {
  const char *key = NULL;
  json_t *value = NULL;
  bool expects = false;
  json_object_foreach(json_array_get(json, 0), key, value) expects |=
      g_ascii_strcasecmp(key, "expect") == 0 && json_is_string(value);
  return expects;
}

bool suite_is_other_json(const char *text, size_t length) {
  g_auto(Problem) problem = {0};
  g_auto(JsonFile) file = {0};
  if (!json_file_parse(&file, "", text, length, &problem)) return false;
  json_t *root = (json_t *)file.root.json;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(root, key, value) {
    if (g_ascii_strcasecmp(key, "cases") == 0 || g_ascii_strcasecmp(key, "documents") == 0 ||
        (g_ascii_strcasecmp(key, "rules") == 0 && json_is_string(value)) || is_list_of_cases(value))
      return false;
  }
  return !is_list_of_cases(root);
}

static const riffle_value *fetch(void *documents, const riffle_value *path) {
  return value_find(documents, path->text, path->length);
}

RulesVerdict suite_judge(const Suite *suite, const SuiteCase *request, const Ruleset *ruleset,
                         RulesCoverage *coverage, GString *explanation) {
  return suite_judge_with(
      suite, request, (RulesRequest){ruleset, .coverage = coverage, .explanation = explanation});
}

RulesVerdict suite_judge_with(const Suite *suite, const SuiteCase *request, RulesRequest asked) {
  asked.pool = suite->pool;
  asked.auth = request->auth;
  asked.time = request->time;
  asked.database = request->database;
  asked.fetch = fetch;
  asked.context = (void *)suite->documents;
  switch (request->kind) {
  case CASE_GET: return rules_judge_get(&asked, request->path);
  case CASE_VERIFY: return rules_judge_verify(&asked, request->path);
  case CASE_LIST: return rules_judge_list(&asked, &request->query);
  default: return rules_judge_writes(&asked, request->writes, request->write_count);
  }
}
