/* math.random and the clock of `os`, made to depend on the schedule alone. */
#include "sim/actors/lua/binding.h"
#include "sim/base/timestamp.h"

#include <string.h>
#include <xxhash.h>

/* An actor's draw from at most this many values is a `choose`. */
enum { MAX_EXPLORED_DRAW = 16 };

static bool is_racing(const Job *job) {
  const Routine *routine = job->task.routine;
  return routine && (routine->kind == TASK_ACTOR || routine->kind == TASK_TRIGGER);
}

static riffle_db *own_handle(lua_State *lua) {
  LuaPosition position = position_at(lua, 1);
  return riffle_at(host_of(lua)->job->db, position.file, position.line);
}

/* Copies of an actor and deliveries of a trigger must not all draw the same "unique" number. */
static void seed_apart(lua_State *lua, Job *job) {
  const Routine *routine = job->task.routine;
  if (!routine) return;
  bool alone = routine->kind != TASK_TRIGGER && routine->copies == 1;
  const char *own = alone ? routine->title : riffle_new_id(own_handle(lua));
  job->random.state = XXH3_64bits(own, strlen(own));
}

static uint64_t roll(lua_State *lua) {
  Host *host = host_of(lua);
  RandomState *random = &host->job->random;
  if (!random->drawn && !random->seeded) seed_apart(lua, host->job);
  host->drew_fixed_numbers |= is_racing(host->job);
  random->drawn = true;
  random->state++;
  return XXH3_64bits(&random->state, sizeof random->state);
}

static int draw(lua_State *lua) {
  Host *host = host_of(lua);
  if (lua_gettop(lua) == 0) {
    lua_pushnumber(lua, (double)(roll(lua) >> 11) * 0x1p-53);
    return 1;
  }
  bool from_one = lua_gettop(lua) == 1;
  lua_Integer high = luaL_checkinteger(lua, from_one ? 1 : 2);
  lua_Integer low = from_one ? 1 : luaL_checkinteger(lua, 1);
  luaL_argcheck(lua, low <= high || (from_one && high == 0), 1, "interval is empty");
  uint64_t span = (uint64_t)high - (uint64_t)low;
  uint64_t offset = 0;
  if (span < MAX_EXPLORED_DRAW && is_racing(host->job) && !host->job->random.seeded)
    offset = (uint64_t)riffle_choose(own_handle(lua), (int)span + 1) - 1;
  else
    offset = span == UINT64_MAX ? roll(lua) : roll(lua) % (span + 1);
  uint64_t drawn = (uint64_t)low + offset;
  lua_pushinteger(lua, (lua_Integer)drawn);
  return 1;
}

static int seed(lua_State *lua) {
  double number = luaL_optnumber(lua, 1, 0);
  host_of(lua)->job->random =
      (RandomState){.state = XXH3_64bits(&number, sizeof number), .seeded = true};
  return 0;
}

static void push_now(lua_State *lua) {
  riffle_time now = host_of(lua)->job->db ? riffle_now(own_handle(lua)) : TIMESTAMP_SCENARIO_START;
  lua_pushinteger(lua, now / RIFFLE_SECOND);
}

static int call_original(lua_State *lua) {
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, 1);
  return 1;
}

static int tell_time(lua_State *lua) {
  if (!lua_isnoneornil(lua, 1)) return call_original(lua);
  push_now(lua);
  return 1;
}

static int tell_date(lua_State *lua) {
  if (lua_isnoneornil(lua, 2)) {
    lua_settop(lua, 1);
    push_now(lua);
  }
  return call_original(lua);
}

static int tell_processor_time(lua_State *lua) {
  lua_pushnumber(lua, 0);
  return 1;
}

static int refuse_exit(lua_State *lua) {
  refuse(lua, "a scenario cannot call os.exit");
}

static void replace(lua_State *lua, const char *library, const char *name, lua_CFunction function) {
  lua_getglobal(lua, library);
  lua_getfield(lua, -1, name);
  lua_pushcclosure(lua, function, 1);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

void replace_random_and_clock(lua_State *lua) {
  replace(lua, "math", "random", draw);
  replace(lua, "math", "randomseed", seed);
  replace(lua, "os", "time", tell_time);
  replace(lua, "os", "date", tell_date);
  replace(lua, "os", "clock", tell_processor_time);
  replace(lua, "os", "exit", refuse_exit);
}
