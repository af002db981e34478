/* riffle.scenario: from a Lua table to a Declaration, refusing whatever is unknown or out of place.
 */
#include "sim/actors/lua/binding.h"
#include "sim/base/pool.h"
#include "sim/search/semantics/checker.h"

#include <string.h>

enum { TABLE = 1, MAX_FAULTS = 100 };

const char *const ISOLATION_NAMES[] = {"read committed", "repeatable read", "serializable", NULL};

static const char *const STORE_NAMES[] = {"postgres", "firestore", NULL};

static const struct {
  const char *key;
  const char *noun;
} KINDS[TASK_KINDS] = {[TASK_SETUP] = {"setup", NULL},
                       [TASK_ACTOR] = {"actors", "actor"},
                       [TASK_TRIGGER] = {"triggers", "trigger"},
                       [TASK_INVARIANT] = {"invariants", "invariant"},
                       [TASK_ALWAYS] = {"always", "always check"},
                       [TASK_REACHABLE] = {"reachable", "reachable check"},
                       [TASK_OBSERVE] = {"observe", NULL}};

int declare_times(lua_State *lua) {
  lua_Integer count = check_integer(lua, 1, "the count of riffle.times", 1, STORE_MAX_SESSIONS);
  if (!luaL_testudata(lua, 2, META_COMMAND))
    check_type(lua, 2, "the actor of riffle.times", LUA_TFUNCTION);
  *(uint32_t *)lua_newuserdatauv(lua, sizeof(uint32_t), 1) = (uint32_t)count;
  luaL_newmetatable(lua, META_TIMES);
  lua_setmetatable(lua, -2);
  lua_pushvalue(lua, 2);
  lua_setiuservalue(lua, -2, 1);
  return 1;
}

/* Pushes the scenario's field, and says whether it is there. */
static bool has(lua_State *lua, const char *key) {
  lua_settop(lua, TABLE);
  return lua_getfield(lua, TABLE, key) != LUA_TNIL;
}

static void need(lua_State *lua, const char *key) {
  if (!has(lua, key)) refuse(lua, "a scenario needs `%s`", key);
}

/* The index of the field's word among `words`, or 0 if the field is absent. */
static int read_word(lua_State *lua, const char *key, const char *const *words) {
  if (!has(lua, key)) return 0;
  const char *word = check_text(lua, -1, key);
  for (int i = 0; words[i]; i++) {
    if (strcmp(word, words[i]) == 0) return i;
  }
  refuse_unknown(lua, key, word, words);
}

/* Completes the routine from the function on top of the stack, which it pops. */
static void read_routine(lua_State *lua, Routine *routine, const Scenario *scenario) {
  const uint32_t *copies = luaL_testudata(lua, -1, META_TIMES);
  routine->many = copies && routine->kind == TASK_ACTOR;
  routine->copies = routine->many ? *copies : 1;
  if (routine->many) {
    lua_getiuservalue(lua, -1, 1);
    lua_remove(lua, -2);
  }
  const LuaCommand *command = luaL_testudata(lua, -1, META_COMMAND);
  if (command && routine->kind == TASK_ACTOR) {
    routine->command = command->command;
    routine->multiplexed = true;
    routine->file = command->position.file;
    routine->line = command->position.line;
    lua_pop(lua, 1);
    return;
  }
  if (command) refuse(lua, "only an actor can be a program, not %s", routine->title);
  if (luaL_testudata(lua, -1, META_SERVER))
    refuse(lua,
           "%s is a server; an actor is one request to it, as in server:request { path = \"/\" }",
           routine->title);
  check_type(lua, -1, routine->title, LUA_TFUNCTION);
  lua_Debug function;
  lua_pushvalue(lua, -1);
  lua_getinfo(lua, ">Su", &function);
  routine->ignores_results = function.nparams < 2 && !function.isvararg;
  bool in_file = *function.source == '@';
  routine->file =
      in_file ? riffle_string(host_of(lua)->pool, function.source + 1)->text : scenario->file;
  routine->line = in_file ? function.linedefined : scenario->line;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, host_of(lua)->functions);
  lua_insert(lua, -2);
  routine->handle = (int)lua_rawlen(lua, -2) + 1;
  lua_rawseti(lua, -2, routine->handle);
  lua_pop(lua, 1);
}

static Routines read_routines(lua_State *lua, TaskKind kind, const Scenario *scenario) {
  Arena *arena = pool_arena(host_of(lua)->pool);
  const char *key = KINDS[kind].key;
  if (!has(lua, key)) return (Routines){0};
  if (!KINDS[kind].noun) {
    Routine *routine = ARENA_NEW(arena, Routine, 1);
    *routine = (Routine){.kind = kind, .name = key, .title = key};
    read_routine(lua, routine, scenario);
    return (Routines){routine, 1};
  }
  check_type(lua, -1, key, LUA_TTABLE);
  int table = lua_gettop(lua);
  if (lua_getmetatable(lua, table))
    refuse(lua, "`%s` must be a plain table: what its metatable adds would be left out", key);
  check_written(lua, table, TABLE_OF_ROUTINES);
  push_sorted_keys(lua, table);
  size_t count = lua_rawlen(lua, -1);
  Routine *routines = ARENA_NEW(arena, Routine, count);
  for (size_t i = 0; i < count; i++) {
    if (lua_rawgeti(lua, table + 1, (lua_Integer)i + 1) != LUA_TSTRING || !lua_rawlen(lua, -1))
      refuse(lua, "`%s` must map names to functions, as in { name = function(db) ... end }", key);
    const char *name = check_text(lua, -1, "a name");
    routines[i] = (Routine){.kind = kind,
                            .index = i,
                            .name = name,
                            .title = arena_format(arena, "%s '%s'", KINDS[kind].noun, name)};
    lua_rawget(lua, table);
    read_routine(lua, &routines[i], scenario);
  }
  return (Routines){routines, count};
}

static void read_faults(lua_State *lua, Declaration *declaration) {
  /* In the order of Fault. */
  static const char *const KEYS[] = {"aborts", "lost_replies", "crashes", "redeliveries", NULL};
  if (!has(lua, "faults")) return;
  check_keys(lua, TABLE + 1, "faults", KEYS);
  check_written(lua, TABLE + 1, TABLE_OF_BUDGETS);
  for (int i = 0; KEYS[i]; i++) {
    if (lua_getfield(lua, TABLE + 1, KEYS[i]) == LUA_TNIL) continue;
    const int fault = FAULT_ABORT + i;
    declaration->scenario.faults[fault] = (uint8_t)check_integer(lua, -1, KEYS[i], 0, MAX_FAULTS);
    declaration->states_redeliveries |= fault == FAULT_REDELIVERY;
  }
}

static void read_assumptions(lua_State *lua, Scenario *scenario) {
  if (!has(lua, "assume")) return;
  const riffle_value *names = to_value(lua, -1, KEYS_ANY);
  if (!riffle_is(names, RIFFLE_LIST) && !(riffle_is(names, RIFFLE_MAP) && names->length == 0))
    refuse(lua, "`assume` must be a list of names, as in { \"key order\" }");
  for (size_t i = 0; i < names->length; i++) {
    const char *name = riffle_as_string(names->items[i], "");
    int bit = 0;
    while (NARROWING_NAMES[bit] && strcmp(NARROWING_NAMES[bit], name) != 0) bit++;
    if (!NARROWING_NAMES[bit]) refuse_unknown(lua, "assumption", name, NARROWING_NAMES);
    scenario->assume |= 1U << bit;
  }
}

static void read_expectation(lua_State *lua, Scenario *scenario) {
  static const char *const KEYS[] = {"violation", "message", NULL};
  if (!has(lua, "expect")) return;
  check_keys(lua, TABLE + 1, "expect", KEYS);
  if (lua_getfield(lua, TABLE + 1, "message") != LUA_TNIL)
    scenario->expected_message = check_text(lua, -1, "the expected message");
  lua_getfield(lua, TABLE + 1, "violation");
  const riffle_value *names = to_value(lua, -1, KEYS_ANY);
  if (!riffle_is(names, RIFFLE_LIST) || !names->length)
    names = RIFFLE_LIST_OF(host_of(lua)->pool, names);
  for (size_t i = 0; i < names->length; i++) {
    const char *name = riffle_as_string(names->items[i], NULL);
    if (!name) refuse(lua, "`expect` needs `violation`: a name, or a list of names");
    if (strcmp(name, UNCAUGHT_ERROR) == 0 &&
        !(scenario->expected_message && *scenario->expected_message))
      refuse(lua, "to expect an uncaught error, give its `message` too");
  }
  scenario->expected = names;
}

static void read_store(lua_State *lua, Declaration *declaration) {
  static const char *const GRANULARITIES[] = {"statement", "row", NULL};
  static const char *const CONCURRENCIES[] = {"pessimistic", "optimistic", NULL};
  static const char *const OWN_KEYS[][4] = {
      [RIFFLE_POSTGRES] = {"isolation", "granularity"},
      [RIFFLE_FIRESTORE] = {"concurrency", "rules", "triggers"}};
  need(lua, "store");
  declaration->store = (riffle_store)read_word(lua, "store", STORE_NAMES);
  riffle_store other = declaration->store == RIFFLE_POSTGRES ? RIFFLE_FIRESTORE : RIFFLE_POSTGRES;
  for (const char *const *key = OWN_KEYS[other]; *key; key++) {
    if (has(lua, *key)) refuse(lua, "`%s` is only for store = \"%s\"", *key, STORE_NAMES[other]);
  }
  declaration->isolation = read_word(lua, "isolation", ISOLATION_NAMES);
  if (has(lua, "granularity"))
    declaration->granularity =
        read_word(lua, "granularity", GRANULARITIES) ? GRANULARITY_ROW : GRANULARITY_STATEMENT;
  declaration->optimistic = read_word(lua, "concurrency", CONCURRENCIES);
  if (has(lua, "rules"))
    declaration->rules_path = path_beside(host_of(lua), check_text(lua, -1, "rules"));
}

static void check_actors(lua_State *lua, const Routines *actors) {
  size_t total = 0;
  for (const Routine *actor = actors->items; actor < actors->items + actors->count; actor++) {
    total += actor->copies;
    for (size_t i = 0; actor->many && i < actors->count; i++) {
      const char *other = actors->items[i].name;
      if (g_str_has_prefix(other, actor->name) && other[strlen(actor->name)] == '#')
        refuse(lua, "the name '%s' is kept for the copies of %s", other, actor->title);
    }
  }
  if (total == 0) refuse(lua, "a scenario needs at least one actor in `actors`");
  if (total > STORE_MAX_SESSIONS)
    refuse(lua, "%zu actors are over the limit of %d", total, STORE_MAX_SESSIONS);
}

/* A violation is known by its name alone, so no two checks may share one. */
static void check_names(lua_State *lua, const Scenario *scenario) {
  static const char *const BUILT_IN[] = {UNCAUGHT_ERROR, STUCK, NOT_SERIAL, NULL};
  const Routines *always = &scenario->routines[TASK_ALWAYS];
  for (TaskKind kind = TASK_INVARIANT; kind <= TASK_ALWAYS; kind++) {
    for (size_t i = 0; i < scenario->routines[kind].count; i++) {
      const char *name = scenario->routines[kind].items[i].name;
      bool taken = g_strv_contains(BUILT_IN, name) || g_str_has_prefix(name, UNREACHED);
      for (size_t j = 0; kind == TASK_INVARIANT && j < always->count; j++)
        taken |= always->items[j].name == name;
      if (taken) refuse(lua, "another violation is already named '%s'", name);
    }
  }
  const Declaration *other = host_find(host_of(lua), scenario->name);
  if (other)
    refuse(lua, "the scenario on line %d is already named '%s'", other->scenario.line,
           scenario->name);
}

int declare_scenario(lua_State *lua) {
  static const char *const KEYS[] = {
      "name",        "store",   "actors",   "setup",  "invariants", "always",
      "reachable",   "observe", "serial",   "expect", "isolation",  "granularity",
      "concurrency", "rules",   "triggers", "faults", "assume",     NULL};
  Host *host = host_of(lua);
  if (host->running) refuse(lua, "a scenario cannot be declared while one runs");
  check_keys(lua, TABLE, "scenario", KEYS);
  check_written(lua, TABLE, TABLE_OF_SECTIONS);
  Declaration *declaration = ARENA_NEW(pool_arena(host->pool), Declaration, 1);
  Scenario *scenario = &declaration->scenario;
  need(lua, "name");
  scenario->name = check_text(lua, -1, "a scenario's name");
  scenario->file = host->path;
  /* The line is that of the scenario's own file, even if a helper module makes the call. */
  for (int level = 1; level < LUA_MINSTACK && !scenario->line; level++) {
    LuaPosition position = position_at(lua, level);
    if (position.file == host->path) scenario->line = position.line;
  }
  read_store(lua, declaration);
  for (TaskKind kind = 0; kind < TASK_KINDS; kind++)
    scenario->routines[kind] = read_routines(lua, kind, scenario);
  read_faults(lua, declaration);
  read_assumptions(lua, scenario);
  read_expectation(lua, scenario);
  if (has(lua, "serial")) check_type(lua, -1, "serial", LUA_TBOOLEAN);
  scenario->serial = lua_toboolean(lua, -1);
  check_actors(lua, &scenario->routines[TASK_ACTOR]);
  check_names(lua, scenario);
  g_ptr_array_add(host->declarations, declaration);
  g_hash_table_insert(host->declarations_by_name, (void *)scenario->name, declaration);
  return 0;
}
