/* The values that Lua has no type for: null, timestamps, and Firestore's own. */
#include "sim/actors/lua/binding.h"
#include "sim/base/timestamp.h"
#include "sim/base/value_text.h"

#include <math.h>

static int give(lua_State *lua, const riffle_value *value) {
  push_value(lua, value);
  return 1;
}

static riffle_time check_time(lua_State *lua, int index) {
  const riffle_value *value = to_boxed(lua, index);
  if (riffle_is(value, RIFFLE_TIMESTAMP)) return value->time;
  return luaL_error(lua, "attempt to use %s as a timestamp", luaL_tolstring(lua, index, NULL));
}

riffle_time check_seconds(lua_State *lua, int index) {
  double seconds = luaL_checknumber(lua, index);
  if (!(fabs(seconds) * RIFFLE_SECOND <= (double)(TIMESTAMP_MAX - TIMESTAMP_MIN)))
    refuse(lua, "%g seconds is beyond the range of timestamps", seconds);
  double whole = trunc(seconds);
  return (riffle_time)whole * RIFFLE_SECOND + llround((seconds - whole) * RIFFLE_SECOND);
}

static int give_time(lua_State *lua, riffle_time time) {
  if (time < TIMESTAMP_MIN || time > TIMESTAMP_MAX)
    refuse(lua, "a timestamp must lie in the years 1 to 9999");
  return give(lua, riffle_timestamp(host_of(lua)->pool, time));
}

static int add(lua_State *lua) {
  int time = to_boxed(lua, 1) ? 1 : 2;
  return give_time(lua, check_time(lua, time) + check_seconds(lua, 3 - time));
}

static int subtract(lua_State *lua) {
  riffle_time time = check_time(lua, 1);
  if (!to_boxed(lua, 2)) return give_time(lua, time - check_seconds(lua, 2));
  riffle_time micros = time - check_time(lua, 2);
  if (micros % RIFFLE_SECOND)
    lua_pushnumber(lua, (double)micros / RIFFLE_SECOND);
  else
    lua_pushinteger(lua, micros / RIFFLE_SECOND);
  return 1;
}

static int less(lua_State *lua) {
  return give(lua, riffle_boolean(check_time(lua, 1) < check_time(lua, 2)));
}

static int less_or_equal(lua_State *lua) {
  return give(lua, riffle_boolean(check_time(lua, 1) <= check_time(lua, 2)));
}

static int to_string(lua_State *lua) {
  GString *text = g_string_new(NULL);
  value_append_text(text, to_boxed(lua, 1));
  lua_pushstring(lua, text->str);
  g_string_free(text, TRUE);
  return 1;
}

static int make_timestamp(lua_State *lua) {
  const char *text = check_text(lua, 1, "a timestamp's text");
  riffle_time time = 0;
  if (!timestamp_parse(text, &time))
    refuse(lua, "'%s' is not an RFC 3339 timestamp such as 2026-01-01T00:00:00Z", text);
  return give_time(lua, time);
}

static int make_array(lua_State *lua) {
  if (lua_isnone(lua, 1)) lua_newtable(lua);
  check_type(lua, 1, "the argument of riffle.array", LUA_TTABLE);
  lua_settop(lua, 1);
  luaL_setmetatable(lua, META_ARRAY);
  return 1;
}

/* The functions below take their riffle_type from an upvalue. */
static riffle_type own_type(lua_State *lua) {
  return (riffle_type)lua_tointeger(lua, lua_upvalueindex(1));
}

static int make_text(lua_State *lua) {
  check_type(lua, 1, "the argument", LUA_TSTRING);
  size_t length = 0;
  const char *text = lua_tolstring(lua, 1, &length);
  return give(lua, riffle_text(host_of(lua)->pool, own_type(lua), text, length));
}

static int make_geopoint(lua_State *lua) {
  check_type(lua, 1, "a latitude", LUA_TNUMBER);
  check_type(lua, 2, "a longitude", LUA_TNUMBER);
  return give(lua, riffle_geopoint(host_of(lua)->pool, lua_tonumber(lua, 1), lua_tonumber(lua, 2)));
}

static int make_transform(lua_State *lua) {
  bool increment = own_type(lua) == RIFFLE_INCREMENT;
  if (increment) check_type(lua, 1, "an increment", LUA_TNUMBER);
  const riffle_value *operand =
      increment ? to_value(lua, 1, KEYS_TEXT) : to_value_list(lua, 1, KEYS_TEXT);
  return give(lua, riffle_transform(host_of(lua)->pool, own_type(lua), operand));
}

void open_boxes(lua_State *lua) {
  static const luaL_Reg OPERATORS[] = {{"__add", add},
                                       {"__sub", subtract},
                                       {"__lt", less},
                                       {"__le", less_or_equal},
                                       {"__tostring", to_string},
                                       {"__concat", concat_as_text},
                                       {NULL, NULL}};
  static const struct {
    const char *name;
    lua_CFunction function; /* NULL for a constant */
    riffle_type type;
  } MAKERS[] = {{"null", NULL, RIFFLE_NULL},
                {"server_timestamp", NULL, RIFFLE_SERVER_TIMESTAMP},
                {"delete_field", NULL, RIFFLE_DELETE_FIELD},
                {"timestamp", make_timestamp, RIFFLE_TIMESTAMP},
                {"array", make_array, RIFFLE_LIST},
                {"bytes", make_text, RIFFLE_BYTES},
                {"reference", make_text, RIFFLE_REFERENCE},
                {"geopoint", make_geopoint, RIFFLE_GEOPOINT},
                {"increment", make_transform, RIFFLE_INCREMENT},
                {"array_union", make_transform, RIFFLE_ARRAY_UNION},
                {"array_remove", make_transform, RIFFLE_ARRAY_REMOVE}};
  luaL_newmetatable(lua, META_ARRAY);
  luaL_newmetatable(lua, META_BOX);
  luaL_setfuncs(lua, OPERATORS, 0);
  lua_pop(lua, 2);
  for (size_t i = 0; i < G_N_ELEMENTS(MAKERS); i++) {
    riffle_type type = MAKERS[i].type;
    if (MAKERS[i].function) {
      lua_pushinteger(lua, type);
      lua_pushcclosure(lua, MAKERS[i].function, 1);
    } else {
      push_value(lua, type ? riffle_transform(host_of(lua)->pool, type, NULL) : riffle_null());
    }
    lua_setfield(lua, -2, MAKERS[i].name);
  }
}
