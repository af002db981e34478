/* math.random and the clock of `os`, made to depend on the schedule alone. */
#include "sim/actors/lua/binding.h"
#include "sim/base/timestamp.h"
#include "sim/client/handle.h"

#include <string.h>
#include <xxhash.h>

/* An actor's draw from at most this many values is a `choose`. */
enum { MAX_EXPLORED_DRAW = 16 };
/* From at most this many, both ends are tried too. More are taken to be a unique code. */
enum { MAX_VALUES_WITH_ENDS = 10000, MAX_VARIED_AT_ONE_PLACE = 2 };

typedef enum Draw { DRAW_USUAL = 1, DRAW_LOW, DRAW_HIGH } Draw;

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

static uint64_t hash_of_call_stack(lua_State *lua) {
  uint64_t hash = 0;
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame); level++) {
    lua_getinfo(lua, "l", &frame);
    hash = XXH3_64bits_withSeed(&frame.currentline, sizeof frame.currentline, hash);
  }
  return hash;
}

/*
 * Only the first draws at one place vary. A code that is drawn a letter at a time then stays
 * unique, and a loop that draws until it finds a free value comes to an end.
 */
static Draw choose_draw(lua_State *lua) {
  const Host *host = host_of(lua);
  RandomState *random = &host->job->random;
  if (!is_racing(host->job) || random->seeded || host->running->scenario.assume & ASSUME_ONE_DRAW)
    return DRAW_USUAL;
  const uint64_t place = hash_of_call_stack(lua);
  size_t earlier = 0;
  for (size_t i = 0; i < random->varied_count; i++) earlier += random->varied[i] == place;
  if (earlier == MAX_VARIED_AT_ONE_PLACE || random->varied_count == MAX_VARIED_DRAWS)
    return DRAW_USUAL;
  random->varied[random->varied_count++] = place;
  return (Draw)handle_draw(own_handle(lua), "math.random", DRAW_HIGH);
}

/* The ends of a float are narrow bands, so that tokens made from two floats still differ. */
static double draw_float(lua_State *lua) {
  const double usual = (double)(roll(lua) >> 11) * 0x1p-53;
  switch (choose_draw(lua)) {
  case DRAW_LOW: return usual / MAX_VALUES_WITH_ENDS;
  case DRAW_HIGH: return 1 - 0x1p-53 - usual / MAX_VALUES_WITH_ENDS;
  default: return usual;
  }
}

/* From 0 to `span`. */
static uint64_t draw_offset(lua_State *lua, uint64_t span) {
  const Job *job = host_of(lua)->job;
  if (span < MAX_EXPLORED_DRAW && is_racing(job) && !job->random.seeded)
    return (uint64_t)riffle_choose(own_handle(lua), (int)span + 1) - 1;
  const uint64_t usual = span == UINT64_MAX ? roll(lua) : roll(lua) % (span + 1);
  switch (span < MAX_VALUES_WITH_ENDS ? choose_draw(lua) : DRAW_USUAL) {
  case DRAW_LOW: return 0;
  case DRAW_HIGH: return span;
  default: return usual;
  }
}

static int draw(lua_State *lua) {
  if (lua_gettop(lua) == 0) {
    lua_pushnumber(lua, draw_float(lua));
    return 1;
  }
  bool from_one = lua_gettop(lua) == 1;
  lua_Integer high = luaL_checkinteger(lua, from_one ? 1 : 2);
  lua_Integer low = from_one ? 1 : luaL_checkinteger(lua, 1);
  luaL_argcheck(lua, low <= high || (from_one && high == 0), 1, "interval is empty");
  uint64_t drawn = (uint64_t)low + draw_offset(lua, (uint64_t)high - (uint64_t)low);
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
