/* The module "riffle", and how `require` finds the modules of a scenario. */
#include "sim/actors/lua/marks.h"
#include "sim/base/file.h"
#include "sim/base/pool.h"

#include <string.h>

const char *path_beside(const Host *host, const char *name) {
  const char *slash = host->is_race ? NULL : strrchr(host->path, '/');
  int folder = slash && !g_path_is_absolute(name) ? (int)(slash - host->path) + 1 : 0;
  return riffle_format(host->pool, "%.*s%s", folder, host->path, name)->text;
}

/* Replaces the function on top with the same under marks. One at Lua's limits stays as it is. */
static void add_marks(lua_State *lua, const char *path, const char *text) {
  char *marked = instrument_new(host_of(lua), path, text);
  int status = luaL_loadbufferx(lua, marked, strlen(marked), lua_tostring(lua, -2), "t");
  g_free(marked);
  if (host_of(lua)->control->halt) unwind(lua);
  if (status == LUA_OK) {
    push_marker(lua);
    lua_call(lua, 1, 1);
    lua_insert(lua, -2);
  }
  lua_pop(lua, 1);
}

void load_chunk(lua_State *lua, const char *path) {
  push_file(lua, path);
  const char *text = lua_tostring(lua, -1);
  host_of(lua)->may_advance |= strstr(text, "advance") != NULL;
  if (*text == '#') text += strcspn(text, "\n");
  /* Lua cuts a long name short in its messages, so the line is read from a nameless load. */
  if (luaL_loadbufferx(lua, text, strlen(text), lua_pushfstring(lua, "@%s", path), "t") != LUA_OK) {
    luaL_loadbufferx(lua, text, strlen(text), "=", "t");
    const char *message = lua_tostring(lua, -1);
    char *rest = NULL;
    int line = *message == ':' ? (int)strtol(message + 1, &rest, 10) : 1;
    bool stray = g_regex_match_simple("near '<\\\\\\d{3}>'$", message, G_REGEX_RAW, 0);
    control_halt(host_of(lua)->control, STATUS_ERROR, path, line, "%s%s",
                 rest ? rest + strlen(": ") : message,
                 stray ? ", a character outside ASCII, such as a no-break space or a curly quote"
                       : "");
    unwind(lua);
  }
  add_marks(lua, path, text);
  lua_replace(lua, -3);
  lua_pop(lua, 1);
}

static int load_native(lua_State *lua, const char *name, const char *path) {
  host_of(lua)->may_advance = true;
  lua_getfield(lua, LUA_REGISTRYINDEX, "riffle.loadlib");
  lua_pushfstring(lua, "%s%s", strchr(path, '/') ? "" : "./", path);
  lua_pushfstring(lua, "luaopen_%s", luaL_gsub(lua, name, ".", "_"));
  lua_remove(lua, -2);
  lua_call(lua, 2, 2);
  if (lua_isnil(lua, -2)) refuse(lua, "cannot load a C module: %s", lua_tostring(lua, -1));
  lua_pop(lua, 1);
  lua_pushstring(lua, path);
  return 2;
}

/* A searcher for the folder in its upvalue. Lua's own would misread a `?` or `;` in the path. */
static int search_folder(lua_State *lua) {
  static const char *const ENDINGS[] = {".lua", "/init.lua", ".so"};
  const char *name = luaL_checkstring(lua, 1);
  const char *stem = luaL_gsub(lua, name, ".", "/");
  const char *folder = lua_tostring(lua, lua_upvalueindex(1));
  if (!folder) folder = path_beside(host_of(lua), "");
  bool itself = false;
  for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
    const char *path = lua_pushfstring(lua, "%s%s%s", folder, stem, ENDINGS[i]);
    bool own = strcmp(path, host_of(lua)->path) == 0;
    itself |= own;
    if (own || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) continue;
    if (g_str_has_suffix(path, ".so")) return load_native(lua, name, path);
    load_chunk(lua, path);
    lua_pushstring(lua, path);
    return 2;
  }
  if (itself) refuse(lua, "'%s' is this file itself; give it a name other than its module's", name);
  lua_pushfstring(lua, "no file '%s%s.lua' or '.so'", folder, stem);
  return 1;
}

/* Loading a module changes package.loaded, which is no fault of the actor that asks for it. */
static int require_unwatched(lua_State *lua) {
  Host *host = host_of(lua);
  const char *name = luaL_checkstring(lua, 1);
  lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  int loaded = lua_gettop(lua);
  bool is_new = host->sealed != LUA_NOREF && lua_getfield(lua, loaded, name) == LUA_TNIL;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, 1);
  lua_call(lua, 1, 2);
  if (lua_type(lua, -1) == LUA_TSTRING)
    g_hash_table_add(host->modules, file_identity_new(lua_tostring(lua, -1)));
  if (!is_new) return 2;
  int top = lua_gettop(lua);
  lua_pushnil(lua);
  lua_setfield(lua, loaded, name);
  bool changed_more = snapshot_differs(lua, host->sealed, true);
  lua_settop(lua, top);
  lua_pushvalue(lua, top - 1);
  lua_setfield(lua, loaded, name);
  if (!changed_more) host->program.methods->seal(&host->program);
  return 2;
}

static void open_require(lua_State *lua) {
  lua_getglobal(lua, "package");
  lua_getfield(lua, -1, "loadlib");
  lua_setfield(lua, LUA_REGISTRYINDEX, "riffle.loadlib");
  lua_getfield(lua, -1, "searchers");
  lua_Integer count = (lua_Integer)lua_rawlen(lua, -1);
  for (lua_Integer i = count; i > 1; i--) {
    lua_rawgeti(lua, -1, i);
    lua_rawseti(lua, -2, i + 1);
  }
  lua_pushnil(lua);
  lua_pushcclosure(lua, search_folder, 1);
  lua_rawseti(lua, -2, 2);
  g_autofree char *modules = file_beside_program_new("modules/");
  lua_pushstring(lua, modules);
  lua_pushcclosure(lua, search_folder, 1);
  lua_rawseti(lua, -2, count + 2);
  lua_pop(lua, 2);
  lua_getglobal(lua, "require");
  lua_pushcclosure(lua, require_unwatched, 1);
  lua_setglobal(lua, "require");
}

/* riffle.params stays empty. Its settings are in an upvalue, so that each read is seen. */
static int read_setting(lua_State *lua) {
  if (lua_type(lua, 2) == LUA_TSTRING)
    g_hash_table_add(host_of(lua)->settings_read, g_strdup(lua_tostring(lua, 2)));
  lua_settop(lua, 2);
  lua_rawget(lua, lua_upvalueindex(1));
  return 1;
}

static int read_all_settings(lua_State *lua) {
  for (lua_pushnil(lua); lua_next(lua, lua_upvalueindex(1)); lua_pop(lua, 1))
    g_hash_table_add(host_of(lua)->settings_read, g_strdup(lua_tostring(lua, -2)));
  lua_getglobal(lua, "pairs");
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_call(lua, 1, 3);
  return 3;
}

static void push_params(lua_State *lua, const char *const *settings) {
  static const luaL_Reg READERS[] = {
      {"__index", read_setting}, {"__pairs", read_all_settings}, {NULL, NULL}};
  lua_newtable(lua);
  lua_newtable(lua);
  lua_newtable(lua);
  for (; settings && *settings; settings++) {
    const char *value = strchr(*settings, '=') + 1;
    lua_pushlstring(lua, *settings, (size_t)(value - 1 - *settings));
    if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0)
      lua_pushboolean(lua, *value == 't');
    else if (!lua_stringtonumber(lua, value))
      lua_pushstring(lua, value);
    lua_rawset(lua, -3);
  }
  luaL_setfuncs(lua, READERS, 1);
  lua_setmetatable(lua, -2);
}

void open_library(lua_State *lua, const char *const *settings) {
  static const luaL_Reg FUNCTIONS[] = {{"scenario", declare_scenario},
                                       {"times", declare_times},
                                       {"read_file", read_text_file},
                                       {"read_json", read_json_file},
                                       {NULL, NULL}};
  open_require(lua);
  watch_globals(lua);
  lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  luaL_newlib(lua, FUNCTIONS);
  open_boxes(lua);
  open_commands(lua);
  push_params(lua, settings);
  lua_setfield(lua, -2, "params");
  refuse_missing_keys(lua, "name in riffle");
  lua_setfield(lua, -2, "riffle");
  lua_pop(lua, 1);
}
