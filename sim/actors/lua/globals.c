/*
 * Reading a global that nothing has defined is a slip, unless the code is asking whether it is
 * there. The tokens around each name tell the two apart.
 */
#include "sim/actors/lua/binding.h"
#include "sim/actors/lua/tokens.h"

/* What a line does with a name. The first is allowed until the setup ends, the second always. */
enum { ASKS_BY_DEFAULTING = 1, ASKS_OUTRIGHT };
/* The line tests the field of that name for nil. */
enum { TESTS_FIELD = ASKS_OUTRIGHT + 1 };

/* Portable libraries look for these, which other versions and hosts of Lua define. */
static const char *const FOREIGN_GLOBALS[] = {"arg",        "bit",    "bit32",  "getfenv",  "jit",
                                              "loadstring", "love",   "module", "newproxy", "ngx",
                                              "setfenv",    "unpack", "vim",    NULL};

static char *use_key_new(const char *path, int line, const char *name) {
  return g_strdup_printf("%d %s %s", line, name, path);
}

static bool is_tested(const LuaToken *name) {
  return token_is(name + 1, "or and then") ||
         (token_is(name + 1, "== ~=") && token_is(name + 2, "nil"));
}

static int use_of(const LuaToken *name) {
  const LuaToken *before = name - 1;
  if (token_is(before, ".") && token_is(before - 1, "_G _ENV")) return ASKS_OUTRIGHT;
  if (token_is(before, ".")) return is_tested(name) ? TESTS_FIELD : 0;
  if (token_is(name, "_G _ENV") && token_is(name + 1, "[")) return ASKS_OUTRIGHT;
  if (token_is(before, "(") && token_is(before - 1, "type") && token_is(name + 1, ")"))
    return ASKS_OUTRIGHT;
  bool tested = token_is(name + 1, "or") ||
                (token_is(name + 1, "== ~=") && token_is(name + 2, "nil")) ||
                (token_is(before, "not") && token_is(name + 1, "then"));
  return tested ? ASKS_BY_DEFAULTING : 0;
}

void globals_note_name(Host *host, const char *path, const LuaToken *name) {
  const int use = use_of(name);
  /* An index of _G may be any name. */
  const size_t length = token_is(name, "_G _ENV") ? 0 : name->length;
  g_autofree char *text =
      g_strdup_printf("%s%.*s", use == TESTS_FIELD ? "." : "", (int)length, name->text);
  /* Lua may put the read on the line of the next token. */
  for (const LuaToken *token = name; use && token <= name + 1; token++)
    g_hash_table_insert(host->global_uses, use_key_new(path, token->line, text),
                        GINT_TO_POINTER(use));
}

void globals_note_file(Host *host, const char *path) {
  g_hash_table_insert(host->global_uses, use_key_new(path, 0, ""), GINT_TO_POINTER(true));
}

static int use_at(const Host *host, const char *path, int line, const char *name) {
  g_autofree char *key = use_key_new(path, line, name);
  return GPOINTER_TO_INT(g_hash_table_lookup(host->global_uses, key));
}

bool globals_line_tests_field(const Host *host, LuaPosition position, const char *name) {
  g_autofree char *field = g_strconcat(".", name, NULL);
  return position.file && use_at(host, position.file, position.line, field);
}

static bool is_slip(lua_State *lua, const char *name) {
  const Host *host = host_of(lua);
  lua_Debug frame;
  if (!lua_getstack(lua, 1, &frame) || !lua_getinfo(lua, "Sl", &frame) || *frame.source != '@')
    return false;
  const char *path = frame.source + 1;
  /* A library on Lua's own path has not been scanned. */
  if (!use_at(host, path, 0, "") || use_at(host, path, frame.currentline, "")) return false;
  const int use = use_at(host, path, frame.currentline, name);
  return use != ASKS_OUTRIGHT && !(use == ASKS_BY_DEFAULTING && host->sealed == LUA_NOREF);
}

/* The upvalue of these two is the set of names that have been assigned, be it only nil. */

static int read_global(lua_State *lua) {
  if (lua_type(lua, 2) != LUA_TSTRING) return 0;
  const char *name = lua_tostring(lua, 2);
  bool assigned = lua_getfield(lua, lua_upvalueindex(1), name) != LUA_TNIL;
  if (!assigned && !g_strv_contains(FOREIGN_GLOBALS, name) && is_slip(lua, name))
    refuse(lua, "'%s' is not defined; if it may be missing, read it as _G.%s", name, name);
  return 0;
}

static int write_global(lua_State *lua) {
  lua_pushvalue(lua, 2);
  lua_pushboolean(lua, true);
  lua_rawset(lua, lua_upvalueindex(1));
  lua_rawset(lua, 1);
  return 0;
}

void watch_globals(lua_State *lua) {
  static const luaL_Reg METHODS[] = {
      {"__index", read_global}, {"__newindex", write_global}, {NULL, NULL}};
  lua_pushglobaltable(lua);
  lua_newtable(lua);
  lua_newtable(lua);
  luaL_setfuncs(lua, METHODS, 1);
  lua_setmetatable(lua, -2);
  lua_pop(lua, 1);
}
