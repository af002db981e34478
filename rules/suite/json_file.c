/* jansson keeps no positions, so they are found by skipping through text that it has accepted. */
#include "rules/suite/json_file.h"

#include "sim/base/file.h"

#include <string.h>

bool json_file_parse(JsonFile *file, const char *name, const char *text, size_t length,
                     Problem *problem) {
  size_t mark = g_str_has_prefix(text, FILE_BOM) ? strlen(FILE_BOM) : 0;
  *file = (JsonFile){.name = name, .text = text + mark};
  json_error_t error;
  file->root.json =
      json_loadb(file->text, length - mark, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
  return file->root.json || (source_check_utf8(name, file->text, length - mark, problem) &&
                             problem_set_at(problem, name, error.line, MAX(error.column, 1),
                                            "invalid JSON: %s", error.text));
}

void json_file_clear(JsonFile *file) {
  json_decref(file->root.json);
}

JsonNode json_member(const JsonNode *object, const char *key) {
  return (JsonNode){json_object_get(object->json, key), object, .key = key};
}

JsonNode json_item(const JsonNode *array, size_t index) {
  return (JsonNode){json_array_get(array->json, index), array, .index = index};
}

static const char *skip_space(const char *at) {
  return at + strspn(at, " \t\r\n");
}

static const char *skip_string(const char *at) {
  for (at++; *at != '"'; at++) at += *at == '\\';
  return at + 1;
}

/* From the start of an item or a member to that of the next, which must exist. */
static const char *skip_part(const char *at) {
  for (int depth = 0; depth > 0 || *at != ',';) {
    depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    at = *at == '"' ? skip_string(at) : at + 1;
  }
  return skip_space(at + 1);
}

static const char *find_value(const JsonFile *file, const JsonNode *node);

/* Where an item starts, or the key of a member. jansson keeps members in the order written. */
static const char *find_node(const JsonFile *file, const JsonNode *node) {
  if (!node->parent) return skip_space(file->text);
  if (!node->json) return find_node(file, node->parent);
  const char *at = skip_space(find_value(file, node->parent) + 1);
  json_t *parent = node->parent->json;
  for (void *member = json_object_iter(parent);
       member && strcmp(json_object_iter_key(member), node->key) != 0;
       member = json_object_iter_next(parent, member))
    at = skip_part(at);
  for (size_t i = 0; i < node->index; i++) at = skip_part(at);
  return at;
}

static const char *find_value(const JsonFile *file, const JsonNode *node) {
  const char *at = find_node(file, node);
  return node->key ? skip_space(skip_space(skip_string(at)) + 1) : at;
}

Position json_file_position(const JsonFile *file, const JsonNode *node) {
  return source_position(file->text, (size_t)(find_node(file, node) - file->text));
}

bool json_file_blame(const JsonFile *file, const JsonNode *node, Problem *problem) {
  if (problem->file) return false;
  Position position = json_file_position(file, node);
  problem_locate(problem, file->name, position.line);
  problem->column = position.column;
  return false;
}

void json_file_item_lines(const JsonFile *file, const JsonNode *array, int *lines) {
  const char *counted = file->text;
  const char *at = skip_space(find_value(file, array) + 1);
  int line = 1;
  for (size_t i = 0; i < json_array_size(array->json); i++) {
    if (i > 0) at = skip_part(at);
    while (counted < at) line += *counted++ == '\n';
    lines[i] = line;
  }
}
