/* The Lua state, and its functions as a Program. Each job is a Lua thread of its own. */
#include "sim/actors/lua/marks.h"
#include "sim/base/embed.h"
#include "sim/stores/store.h"

#include <lualib.h>

EMBED_FILE(RACE_SOURCE, "sim/actors/lua/race.lua");

/* Hooks ------------------------------------------------------------------------------------- */

static void halt_here(lua_State *lua, G_GNUC_UNUSED lua_Debug *event) {
  SearchControl *control = host_of(lua)->control;
  LuaPosition position = position_at(lua, 0);
  control->finishing = false;
  control_may_continue(control);
  problem_locate(&control->problem, position.file, position.line);
  unwind(lua);
}

void host_interrupt(Host *host) {
  const Job *job = host->job;
  if (job) lua_sethook(job->thread, halt_here, LUA_MASKCOUNT, 1);
}

/* Called before each line and each return: a change that is seen now was made by the line before.
 */
static void watch_variables(lua_State *lua, lua_Debug *event) {
  Host *host = host_of(lua);
  if (snapshot_differs(lua, host->sealed, host->job->wrote_bulk)) {
    control_halt(host->control, STATUS_ERROR, host->watched_line.file, host->watched_line.line,
                 "%s changes %s, which is shared mutable state; keep state in local variables of "
                 "the function, or in the store",
                 host->job->task.routine->title, lua_tostring(lua, -1));
    unwind(lua);
  }
  host->watched_line = position_at(lua, event->event == LUA_HOOKRET);
}

/* Jobs -------------------------------------------------------------------------------------- */

static Job *job_new(Program *program) {
  Host *host = (Host *)program;
  Job *job = g_new0(Job, 1);
  job->thread = lua_newthread(host->lua);
  job->anchor = luaL_ref(host->lua, LUA_REGISTRYINDEX);
  job->serial = ++host->job_count;
  if (host->watch_next_job)
    lua_sethook(job->thread, watch_variables, LUA_MASKLINE | LUA_MASKRET, 0);
  return job;
}

static void job_free(Program *program, Job *job) {
  Host *host = (Host *)program;
  if (host->job == job) host->job = NULL;
  luaL_unref(host->lua, LUA_REGISTRYINDEX, job->anchor);
  g_free(job);
}

static void enter(Program *program, Job *job) {
  ((Host *)program)->job = job;
}

/* Whether the source could give an actor this name, in another scenario or under other settings. */
static bool may_name_actor(const Host *host, const char *name) {
  for (guint i = 0; i < host->sites->len; i++) {
    const Site *site = &g_array_index(host->sites, Site, i);
    for (size_t j = 0; j < site->count; j++) {
      if (!site->fields[j].is_data && g_strcmp0(site->fields[j].key, name) == 0) return true;
    }
  }
  return false;
}

/* A misspelt name would be nil, as is the result of an actor that returns nothing. */
static int read_missing_result(lua_State *lua) {
  const Routines *actors = &host_of(lua)->running->scenario.routines[TASK_ACTOR];
  const char *key = luaL_tolstring(lua, 2, NULL);
  const char *names[STORE_MAX_SESSIONS + 1] = {0};
  for (size_t i = 0; i < actors->count; i++) names[i] = actors->items[i].name;
  if (g_strv_contains(names, key) ||
      (globals_line_tests_field(host_of(lua), position_at(lua, 1), key) &&
       may_name_actor(host_of(lua), key)))
    return 0;
  refuse_unknown(lua, "actor in the results", key, names);
}

static int measure_results(lua_State *lua) {
  refuse(lua, "the results go by the actors' names, so their length is always 0; use pairs");
}

static void guard_results(lua_State *lua) {
  if (luaL_newmetatable(lua, "riffle.results")) {
    lua_pushcfunction(lua, read_missing_result);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, measure_results);
    lua_setfield(lua, -2, "__len");
  }
  lua_setmetatable(lua, -2);
}

static int call_routine(lua_State *lua) {
  Host *host = host_of(lua);
  Job *job = host->job;
  TaskKind kind = job->task.routine->kind;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, host->functions);
  lua_rawgeti(lua, -1, job->task.routine->handle);
  push_handle(lua, job->db);
  if (job->previous) push_handle(lua, job->previous);
  if (job->task.argument) push_value(lua, job->task.argument);
  if (job->task.argument && (kind == TASK_INVARIANT || kind == TASK_REACHABLE)) guard_results(lua);
  lua_call(lua, lua_gettop(lua) - 2, LUA_MULTRET);
  job->ending.silent = kind == TASK_OBSERVE && lua_gettop(lua) == 1;
  luaL_checkstack(lua, LUA_MINSTACK, NULL);
  lua_settop(lua, 3);
  if (kind != TASK_SETUP && kind != TASK_TRIGGER) job->ending.result = to_value(lua, -2, KEYS_ANY);
  if ((kind == TASK_INVARIANT || kind == TASK_ALWAYS) && !lua_isnil(lua, -1))
    job->ending.message = error_to_ending(lua, job).message;
  return 0;
}

static Ending call_protected(Job *job, lua_CFunction function) {
  lua_pushcfunction(job->thread, note_error);
  lua_pushcfunction(job->thread, function);
  return lua_pcall(job->thread, 0, 0, 1) == LUA_OK ? job->ending
                                                   : error_to_ending(job->thread, job);
}

static Ending run(Program *program, Job *job, Task task, riffle_db *db, riffle_db *previous) {
  if (task.routine->command) return run_command((Host *)program, task, db);
  job->task = task;
  job->db = db;
  job->previous = previous;
  job->error_position = (LuaPosition){task.routine->file, task.routine->line};
  return call_protected(job, call_routine);
}

/* Variables --------------------------------------------------------------------------------- */

static void unseal(Host *host) {
  luaL_unref(host->lua, LUA_REGISTRYINDEX, host->sealed);
  host->sealed = LUA_NOREF;
}

static void reset(Program *program) {
  Host *host = (Host *)program;
  if (host->sealed != LUA_NOREF && snapshot_differs(host->lua, host->sealed, true)) {
    const Scenario *scenario = &host->running->scenario;
    control_halt(host->control, STATUS_ERROR, scenario->file, scenario->line,
                 "an actor or a check changes %s, which is shared mutable state",
                 lua_tostring(host->lua, -1));
    lua_pop(host->lua, 1);
  }
  unseal(host);
  host->watch_next_job = false;
  if (host->before_setup == LUA_NOREF)
    host->before_setup = snapshot_take(host->lua);
  else
    snapshot_restore(host->lua, host->before_setup);
}

static void seal(Program *program) {
  Host *host = (Host *)program;
  unseal(host);
  host->sealed = snapshot_take(host->lua);
}

static bool variables_changed(Program *program) {
  Host *host = (Host *)program;
  const bool whole = host->job && host->job->wrote_bulk;
  if (host->sealed == LUA_NOREF || !snapshot_differs(host->lua, host->sealed, whole)) return false;
  lua_pop(host->lua, 1);
  snapshot_restore(host->lua, host->sealed);
  host->watch_next_job = true;
  return true;
}

static void assumptions(Program *program, GPtrArray *sentences) {
  const Host *host = (Host *)program;
  if (host->commands) commands_assumptions(host->commands, sentences);
  if (!host->drew_fixed_numbers) return;
  g_ptr_array_add(sentences,
                  host->running->scenario.assume & ASSUME_ONE_DRAW
                      ? "math.random gives one fixed sequence; db:choose explores all"
                      : "math.random over more than 16 values gives a fixed one, and at most both "
                        "ends besides; db:choose explores all");
}

/* The host ---------------------------------------------------------------------------------- */

Host *host_new(riffle_pool *pool, SearchControl *control, const char *const *settings) {
  static const ProgramMethods METHODS = {.job_new = job_new,
                                         .job_free = job_free,
                                         .enter = enter,
                                         .run = run,
                                         .reset = reset,
                                         .seal = seal,
                                         .variables_changed = variables_changed,
                                         .assumptions = assumptions};
  lua_State *lua = luaL_newstate();
  if (!lua) g_error("out of memory");
  Host *host = g_new(Host, 1);
  *(Host **)lua_getextraspace(lua) = host;
  lua_newtable(lua);
  *host = (Host){.program = {.methods = &METHODS, .files_read = g_hash_table_new(NULL, NULL)},
                 .lua = lua,
                 .pool = pool,
                 .control = control,
                 .declarations = g_ptr_array_new(),
                 .declarations_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                 .sites = g_array_new(FALSE, FALSE, sizeof(Site)),
                 .global_uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .settings_read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .functions = luaL_ref(lua, LUA_REGISTRYINDEX),
                 .before_setup = LUA_NOREF,
                 .sealed = LUA_NOREF};
  luaL_openlibs(lua);
  make_repeatable(lua);
  watch_table_functions(lua);
  open_errors(lua);
  open_handles(lua);
  open_library(lua, settings);
  return host;
}

void host_end_processes(Host *host) {
  commands_free(g_steal_pointer(&host->commands));
}

void host_free(Host *host) {
  if (!host) return;
  host_end_processes(host);
  /* Finalisers may run, and need a job to run in. */
  Job last = {.thread = host->lua};
  host->job = &last;
  lua_close(host->lua);
  g_ptr_array_unref(host->declarations);
  g_hash_table_unref(host->declarations_by_name);
  g_array_unref(host->sites);
  g_hash_table_unref(host->global_uses);
  g_hash_table_unref(host->settings_read);
  g_hash_table_unref(host->modules);
  g_hash_table_unref(host->program.files_read);
  g_free(host);
}

static bool has_field(lua_State *lua, int table, const char *key) {
  bool found = false;
  for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1))
    found |= lua_type(lua, -2) == LUA_TSTRING && !g_ascii_strcasecmp(lua_tostring(lua, -2), key);
  return found;
}

static bool looks_like_scenario(lua_State *lua, int index) {
  return lua_istable(lua, index) && has_field(lua, index, "actors") &&
         (has_field(lua, index, "store") || has_field(lua, index, "name"));
}

/* Whether the value at index 1 looks like a scenario, or holds one. */
static bool returned_scenario(lua_State *lua) {
  bool found = looks_like_scenario(lua, 1);
  for (lua_pushnil(lua); !found && lua_istable(lua, 1) && lua_next(lua, 1); lua_pop(lua, 1))
    found = looks_like_scenario(lua, lua_gettop(lua));
  return found;
}

static int run_file(lua_State *lua) {
  const Host *host = host_of(lua);
  load_chunk(lua, host->path);
  lua_call(lua, 0, 1);
  if (host->declarations->len == 0 && returned_scenario(lua))
    refuse_at(lua, (LuaPosition){host->path, 1},
              "the file returns what looks like a scenario, but never calls riffle.scenario");
  refuse_late_keys(lua);
  refuse_unfilled_invariants(lua);
  /* A collection that was nearly due would otherwise fall on each scenario's fork. */
  lua_gc(lua, LUA_GCCOLLECT);
  return 0;
}

static int run_race(lua_State *lua) {
  if (luaL_loadbufferx(lua, RACE_SOURCE, strlen(RACE_SOURCE), "=race", "t") != LUA_OK)
    lua_error(lua);
  push_value(lua, host_of(lua)->job->task.argument);
  lua_call(lua, 1, 0);
  return 0;
}

bool host_load(Host *host, const char *path, const riffle_value *race) {
  host->is_race = race;
  host->path = riffle_string(host->pool, path)->text;
  Job *job = host->job = job_new(&host->program);
  job->error_position.file = host->path;
  control_begin(host->control, ACTIVITY_USER_CODE, "the file", host->path, 1);
  job->task.argument = race;
  Ending ending = call_protected(job, race ? run_race : run_file);
  control_end(host->control);
  job_free(&host->program, job);
  if (ending.kind != ENDING_RETURNED)
    control_halt(host->control, STATUS_ERROR, ending.file, ending.line, "%s", ending.message->text);
  return !host->control->halt;
}

const GPtrArray *host_declarations(const Host *host) {
  return host->declarations;
}

Declaration *host_find(const Host *host, const char *name) {
  return g_hash_table_lookup(host->declarations_by_name, name);
}

Program *host_program(Host *host, const Declaration *declaration) {
  host->running = declaration;
  return &host->program;
}

GHashTable *host_settings_read(const Host *host) {
  return host->settings_read;
}

GHashTable *host_modules(const Host *host) {
  return host->modules;
}
