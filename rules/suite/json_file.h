/* JSON that people write, with the places of its parts for error messages. */
#ifndef RULES_SUITE_JSON_FILE_H
#define RULES_SUITE_JSON_FILE_H

#include "rules/syntax/source.h"
#include "sim/base/value_json.h"

/* A value, and the way to it from the top of its file. */
typedef struct JsonNode {
  json_t *json; /* NULL for a member that is missing */
  const struct JsonNode *parent;
  const char *key; /* NULL for an item of an array */
  size_t index;
} JsonNode;

typedef struct JsonFile {
  const char *name;
  const char *text; /* without its byte order mark */
  JsonNode root;
} JsonFile;

/* A NUL follows `text`. It and `name` must outlast the file. A repeated key is an error. */
bool json_file_parse(JsonFile *file, const char *name, const char *text, size_t length,
                     Problem *problem);
void json_file_clear(JsonFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonFile, json_file_clear)

JsonNode json_member(const JsonNode *object, const char *key);
JsonNode json_item(const JsonNode *array, size_t index);

/* That of the node, or of its parent if it is missing. */
Position json_file_position(const JsonFile *file, const JsonNode *node);

/* Gives the problem the position of the node. Returns false. */
bool json_file_blame(const JsonFile *file, const JsonNode *node, Problem *problem);

/* Stores the line on which each item of an array starts, in one pass over the text. */
void json_file_item_lines(const JsonFile *file, const JsonNode *array, int *lines);

#endif
