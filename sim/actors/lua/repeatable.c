/*
 * Lua seeds its string hashes and its quicksort afresh in each process, so `pairs`, `next` and
 * `table.sort` would make an actor differ from run to run. Here keys come in sorted order, and the
 * sort is stable.
 */
#include "sim/actors/lua/binding.h"
#include "sim/base/value_order.h"

#include <stdlib.h>

/* A key as a value to compare, with its place in a list that keeps it alive. */
typedef struct Key {
  riffle_value value;
  lua_Integer place;
} Key;

/* False for a key whose only order is that of its address. */
static bool read_key(lua_State *lua, int index, riffle_value *key) {
  *key = (riffle_value){.type = RIFFLE_MAP};
  if (lua_isinteger(lua, index)) {
    *key = (riffle_value){.type = RIFFLE_INTEGER, .integer = lua_tointeger(lua, index)};
  } else if (lua_type(lua, index) == LUA_TNUMBER) {
    *key = (riffle_value){.type = RIFFLE_FLOAT, .number = lua_tonumber(lua, index)};
  } else if (lua_type(lua, index) == LUA_TSTRING) {
    key->type = RIFFLE_STRING;
    key->text = lua_tolstring(lua, index, &key->length);
  } else if (lua_isboolean(lua, index)) {
    *key = *riffle_boolean(lua_toboolean(lua, index));
  } else if (to_boxed(lua, index)) {
    *key = *to_boxed(lua, index);
  }
  return key->type != RIFFLE_MAP;
}

static void count_unordered(lua_State *lua, int *unordered) {
  if (++*unordered > 1)
    refuse(lua, "a table with tables or functions as keys has no repeatable order; use a list");
}

static int compare_keys(const void *a, const void *b) {
  return value_order(&((const Key *)a)->value, &((const Key *)b)->value);
}

void push_sorted_keys(lua_State *lua, int index) {
  index = lua_absindex(lua, index);
  lua_newtable(lua);
  int unsorted = lua_gettop(lua);
  int count = 0;
  for (lua_pushnil(lua); lua_next(lua, index);) {
    lua_pop(lua, 1);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, unsorted, ++count);
  }
  Key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
  for (int i = 0, unordered = 0; i < count; i++) {
    lua_rawgeti(lua, unsorted, keys[i].place = i + 1);
    if (!read_key(lua, -1, &keys[i].value)) count_unordered(lua, &unordered);
    lua_pop(lua, 1);
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  lua_createtable(lua, count, 0);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(lua, unsorted, keys[i].place);
    lua_rawseti(lua, -2, i + 1);
  }
  lua_replace(lua, unsorted);
  lua_pop(lua, 1);
}

/* Each call looks at every key, so a loop is better written with `pairs`. */
static int sorted_next(lua_State *lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_settop(lua, 2);
  riffle_value last;
  riffle_value least;
  riffle_value key;
  read_key(lua, 2, &last);
  int unordered = 0;
  lua_pushnil(lua);
  for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
    if (!read_key(lua, -2, &key) && !lua_isnil(lua, 2)) count_unordered(lua, &unordered);
    if (!lua_isnil(lua, 2) && value_order(&key, &last) <= 0) continue;
    if (!lua_isnil(lua, 3) && value_order(&key, &least) >= 0) continue;
    least = key;
    lua_copy(lua, -2, 3);
  }
  if (lua_isnil(lua, 3)) return 1;
  lua_pushvalue(lua, 3);
  lua_rawget(lua, 1);
  return 2;
}

/* Upvalues: the sorted keys, and how many have been given. */
static int next_listed_key(lua_State *lua) {
  lua_Integer given = lua_tointeger(lua, lua_upvalueindex(2));
  luaL_checktype(lua, 1, LUA_TTABLE);
  do {
    lua_settop(lua, 1);
    if (lua_rawgeti(lua, lua_upvalueindex(1), ++given) == LUA_TNIL) return 1;
    lua_pushvalue(lua, -1);
  } while (lua_rawget(lua, 1) == LUA_TNIL);
  lua_pushinteger(lua, given);
  lua_replace(lua, lua_upvalueindex(2));
  return 2;
}

static int sorted_pairs(lua_State *lua) {
  if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 3);
    return 3;
  }
  luaL_checktype(lua, 1, LUA_TTABLE);
  push_sorted_keys(lua, 1);
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, next_listed_key, 2);
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

/* The stack of a sort. */
enum { LIST = 1, ORDER, FROM, TO };

static bool comes_before(lua_State *lua, lua_Integer a, lua_Integer b) {
  lua_pushvalue(lua, ORDER);
  lua_rawgeti(lua, FROM, a);
  lua_rawgeti(lua, FROM, b);
  if (!lua_isnil(lua, ORDER)) lua_call(lua, 2, 1);
  bool before = lua_isnil(lua, ORDER) ? lua_compare(lua, -2, -1, LUA_OPLT) : lua_toboolean(lua, -1);
  lua_settop(lua, TO);
  return before;
}

static void merge(lua_State *lua, lua_Integer start, lua_Integer middle, lua_Integer end) {
  for (lua_Integer left = start, right = middle, to = start; to < end; to++) {
    bool from_right = left == middle || (right < end && comes_before(lua, right, left));
    lua_rawgeti(lua, FROM, from_right ? right++ : left++);
    lua_rawseti(lua, TO, to);
  }
}

static int stable_sort(lua_State *lua) {
  luaL_checktype(lua, LIST, LUA_TTABLE);
  if (!lua_isnoneornil(lua, ORDER)) luaL_checktype(lua, ORDER, LUA_TFUNCTION);
  lua_settop(lua, ORDER);
  lua_Integer end = luaL_len(lua, LIST) + 1;
  lua_newtable(lua);
  lua_newtable(lua);
  for (lua_Integer i = 1; i < end; i++) {
    lua_geti(lua, LIST, i);
    lua_rawseti(lua, FROM, i);
  }
  for (lua_Integer width = 1; width < end - 1; width *= 2) {
    for (lua_Integer start = 1; start < end; start += 2 * width)
      merge(lua, start, MIN(start + width, end), MIN(start + 2 * width, end));
    lua_insert(lua, FROM);
  }
  for (lua_Integer i = 1; i < end; i++) {
    lua_rawgeti(lua, FROM, i);
    lua_seti(lua, LIST, i);
  }
  return 0;
}

void make_repeatable(lua_State *lua) {
  lua_register(lua, "next", sorted_next);
  lua_register(lua, "pairs", sorted_pairs);
  lua_getglobal(lua, "table");
  lua_pushcfunction(lua, stable_sort);
  lua_setfield(lua, -2, "sort");
  lua_pop(lua, 1);
  replace_random_and_clock(lua);
}
