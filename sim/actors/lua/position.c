/* Where Lua code stands, and refusing what it does there. */
#include "sim/actors/lua/binding.h"

#include <stdlib.h>
#include <string.h>

LuaPosition position_at(lua_State *lua, int level) {
  lua_Debug frame;
  for (; lua_getstack(lua, level, &frame); level++) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline > 0 && *frame.source == '@')
      return (LuaPosition){riffle_string(host_of(lua)->pool, frame.source + 1)->text,
                           frame.currentline};
  }
  /* A tail call leaves no frame behind. */
  const Job *job = host_of(lua)->job;
  const Routine *routine = job ? job->task.routine : NULL;
  return routine ? (LuaPosition){routine->file, routine->line}
                 : (LuaPosition){host_of(lua)->path, 0};
}

void unwind(lua_State *lua) {
  lua_pushliteral(lua, "the scenario has ended");
  lua_error(lua);
  abort();
}

static _Noreturn void refuse_problem(lua_State *lua) {
  LuaPosition position = position_at(lua, 0);
  control_adopt_problem(host_of(lua)->control, position.file, position.line);
  unwind(lua);
}

void refuse(lua_State *lua, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  problem_set(&host_of(lua)->control->problem, "%s", message);
  g_free(message);
  refuse_problem(lua);
}

void refuse_at(lua_State *lua, LuaPosition position, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  control_halt(host_of(lua)->control, STATUS_ERROR, position.file, position.line, "%s", message);
  g_free(message);
  unwind(lua);
}

void refuse_unknown(lua_State *lua, const char *what, const char *word, const char *const *known) {
  problem_unknown(&host_of(lua)->control->problem, what, word, known);
  refuse_problem(lua);
}

static int refuse_missing_key(lua_State *lua) {
  const char *key = luaL_tolstring(lua, 2, NULL);
  push_sorted_keys(lua, 1);
  int count = (int)lua_rawlen(lua, -1);
  const char **known = lua_newuserdatauv(lua, (size_t)(count + 1) * sizeof *known, 0);
  for (int i = 0; i <= count; i++) {
    known[i] = lua_rawgeti(lua, -2, i + 1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 1);
  }
  refuse_unknown(lua, lua_tostring(lua, lua_upvalueindex(1)), key, known);
}

void refuse_missing_keys(lua_State *lua, const char *what) {
  lua_createtable(lua, 0, 1);
  lua_pushstring(lua, what);
  lua_pushcclosure(lua, refuse_missing_key, 1);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
}

void check_type(lua_State *lua, int index, const char *what, int type) {
  if (lua_type(lua, index) != type)
    refuse(lua, "%s must be a %s, not %s", what, lua_typename(lua, type),
           luaL_typename(lua, index));
}

void check_keys(lua_State *lua, int index, const char *what, const char *const *known) {
  check_type(lua, index, what, LUA_TTABLE);
  push_sorted_keys(lua, index);
  for (int i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
    const char *key = luaL_tolstring(lua, -1, NULL);
    if (!g_strv_contains(known, key))
      refuse_unknown(lua, lua_pushfstring(lua, "%s key", what), key, known);
    lua_pop(lua, 2);
  }
  lua_pop(lua, 2);
}

const char *check_text(lua_State *lua, int index, const char *what) {
  check_type(lua, index, what, LUA_TSTRING);
  size_t length = 0;
  const char *text = lua_tolstring(lua, index, &length);
  if (strlen(text) != length) refuse(lua, "%s holds a NUL byte; is it UTF-16, not UTF-8?", what);
  return riffle_text(host_of(lua)->pool, RIFFLE_STRING, text, length)->text;
}

lua_Integer check_integer(lua_State *lua, int index, const char *what, lua_Integer least,
                          lua_Integer most) {
  int whole = 0;
  lua_Integer integer = lua_tointegerx(lua, index, &whole);
  if (!whole || lua_type(lua, index) != LUA_TNUMBER || integer < least || integer > most)
    refuse(lua, "%s must be a whole number from %lld to %lld, not %s", what, least, most,
           lua_isnone(lua, index) ? "nil" : luaL_tolstring(lua, index, NULL));
  return integer;
}
