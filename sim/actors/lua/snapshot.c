/*
 * A copy of every table and upvalue that the scenario's functions can reach. A snapshot is a list
 * with one record for each such object:
 *
 *   OBJECT   the table, or the Lua function
 *   COPY     its entries, or its upvalues by number
 *   COUNT    how many those are
 *   NAME     the key or variable by which it was reached
 *   META     a table's metatable, or false
 *
 * Variables are compared after each new step of an actor, so that has to be cheap. Large tables,
 * and the tables in them, are *bulk*. Bulk is compared only after a job has been seen to write to
 * it, through a mark or a function of Lua's library, and once more when the search ends. The list
 * has the set of bulk tables under BULK, and the places of the other records under LIGHT.
 */
#include "sim/actors/lua/binding.h"

#include <math.h>

enum { OBJECT = 1, COPY, COUNT, NAME, META, RECORD_LENGTH = META, STACK_NEEDED = 16 };
enum { BULK = -1, LIGHT = -2 };
/* In entries: of one table that is not bulk, and of all such tables together. */
enum { MAX_LIGHT_TABLE = 64, MAX_LIGHT_TOTAL = 1000 };

typedef struct Census {
  lua_State *lua;
  int list;
  int seen;
  int bulk;
  int light;
  lua_Integer length;
  lua_Integer light_total;
} Census;

/* Adds the value on top of the stack, if it is a new object, and pops it. */
static void reach(Census *census, const char *name) {
  lua_State *lua = census->lua;
  bool object = lua_istable(lua, -1) || (lua_isfunction(lua, -1) && !lua_iscfunction(lua, -1));
  lua_pushvalue(lua, -1);
  if (!object || lua_rawget(lua, census->seen) != LUA_TNIL) {
    lua_pop(lua, 2);
    return;
  }
  lua_pushvalue(lua, -2);
  lua_pushboolean(lua, true);
  lua_rawset(lua, census->seen);
  lua_pop(lua, 1);
  lua_rawseti(lua, census->list, census->length + OBJECT);
  lua_pushstring(lua, name);
  lua_rawseti(lua, census->list, census->length + NAME);
  census->length += RECORD_LENGTH;
}

static lua_Integer copy_table(Census *census, int object, const char *name) {
  lua_State *lua = census->lua;
  lua_Integer count = 0;
  for (lua_pushnil(lua); lua_next(lua, object); count++) {
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, object + 1);
    reach(census, lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : name);
    lua_pushvalue(lua, -1);
    reach(census, name);
  }
  return count;
}

static lua_Integer copy_upvalues(Census *census, int object) {
  lua_State *lua = census->lua;
  int count = 0;
  for (const char *name; (name = lua_getupvalue(lua, object, count + 1));) {
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, object + 1, ++count);
    reach(census, name);
  }
  return count;
}

static void push_metatable(lua_State *lua, int object) {
  if (!lua_getmetatable(lua, object)) lua_pushboolean(lua, false);
}

static bool is_bulk(const Census *census, int object) {
  lua_pushvalue(census->lua, object);
  bool bulk = lua_rawget(census->lua, census->bulk) != LUA_TNIL;
  lua_pop(census->lua, 1);
  return bulk;
}

static void make_bulk(const Census *census, lua_Integer record) {
  lua_State *lua = census->lua;
  lua_pushboolean(lua, lua_rawgeti(lua, census->list, record + OBJECT) == LUA_TTABLE);
  if (lua_toboolean(lua, -1))
    lua_rawset(lua, census->bulk);
  else
    lua_pop(lua, 2);
}

/* Files the record as light, or as bulk with all that it was the first to reach, from `reached`. */
static void classify(Census *census, lua_Integer record, lua_Integer count, lua_Integer reached) {
  lua_State *lua = census->lua;
  const bool table = lua_rawgeti(lua, census->list, record + OBJECT) == LUA_TTABLE;
  /* The globals come first. No mark sees a write to them, nor to an upvalue. */
  const bool bulk = table && record > 0 &&
                    (count > MAX_LIGHT_TABLE || census->light_total > MAX_LIGHT_TOTAL ||
                     is_bulk(census, lua_gettop(lua)));
  lua_pop(lua, 1);
  if (bulk) {
    make_bulk(census, record);
    for (; reached < census->length; reached += RECORD_LENGTH) make_bulk(census, reached);
    return;
  }
  census->light_total += count + 1;
  lua_pushinteger(lua, record);
  lua_rawseti(lua, census->light, (lua_Integer)lua_rawlen(lua, census->light) + 1);
}

static void copy_object(Census *census, lua_Integer record) {
  lua_State *lua = census->lua;
  lua_rawgeti(lua, census->list, record + NAME);
  const char *name = lua_tostring(lua, -1);
  bool table = lua_rawgeti(lua, census->list, record + OBJECT) == LUA_TTABLE;
  int object = lua_gettop(lua);
  lua_newtable(lua);
  const lua_Integer reached = census->length;
  const lua_Integer count =
      table ? copy_table(census, object, name) : copy_upvalues(census, object);
  classify(census, record, count, reached);
  lua_pushinteger(lua, count);
  lua_rawseti(lua, census->list, record + COUNT);
  lua_rawseti(lua, census->list, record + COPY);
  push_metatable(lua, object);
  lua_pushvalue(lua, -1);
  lua_rawseti(lua, census->list, record + META);
  reach(census, name);
  lua_pop(lua, 2);
}

static void reach_routines(Census *census) {
  lua_State *lua = census->lua;
  const Routines *all = host_of(lua)->running->scenario.routines;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, host_of(lua)->functions);
  for (const Routines *kind = all; kind < all + TASK_KINDS; kind++) {
    for (size_t i = 0; i < kind->count; i++) {
      lua_rawgeti(lua, -1, kind->items[i].handle);
      reach(census, "the scenario");
    }
  }
  lua_pop(lua, 1);
}

int snapshot_take(lua_State *lua) {
  luaL_checkstack(lua, STACK_NEEDED, NULL);
  const int list = lua_gettop(lua) + 1;
  Census census = {.lua = lua, .list = list, .seen = list + 1, .bulk = list + 2, .light = list + 3};
  while (lua_gettop(lua) < census.light) lua_newtable(lua);
  lua_pushglobaltable(lua);
  reach(&census, "_G");
  reach_routines(&census);
  lua_pushliteral(lua, "");
  push_metatable(lua, -1);
  reach(&census, "getmetatable \"\"");
  lua_pop(lua, 1);
  for (lua_Integer record = 0; record < census.length; record += RECORD_LENGTH)
    copy_object(&census, record);
  lua_rawseti(lua, list, LIGHT);
  lua_rawseti(lua, list, BULK);
  lua_pop(lua, 1);
  return luaL_ref(lua, LUA_REGISTRYINDEX);
}

/* Compares the two values on top of the stack, and pops them. */
static bool pop_same(lua_State *lua) {
  bool same = lua_rawequal(lua, -1, -2) ||
              (lua_type(lua, -1) == LUA_TNUMBER && lua_type(lua, -2) == LUA_TNUMBER &&
               isnan(lua_tonumber(lua, -1)) && isnan(lua_tonumber(lua, -2)));
  lua_pop(lua, 2);
  return same;
}

/* These two find the object at `object` and its copy after it. If they differ, they push a name. */

static bool upvalues_differ(lua_State *lua, int object, lua_Integer count) {
  for (int i = 1; i <= count; i++) {
    const char *name = lua_getupvalue(lua, object, i);
    lua_rawgeti(lua, object + 1, i);
    if (!pop_same(lua)) return lua_pushfstring(lua, "the variable '%s'", name);
  }
  return false;
}

static bool table_differs(lua_State *lua, int list, lua_Integer record, lua_Integer count) {
  const int object = list + 1;
  lua_pushnil(lua);
  for (; lua_next(lua, object); count--) {
    lua_pushvalue(lua, -2);
    lua_rawget(lua, object + 1);
    if (pop_same(lua)) continue;
    if (record == 0 && lua_type(lua, -1) == LUA_TSTRING)
      return lua_pushfstring(lua, "the global '%s'", lua_tostring(lua, -1));
    count = -1;
    break;
  }
  push_metatable(lua, object);
  lua_rawgeti(lua, list, record + META);
  if (pop_same(lua) && count == 0) return false;
  lua_rawgeti(lua, list, record + NAME);
  return lua_pushfstring(lua, "the table '%s'", lua_tostring(lua, -1));
}

/* Leaves the list, the object and its copy on the stack. False after the last record. */
static bool open_record(lua_State *lua, int list, lua_Integer record, lua_Integer *count) {
  lua_settop(lua, list);
  if (lua_rawgeti(lua, list, record + OBJECT) == LUA_TNIL) return false;
  lua_rawgeti(lua, list, record + COPY);
  lua_rawgeti(lua, list, record + COUNT);
  *count = lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  return true;
}

static int open_snapshot(lua_State *lua, int snapshot) {
  luaL_checkstack(lua, STACK_NEEDED, NULL);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, snapshot);
  return lua_gettop(lua);
}

/* The place of the nth record that is not bulk, from 0; past the last, a place with no record. */
static lua_Integer light_record(lua_State *lua, int list, lua_Integer n) {
  lua_settop(lua, list);
  lua_rawgeti(lua, list, LIGHT);
  return lua_rawgeti(lua, -1, n + 1) == LUA_TNIL ? -OBJECT : lua_tointeger(lua, -1);
}

bool snapshot_differs(lua_State *lua, int snapshot, bool whole) {
  int list = open_snapshot(lua, snapshot);
  bool differs = false;
  lua_Integer count = 0;
  for (lua_Integer n = 0; !differs; n++) {
    const lua_Integer record = whole ? n * RECORD_LENGTH : light_record(lua, list, n);
    if (!open_record(lua, list, record, &count)) break;
    differs = lua_istable(lua, list + 1) ? table_differs(lua, list, record, count)
                                         : upvalues_differ(lua, list + 1, count);
  }
  lua_replace(lua, list);
  lua_settop(lua, list - !differs);
  return differs;
}

static void restore_table(lua_State *lua, int object) {
  for (lua_pushnil(lua); lua_next(lua, object); lua_rawset(lua, object)) {
    lua_copy(lua, -2, -1);
    lua_pushnil(lua);
  }
  for (lua_pushnil(lua); lua_next(lua, object + 1); lua_rawset(lua, object)) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
  }
}

void snapshot_restore(lua_State *lua, int snapshot) {
  int list = open_snapshot(lua, snapshot);
  lua_Integer count = 0;
  for (lua_Integer record = 0; open_record(lua, list, record, &count); record += RECORD_LENGTH) {
    if (lua_istable(lua, list + 1)) {
      restore_table(lua, list + 1);
      if (lua_rawgeti(lua, list, record + META) != LUA_TTABLE) lua_pushnil(lua);
      lua_setmetatable(lua, list + 1);
      continue;
    }
    for (int i = 1; i <= count; i++) {
      lua_rawgeti(lua, list + 2, i);
      lua_setupvalue(lua, list + 1, i);
    }
  }
  lua_settop(lua, list - 1);
}

void snapshot_note_write(lua_State *lua, int index) {
  const Host *host = host_of(lua);
  if (host->sealed == LUA_NOREF || !lua_istable(lua, index)) return;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, host->sealed);
  lua_rawgeti(lua, -1, BULK);
  lua_pushvalue(lua, index);
  host->job->wrote_bulk |= lua_rawget(lua, -2) != LUA_TNIL;
  lua_pop(lua, 3);
}

/* Its upvalue is a C function that changes its first argument, or like table.move its fifth. */
static int call_writer(lua_State *lua) {
  snapshot_note_write(lua, lua_istable(lua, 5) ? 5 : 1);
  return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void watch_table_functions(lua_State *lua) {
  static const char *const WRITERS[][2] = {{"table", "insert"}, {"table", "remove"},
                                           {"table", "move"},   {"table", "sort"},
                                           {"_G", "rawset"},    {"_G", "setmetatable"}};
  for (size_t i = 0; i < G_N_ELEMENTS(WRITERS); i++) {
    lua_getglobal(lua, WRITERS[i][0]);
    lua_getfield(lua, -1, WRITERS[i][1]);
    lua_pushcclosure(lua, call_writer, 1);
    lua_setfield(lua, -2, WRITERS[i][1]);
    lua_pop(lua, 1);
  }
}
