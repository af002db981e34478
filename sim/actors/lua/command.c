/* riffle.command and riffle.server: from Lua tables to Commands. */
#include "sim/actors/firestore_wire/actor.h"
#include "sim/actors/lua/binding.h"
#include "sim/actors/postgres_wire/postgres_wire.h"
#include "sim/actors/process/http_request.h"
#include "sim/base/pool.h"

#include <string.h>

static const char *const *keep_list(lua_State *lua, int index, const char *what) {
  const lua_Integer count = (lua_Integer)lua_rawlen(lua, index);
  const char **texts = ARENA_NEW(pool_arena(host_of(lua)->pool), const char *, (size_t)count + 1);
  for (lua_Integer i = 0; i < count; i++) {
    if (lua_rawgeti(lua, index, i + 1) == LUA_TNUMBER) lua_tostring(lua, -1);
    texts[i] = check_text(lua, -1, what);
    lua_pop(lua, 1);
  }
  return texts;
}

/* Each pair of the table in the field `key` of argument `index`, as NAME, `joint` and VALUE. */
static const char *const *read_pairs(lua_State *lua, int index, const char *key,
                                     const char *joint) {
  if (lua_getfield(lua, index, key) == LUA_TNIL) lua_newtable(lua);
  check_type(lua, -1, key, LUA_TTABLE);
  const int table = lua_gettop(lua);
  push_sorted_keys(lua, table);
  for (int i = 1; lua_rawgeti(lua, table + 1, i) != LUA_TNIL; i++) {
    const char *name = lua_type(lua, -1) == LUA_TSTRING ? check_text(lua, -1, "a name") : "";
    if (!*name || strpbrk(name, joint) || strpbrk(name, "\r\n"))
      refuse(lua, "`%s` must map names to texts, as in { NAME = \"text\" }", key);
    if (lua_rawget(lua, table) == LUA_TNUMBER) lua_tostring(lua, -1);
    const char *value =
        check_text(lua, -1, riffle_format(host_of(lua)->pool, "%s.%s", key, name)->text);
    lua_pushfstring(lua, "%s%s%s", name, joint, value);
    lua_rawseti(lua, table + 1, i);
    lua_settop(lua, table + 1);
  }
  return keep_list(lua, table + 1, key);
}

static void check_command_keys(lua_State *lua, const char *what) {
  static const char *const KEYS[] = {"dir", "env", "allow", NULL};
  if (!lua_istable(lua, 1) || !lua_rawlen(lua, 1))
    refuse(lua, "%s takes a list of words, as in { \"node\", \"main.js\" }", what);
  push_sorted_keys(lua, 1);
  for (int i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++, lua_pop(lua, 1)) {
    if (!lua_isinteger(lua, -1) && !g_strv_contains(KEYS, check_text(lua, -1, "a key")))
      refuse_unknown(lua, "key of a program", lua_tostring(lua, -1), KEYS);
    if (lua_isinteger(lua, -1) && (lua_Unsigned)lua_tointeger(lua, -1) - 1 >= lua_rawlen(lua, 1))
      refuse(lua, "one of the words of %s is nil", what);
  }
  lua_settop(lua, 1);
}

static int push_command(lua_State *lua, ProgramCommand command, const char *meta) {
  const LuaCommand made = {arena_copy(pool_arena(host_of(lua)->pool), &command, sizeof command),
                           position_at(lua, 0)};
  *(LuaCommand *)lua_newuserdatauv(lua, sizeof made, 0) = made;
  luaL_setmetatable(lua, meta);
  return 1;
}

static ProgramCommand read_command(lua_State *lua, const char *what) {
  check_command_keys(lua, what);
  ProgramCommand command = {.words = keep_list(lua, 1, "a word of a program"),
                            .environment = read_pairs(lua, 1, "env", "=")};
  const char *folder = lua_getfield(lua, 1, "dir") == LUA_TNIL ? "." : check_text(lua, -1, "dir");
  command.folder = path_beside(host_of(lua), folder);
  if (lua_getfield(lua, 1, "allow") == LUA_TNIL) lua_newtable(lua);
  check_type(lua, -1, "allow", LUA_TTABLE);
  command.allowed = keep_list(lua, lua_gettop(lua), "an address in `allow`");
  return command;
}

static int make_command(lua_State *lua) {
  return push_command(lua, read_command(lua, "riffle.command"), META_COMMAND);
}

static int make_server(lua_State *lua) {
  return push_command(lua, read_command(lua, "riffle.server"), META_SERVER);
}

/* Requests ----------------------------------------------------------------------------------- */

static const riffle_value *read_body(lua_State *lua) {
  const bool has_body = lua_getfield(lua, 2, "body") != LUA_TNIL;
  if (has_body) check_type(lua, -1, "body", LUA_TSTRING);
  const riffle_value *body = to_value(lua, -1, KEYS_TEXT);
  if (lua_getfield(lua, 2, "json") == LUA_TNIL) return body;
  if (has_body) refuse(lua, "a request has `json` or `body`, not both");
  const riffle_value *value = to_value(lua, -1, KEYS_TEXT);
  return http_json_text(host_of(lua)->pool, value);
}

static int make_request(lua_State *lua) {
  static const char *const KEYS[] = {"method", "path", "headers", "json", "body", NULL};
  const LuaCommand *server = luaL_testudata(lua, 1, META_SERVER);
  if (!server) refuse(lua, "call request with a colon, as in server:request { path = \"/\" }");
  check_keys(lua, 2, "request", KEYS);
  ServerRequest request = {.body = read_body(lua), .headers = read_pairs(lua, 2, "headers", ": ")};
  request.is_json = lua_getfield(lua, 2, "json") != LUA_TNIL;
  request.method = request.body ? "POST" : "GET";
  if (lua_getfield(lua, 2, "method") != LUA_TNIL) request.method = check_text(lua, -1, "method");
  request.path = lua_getfield(lua, 2, "path") == LUA_TNIL ? "/" : check_text(lua, -1, "path");
  ProgramCommand command = *server->command;
  Host *host = host_of(lua);
  Problem *problem = &host->control->problem;
  command.request = http_request_text(host->pool, &request, problem);
  if (!command.request) refuse(lua, "%s", problem->message);
  return push_command(lua, command, META_COMMAND);
}

void open_commands(lua_State *lua) {
  static const luaL_Reg FUNCTIONS[] = {
      {"command", make_command}, {"server", make_server}, {NULL, NULL}};
  static const luaL_Reg METHODS[] = {{"request", make_request}, {NULL, NULL}};
  luaL_setfuncs(lua, FUNCTIONS, 0);
  luaL_newmetatable(lua, META_COMMAND);
  luaL_newmetatable(lua, META_SERVER);
  luaL_newlib(lua, METHODS);
  refuse_missing_keys(lua, "method of a server");
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 2);
}

/* Running ------------------------------------------------------------------------------------ */

static ClockMoves clock_moves(const Host *host) {
  const Routines *routines = host->running->scenario.routines;
  if (!host->may_advance) return CLOCK_NEVER;
  for (size_t i = 0; i < routines[TASK_ACTOR].count; i++) {
    if (!routines[TASK_ACTOR].items[i].command) return CLOCK_ANY_TIME;
  }
  return routines[TASK_TRIGGER].count ? CLOCK_ANY_TIME : CLOCK_IN_SETUP;
}

Ending run_command(Host *host, Task task, riffle_db *db) {
  static const WireMethods *const WIRES[] = {
      [RIFFLE_POSTGRES] = &POSTGRES_WIRE, [RIFFLE_FIRESTORE] = &FIRESTORE_WIRE};
  const WireMethods *wire = WIRES[host->running->store];
  if (!host->commands) {
    host->clock_moves = clock_moves(host);
    host->commands = commands_new(host->pool, host->control, wire, host->clock_moves);
  }
  return commands_run(host->commands, task, db);
}
