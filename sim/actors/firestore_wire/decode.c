/* Names and values in requests. */
#include "sim/actors/firestore_wire/calls.h"

#include <string.h>

#define ROOT "/documents"

const riffle_value *decode_text(const Rpc *rpc, const json_t *text) {
  return riffle_text(rpc->wire.pool, RIFFLE_STRING, text ? json_string_value(text) : "",
                     json_string_length(text));
}

/* The length of the "projects/P/databases/D" that begins the name, or 0. */
static size_t database_length(const char *name) {
  static const char *const WORDS[] = {"projects/", "/databases/"};
  const char *at = name;
  for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
    if (!g_str_has_prefix(at, WORDS[i])) return 0;
    at += strlen(WORDS[i]);
    if (*at == '/' || !*at) return 0;
    at += strcspn(at, "/");
  }
  return (size_t)(at - name);
}

const riffle_value *decode_name(Rpc *rpc, const json_t *name) {
  riffle_pool *pool = rpc->wire.pool;
  const char *text = name ? json_string_value(name) : "";
  const size_t length = database_length(text);
  const riffle_value *database = riffle_text(pool, RIFFLE_STRING, text, length);
  const char *rest = text + length;
  const bool is_root = !*rest || g_str_equal(rest, ROOT);
  if (length == 0 || strlen(text) != json_string_length(name) ||
      (!is_root && !g_str_has_prefix(rest, ROOT "/"))) {
    rpc_fail(rpc, CODE_INVALID, "'%s' is not a name such as projects/P/databases/D/documents/PATH",
             text);
    return NULL;
  }
  if (rpc->database && rpc->database != database) {
    rpc_fail(rpc, CODE_INVALID, "'%s' is outside the call's database, %s", text,
             rpc->database->text);
    return NULL;
  }
  if (!rpc->database) rpc->wire.root = riffle_format(pool, "%s" ROOT, database->text)->text;
  rpc->database = database;
  return riffle_string(pool, is_root ? "" : rest + strlen(ROOT "/"));
}

const riffle_value *decode_child(Rpc *rpc, const riffle_value *parent, const json_t *id) {
  const riffle_value *name = decode_text(rpc, id);
  if (!parent) return NULL;
  if (name->length == 0 || strcspn(name->text, "/") < name->length) {
    rpc_fail(rpc, CODE_INVALID, "'%s' is not an id", name->text);
    return NULL;
  }
  return parent->length > 0 ? riffle_format(rpc->wire.pool, "%s/%s", parent->text, name->text)
                            : name;
}

static const riffle_value *checked(Rpc *rpc, const riffle_value *value) {
  if (rpc->unconverted.message)
    rpc_lack(rpc, rpc->unconverted.message);
  else if (!value)
    rpc_fail(rpc, CODE_INVALID, "a value has no type");
  problem_clear(&rpc->unconverted);
  return value;
}

const riffle_value *decode_value(Rpc *rpc, const json_t *value) {
  return checked(rpc, wire_read_value(&rpc->wire, value));
}

const riffle_value *decode_values(Rpc *rpc, const json_t *holder) {
  return checked(rpc, wire_read_values(&rpc->wire, holder));
}

const riffle_value *decode_fields(Rpc *rpc, const json_t *document) {
  return checked(rpc, wire_read_fields(&rpc->wire, document));
}

const riffle_value *decode_mask(const Rpc *rpc, const json_t *mask) {
  if (!mask) return NULL;
  const json_t *paths = json_object_get(mask, "fieldPaths");
  g_autofree const riffle_value **items = g_new(const riffle_value *, json_array_size(paths));
  for (size_t i = 0; i < json_array_size(paths); i++)
    items[i] = decode_text(rpc, json_array_get(paths, i));
  return riffle_list(rpc->wire.pool, items, json_array_size(paths));
}

bool decode_gets(Rpc *rpc, const json_t *names, const json_t *mask, riffle_request *request) {
  riffle_pool *pool = rpc->wire.pool;
  const size_t count = json_array_size(names);
  g_autofree const riffle_value **paths = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    paths[i] = decode_name(rpc, json_array_get(names, i));
    if (!paths[i]) return false;
  }
  *request =
      (riffle_request){.op = RIFFLE_OP_GET_ALL,
                       .argument = RIFFLE_MAP_OF(pool, {"paths", riffle_list(pool, paths, count)},
                                                 {"select", decode_mask(rpc, mask)},
                                                 {"times", riffle_boolean(true)})};
  return true;
}
