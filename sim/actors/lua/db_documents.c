/* The Firestore methods of the handle in Lua. */
#include "sim/actors/lua/binding.h"

#include <string.h>

static int db_get(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  const riffle_value *fields = NULL;
  if (!riffle_get(db, check_text(lua, 2, "a document's path"), &fields))
    return raise_store_error(lua, db);
  push_value(lua, fields);
  return 1;
}

static int db_get_all(lua_State *lua) {
  static const char *const KEYS[] = {"select", "times", NULL};
  riffle_db *db = check_handle(lua);
  check_type(lua, 2, "the paths to get", LUA_TTABLE);
  if (!lua_isnoneornil(lua, 3)) check_keys(lua, 3, "get option", KEYS);
  lua_settop(lua, 3);
  const riffle_value *paths = to_value(lua, 2, KEYS_TEXT);
  if (paths->length == 0) paths = riffle_list(host_of(lua)->pool, NULL, 0);
  const riffle_value *documents = NULL;
  if (!riffle_get_all(db, paths, to_value(lua, 3, KEYS_TEXT), &documents))
    return raise_store_error(lua, db);
  push_value(lua, documents);
  return 1;
}

static bool is_direction(const riffle_value *value) {
  const char *word = riffle_as_string(value, "");
  return strcmp(word, "asc") == 0 || strcmp(word, "desc") == 0;
}

/* The list in this field of the options, where an empty table is an empty list. */
static const riffle_value *list_option(lua_State *lua, const riffle_value *value, const char *key) {
  if (!value || (value->type == RIFFLE_MAP && value->length == 0)) return NULL;
  if (value->type != RIFFLE_LIST) refuse(lua, "a query's %s must be a list", key);
  return value;
}

/* Takes "field", {"field", "desc"}, or a list of either. */
static const riffle_value *orderings(lua_State *lua, const riffle_value *given) {
  riffle_pool *pool = host_of(lua)->pool;
  if (riffle_is(given, RIFFLE_STRING) || is_direction(riffle_item(given, 1)))
    given = RIFFLE_LIST_OF(pool, given);
  given = list_option(lua, given, "order_by");
  if (!given) return NULL;
  const riffle_value **items = lua_newuserdatauv(lua, given->length * sizeof *items, 0);
  for (size_t i = 0; i < given->length; i++) {
    const riffle_value *item = given->items[i];
    if (item->type != RIFFLE_LIST) item = RIFFLE_LIST_OF(pool, item);
    if (item->length == 1) item = RIFFLE_LIST_OF(pool, item->items[0], riffle_string(pool, "asc"));
    if (item->length != 2 || item->items[0]->type != RIFFLE_STRING || !is_direction(item->items[1]))
      refuse(lua, "each order_by must be a field, or {field, \"asc\" or \"desc\"}");
    items[i] = item;
  }
  return riffle_list(pool, items, given->length);
}

static const riffle_value *check_query(lua_State *lua, int index) {
  static const char *const KEYS[] = {"where",    "order_by",    "limit",  "group",      "offset",
                                     "start_at", "start_after", "end_at", "end_before", "select",
                                     "times",    "aggregate",   NULL};
  if (lua_isnoneornil(lua, index)) return NULL;
  check_keys(lua, index, "query option", KEYS);
  riffle_pool *pool = host_of(lua)->pool;
  const riffle_value *given = to_value(lua, index, KEYS_TEXT);
  const riffle_value *where = list_option(lua, riffle_find(given, "where"), "where");
  for (size_t i = 0; where && i < where->length; i++) {
    const riffle_value *filter = where->items[i];
    if (filter->type != RIFFLE_MAP && (filter->type != RIFFLE_LIST || filter->length != 3))
      refuse(lua, "a query's where must be a list of {field, operator, value}");
  }
  const riffle_value *limit = NULL;
  if (lua_getfield(lua, index, "limit") != LUA_TNIL)
    limit = riffle_integer(pool, check_integer(lua, -1, "a query's limit", 0, INT_MAX));
  const riffle_value *order = orderings(lua, riffle_find(given, "order_by"));
  if (lua_getfield(lua, index, "group") != LUA_TNIL) check_type(lua, -1, "group", LUA_TBOOLEAN);
  return riffle_with(
      pool, given,
      RIFFLE_ARRAY_OF(riffle_entry, {"where", where}, {"order_by", order}, {"limit", limit}));
}

int query_documents(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  const char *collection = check_text(lua, 2, "a collection's path");
  const riffle_value *documents = NULL;
  if (!riffle_select(db, collection, check_query(lua, 3), &documents))
    return raise_store_error(lua, db);
  push_value(lua, documents);
  return 1;
}

static int write_document(lua_State *lua, riffle_write_kind kind, const riffle_value *options) {
  riffle_db *db = check_handle(lua);
  const char *path = check_text(lua, 2, "a document's path");
  const riffle_value *data = kind == RIFFLE_DELETE ? NULL : to_value(lua, 3, KEYS_TEXT);
  if (options && options->length == 0) options = NULL;
  return riffle_write_with(db, kind, path, data, options) ? 0 : raise_store_error(lua, db);
}

/* An option that was silently ignored could be the precondition that the caller relies on. */
static void check_no_more(lua_State *lua, int count, const char *method) {
  if (!lua_isnoneornil(lua, count + 1)) refuse(lua, "%s takes no further argument", method);
}

static int db_create(lua_State *lua) {
  check_no_more(lua, 3, "create");
  return write_document(lua, RIFFLE_CREATE, NULL);
}

/* A table without the precondition would hide the slip of `{ update_time = nil }`. */
static const riffle_value *check_precondition(lua_State *lua, int index, const char *method) {
  static const char *const KEYS[] = {"exists", "update_time", NULL};
  check_no_more(lua, index, method);
  if (lua_isnoneornil(lua, index)) return NULL;
  check_keys(lua, index, "precondition", KEYS);
  const riffle_value *precondition = to_value(lua, index, KEYS_TEXT);
  if (precondition->length == 0)
    refuse(lua,
           "a precondition needs `exists` or `update_time`; read with `times = true` to get one");
  return precondition;
}

static int db_update(lua_State *lua) {
  return write_document(lua, RIFFLE_UPDATE, check_precondition(lua, 4, "update"));
}

static int db_delete(lua_State *lua) {
  return write_document(lua, RIFFLE_DELETE, check_precondition(lua, 3, "delete"));
}

static int db_set(lua_State *lua) {
  static const char *const KEYS[] = {"merge", "mask", "exists", "update_time", NULL};
  if (lua_isnoneornil(lua, 4)) return write_document(lua, RIFFLE_SET, NULL);
  check_keys(lua, 4, "set option", KEYS);
  const riffle_value *options = riffle_with(host_of(lua)->pool, to_value(lua, 4, KEYS_TEXT),
                                            &(riffle_entry){"merge", NULL}, 1);
  if (lua_getfield(lua, 4, "merge") != LUA_TNIL) check_type(lua, -1, "merge", LUA_TBOOLEAN);
  const bool merges = lua_toboolean(lua, -1);
  if (merges && riffle_find(options, "mask")) refuse(lua, "set takes `merge` or `mask`, not both");
  return write_document(lua, merges ? RIFFLE_MERGE : RIFFLE_SET, options);
}

static int db_new_id(lua_State *lua) {
  lua_pushstring(lua, riffle_new_id(check_handle(lua)));
  return 1;
}

static int db_add(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  const char *collection = check_text(lua, 2, "a collection's path");
  const char *id = riffle_new_id(db);
  lua_pushfstring(lua, "%s/%s", collection, id);
  lua_replace(lua, 2);
  db_create(lua);
  lua_pushstring(lua, id);
  return 1;
}

static int db_batch(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  check_type(lua, 2, "a batch's work", LUA_TFUNCTION);
  lua_settop(lua, 2);
  return finish_work(lua, db, riffle_batch(db, call_work, lua));
}

static int db_read_only(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  check_type(lua, 2, "a transaction's work", LUA_TFUNCTION);
  check_no_more(lua, 2, "read_only");
  lua_settop(lua, 2);
  return finish_work(lua, db, riffle_read_only(db, call_work, lua));
}

static int db_as(lua_State *lua) {
  static const char *const KEYS[] = {"uid", "token", NULL};
  riffle_db *db = check_handle(lua);
  if (!host_of(lua)->running->rules_path)
    refuse(lua, "db:as needs a Firestore scenario with a `rules` file");
  if (!lua_isnoneornil(lua, 2)) check_keys(lua, 2, "user", KEYS);
  const riffle_value *user = to_value(lua, 2, KEYS_TEXT);
  const riffle_value *token = riffle_find(user, "token");
  if (token && token->type != RIFFLE_MAP) refuse(lua, "a user's token must be a table of claims");
  push_handle(lua, riffle_as(db, user));
  return 1;
}

const luaL_Reg DOCUMENT_METHODS[] = {
    {"get", db_get},         {"create", db_create},       {"set", db_set},
    {"update", db_update},   {"delete", db_delete},       {"add", db_add},
    {"new_id", db_new_id},   {"batch", db_batch},         {"as", db_as},
    {"get_all", db_get_all}, {"read_only", db_read_only}, {NULL, NULL}};
