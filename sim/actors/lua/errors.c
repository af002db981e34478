/* Errors between Lua, the handle and the search. */
#include "sim/actors/lua/binding.h"
#include "sim/base/value_text.h"

#include <string.h>

/* Whether the function that raised the error is `error` or `assert`. */
static bool raised_on_purpose(lua_State *lua) {
  lua_Debug frame;
  if (!lua_getstack(lua, 1, &frame)) return false;
  lua_getfield(lua, LUA_REGISTRYINDEX, "riffle.raisers");
  lua_getinfo(lua, "f", &frame);
  bool found = lua_rawget(lua, -2) != LUA_TNIL;
  lua_pop(lua, 2);
  return found;
}

int note_error(lua_State *lua) {
  Job *job = host_of(lua)->job;
  const void *error = lua_topointer(lua, 1);
  if (error && error == job->error) return 1;
  job->error = error;
  job->error_position = position_at(lua, 1);
  job->is_runtime_error = lua_type(lua, 1) == LUA_TSTRING && !raised_on_purpose(lua);
  return 1;
}

/* Lua's "file:line: " goes, where the position says the same. A long path is cut to "...tail". */
static const char *without_position(const char *message, LuaPosition position) {
  char marker[32];
  size_t length = (size_t)g_snprintf(marker, sizeof marker, ":%d: ", position.line);
  const char *found = strstr(message, marker);
  if (!found || !position.file) return message;
  const char *start = g_str_has_prefix(message, "...") ? message + 3 : message;
  g_autofree char *file = g_strndup(start, (size_t)(found - start));
  return g_str_has_suffix(position.file, file) ? found + length : message;
}

static int describe_error(lua_State *lua) {
  if (!lua_istable(lua, 1) || luaL_getmetafield(lua, 1, "__tostring") != LUA_TNIL) {
    luaL_tolstring(lua, 1, NULL);
    return 1;
  }
  const riffle_value *value = to_value(lua, 1, KEYS_ANY);
  GString *text = g_string_new(NULL);
  value_append_text(text, value);
  lua_pushstring(lua, text->str);
  g_string_free(text, TRUE);
  return 1;
}

Ending error_to_ending(lua_State *lua, const Job *job) {
  lua_pushcfunction(lua, describe_error);
  lua_pushvalue(lua, -2);
  bool described = lua_pcall(lua, 1, 1, 0) == LUA_OK;
  const char *message = described ? without_position(lua_tostring(lua, -1), job->error_position)
                                  : "an error that cannot be put into words";
  Ending ending = {.kind = job->is_runtime_error ? ENDING_RUNTIME_ERROR : ENDING_RAISED,
                   .message = riffle_string(host_of(lua)->pool, message),
                   .file = job->error_position.file,
                   .line = job->error_position.line};
  lua_pop(lua, 1);
  return ending;
}

int raise_store_error(lua_State *lua, const riffle_db *db) {
  riffle_error error = riffle_last_error(db);
  lua_createtable(lua, 0, 2);
  lua_pushstring(lua, error.code ? error.code : "UNKNOWN");
  lua_setfield(lua, -2, "code");
  lua_pushstring(lua, error.message ? error.message : "the call failed and gave no reason");
  lua_setfield(lua, -2, "message");
  luaL_setmetatable(lua, META_ERROR);
  return lua_error(lua);
}

/* The code on top of the stack, of the error at `index`. To Google's SDK, "409" is not 409. */
static const char *code_for_retries(lua_State *lua, int index) {
  bool is_number = lua_type(lua, -1) == LUA_TNUMBER;
  const char *code =
      is_number ? lua_pushfstring(lua, "%I", lua_tointeger(lua, -1)) : lua_tostring(lua, -1);
  if (is_number || !code || host_of(lua)->running->store == RIFFLE_POSTGRES) return code;
  luaL_getmetatable(lua, META_ERROR);
  bool from_handle = lua_getmetatable(lua, index) && lua_rawequal(lua, -1, -2);
  return g_ascii_isdigit(*code) && !from_handle ? NULL : code;
}

void error_to_handle(lua_State *lua, riffle_db *db) {
  int top = lua_gettop(lua);
  const char *code = NULL;
  const char *message = NULL;
  if (lua_istable(lua, top)) {
    lua_pushliteral(lua, "code");
    lua_rawget(lua, top);
    code = code_for_retries(lua, top);
    lua_pushliteral(lua, "message");
    lua_rawget(lua, top);
    message = lua_tostring(lua, -1);
  }
  riffle_fail(db, code, message);
  lua_settop(lua, top);
}

static int error_to_string(lua_State *lua) {
  lua_getfield(lua, 1, "code");
  lua_pushliteral(lua, ": ");
  lua_getfield(lua, 1, "message");
  lua_concat(lua, 3);
  return 1;
}

int concat_as_text(lua_State *lua) {
  luaL_tolstring(lua, 1, NULL);
  luaL_tolstring(lua, 2, NULL);
  lua_concat(lua, 2);
  return 1;
}

/* A message handler. Its upvalue is the caller's own handler, or nil. */
static int note_caught_error(lua_State *lua) {
  Host *host = host_of(lua);
  Job *job = host->job;
  const Job before = *job;
  note_error(lua);
  /* Asking for a module that may be missing is no slip. */
  if (job->task.routine && job->is_runtime_error && !job->ending.hidden_error &&
      !strstr(lua_tostring(lua, 1), "' not found:")) {
    const LuaPosition at = job->error_position;
    job->ending.hidden_error = RIFFLE_LIST_OF(
        host->pool, riffle_string(host->pool, at.file), riffle_integer(host->pool, at.line),
        riffle_string(host->pool, without_position(lua_tostring(lua, 1), at)));
  }
  job->error = before.error;
  job->error_position = before.error_position;
  job->is_runtime_error = before.is_runtime_error;
  if (lua_isnil(lua, lua_upvalueindex(1))) return 1;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, 1, 1);
  return 1;
}

static int finish_protected(lua_State *lua, int status, G_GNUC_UNUSED lua_KContext context) {
  luaL_checkstack(lua, 1, NULL);
  lua_pushboolean(lua, status == LUA_OK || status == LUA_YIELD);
  lua_replace(lua, 1);
  return lua_gettop(lua);
}

/* The stack holds a function, its arguments, and then a handler or nil. */
static int call_noting_errors(lua_State *lua) {
  lua_pushcclosure(lua, note_caught_error, 1);
  lua_insert(lua, 1);
  int status = lua_pcallk(lua, lua_gettop(lua) - 2, LUA_MULTRET, 1, 0, finish_protected);
  return finish_protected(lua, status, 0);
}

static int noting_pcall(lua_State *lua) {
  luaL_checkany(lua, 1);
  lua_pushnil(lua);
  return call_noting_errors(lua);
}

static int noting_xpcall(lua_State *lua) {
  luaL_checktype(lua, 2, LUA_TFUNCTION);
  lua_rotate(lua, 2, -1);
  return call_noting_errors(lua);
}

void open_errors(lua_State *lua) {
  static const luaL_Reg METHODS[] = {
      {"__tostring", error_to_string}, {"__concat", concat_as_text}, {NULL, NULL}};
  lua_register(lua, "pcall", noting_pcall);
  lua_register(lua, "xpcall", noting_xpcall);
  luaL_newmetatable(lua, META_ERROR);
  luaL_setfuncs(lua, METHODS, 0);
  lua_newtable(lua);
  for (size_t i = 0; i < 2; i++) {
    lua_getglobal(lua, i ? "assert" : "error");
    lua_pushboolean(lua, true);
    lua_rawset(lua, -3);
  }
  lua_setfield(lua, LUA_REGISTRYINDEX, "riffle.raisers");
  lua_pop(lua, 1);
}
