/* Between Lua's values and riffle's. Scratch memory is Lua's, since a refusal unwinds the stack. */
#include "sim/actors/lua/binding.h"

enum { MAX_DEPTH = 100, STACK_PER_LEVEL = 8 };

const riffle_value *to_boxed(lua_State *lua, int index) {
  const riffle_value **box = luaL_testudata(lua, index, META_BOX);
  return box ? *box : NULL;
}

/* Each value has one box, so that == and table keys work on them. */
static void push_box(lua_State *lua, const riffle_value *value) {
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, value) != LUA_TNIL) return;
  lua_pop(lua, 1);
  *(const riffle_value **)lua_newuserdatauv(lua, sizeof value, 0) = value;
  luaL_setmetatable(lua, META_BOX);
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, value);
}

static void push_members(lua_State *lua, const riffle_value *value) {
  bool list = value->type == RIFFLE_LIST;
  luaL_checkstack(lua, STACK_PER_LEVEL, NULL);
  lua_createtable(lua, list ? (int)value->length : 0, list ? 0 : (int)value->length);
  if (list) luaL_setmetatable(lua, META_ARRAY);
  for (size_t i = 0; i < value->length; i++) {
    if (list)
      lua_pushinteger(lua, (lua_Integer)i + 1);
    else
      push_value(lua, value->fields[i].key);
    push_value(lua, list ? value->items[i] : value->fields[i].value);
    lua_rawset(lua, -3);
  }
}

void push_value(lua_State *lua, const riffle_value *value) {
  if (!value) {
    lua_pushnil(lua);
    return;
  }
  switch (value->type) {
  case RIFFLE_BOOLEAN: lua_pushboolean(lua, value->boolean); break;
  case RIFFLE_INTEGER: lua_pushinteger(lua, value->integer); break;
  case RIFFLE_FLOAT: lua_pushnumber(lua, value->number); break;
  case RIFFLE_STRING: lua_pushlstring(lua, value->text, value->length); break;
  case RIFFLE_LIST:
  case RIFFLE_MAP: push_members(lua, value); break;
  default: push_box(lua, value);
  }
}

static const riffle_value *convert(lua_State *lua, int index, KeyTypes keys, int depth);

static bool is_marked_array(lua_State *lua, int index) {
  if (!lua_getmetatable(lua, index)) return false;
  luaL_getmetatable(lua, META_ARRAY);
  bool marked = lua_rawequal(lua, -1, -2);
  lua_pop(lua, 2);
  return marked;
}

static const riffle_value *convert_table(lua_State *lua, int index, KeyTypes keys, int depth) {
  if (depth > MAX_DEPTH)
    refuse(lua, "a table holds itself, or is nested more than %d deep", MAX_DEPTH);
  luaL_checkstack(lua, STACK_PER_LEVEL, NULL);
  size_t count = 0;
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) count++;
  riffle_field *fields = lua_newuserdatauv(lua, count * (sizeof *fields + sizeof(void *)), 0);
  const riffle_value **items = (const riffle_value **)(fields + count);
  size_t in_sequence = 0;
  size_t named = 0;
  riffle_field *field = fields;
  for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1), field++) {
    if (lua_istable(lua, -2)) refuse(lua, "a table cannot be a key in data");
    *field = (riffle_field){convert(lua, -2, keys, depth), convert(lua, -1, keys, depth + 1)};
    named += field->key->type == RIFFLE_STRING;
    uint64_t place = (uint64_t)riffle_as_integer(field->key, 0) - 1;
    if (place >= count) continue;
    items[place] = field->value;
    in_sequence++;
  }
  bool list = count ? in_sequence == count : is_marked_array(lua, index);
  if (!list && named < count && keys == KEYS_TEXT)
    refuse(lua, "a table for the store must be a list without holes (use riffle.null) or have "
                "only strings as keys");
  riffle_pool *pool = host_of(lua)->pool;
  const riffle_value *value =
      list ? riffle_list(pool, items, count) : riffle_map(pool, fields, count);
  lua_pop(lua, 1);
  return value;
}

static const riffle_value *convert(lua_State *lua, int index, KeyTypes keys, int depth) {
  riffle_pool *pool = host_of(lua)->pool;
  size_t length = 0;
  switch (lua_type(lua, index)) {
  case LUA_TNONE:
  case LUA_TNIL: return NULL;
  case LUA_TBOOLEAN: return riffle_boolean(lua_toboolean(lua, index));
  case LUA_TNUMBER:
    return lua_isinteger(lua, index) ? riffle_integer(pool, lua_tointeger(lua, index))
                                     : riffle_float(pool, lua_tonumber(lua, index));
  case LUA_TSTRING: {
    const char *text = lua_tolstring(lua, index, &length);
    return riffle_text(pool, RIFFLE_STRING, text, length);
  }
  case LUA_TTABLE: return convert_table(lua, lua_absindex(lua, index), keys, depth);
  default:
    if (to_boxed(lua, index)) return to_boxed(lua, index);
    refuse(lua, "a %s is not data: it cannot be stored, returned or emitted",
           luaL_typename(lua, index));
  }
}

const riffle_value *to_value(lua_State *lua, int index, KeyTypes keys) {
  return convert(lua, index, keys, 0);
}

const riffle_value *to_value_list(lua_State *lua, int first, KeyTypes keys) {
  int count = MAX(lua_gettop(lua) - first + 1, 0);
  const riffle_value **items = lua_newuserdatauv(lua, (size_t)count * sizeof *items, 0);
  for (int i = 0; i < count; i++) items[i] = to_value(lua, first + i, keys);
  const riffle_value *list = riffle_list(host_of(lua)->pool, items, (size_t)count);
  lua_pop(lua, 1);
  return list;
}
