/* The handle in Lua: the methods that every store has, and PostgreSQL's. */
#include "sim/actors/lua/binding.h"

#include <string.h>

enum { MAX_ATTEMPTS = 1000, MAX_FRAMES = 200 };

/* While work runs, the stack holds the handle, the function, and then the latest attempt's end. */
enum { WORK_FUNCTION = 2, WORK_HANDLER, WORK_RAISED, WORK_RESULTS };

typedef struct Handle {
  riffle_db *db;
  uint64_t job;
  bool only_counts;
} Handle;

void push_handle(lua_State *lua, riffle_db *db) {
  *(Handle *)lua_newuserdatauv(lua, sizeof(Handle), 0) =
      (Handle){db, host_of(lua)->job->serial, false};
  luaL_setmetatable(lua, META_HANDLE);
}

void make_handle_count(lua_State *lua, int index) {
  const Handle *handle = luaL_testudata(lua, index, META_HANDLE);
  const Job *job = host_of(lua)->job;
  if (!handle || handle->job != job->serial) return;
  const TaskKind kind = job->task.routine->kind;
  /* A trace shows the rows that an actor got. */
  if (kind == TASK_SETUP || kind == TASK_ACTOR || kind == TASK_TRIGGER) return;
  push_handle(lua, handle->db);
  ((Handle *)lua_touserdata(lua, -1))->only_counts = true;
  lua_replace(lua, index);
}

riffle_db *check_handle(lua_State *lua) {
  const Handle *handle = luaL_testudata(lua, 1, META_HANDLE);
  if (!handle)
    refuse(lua, "the first argument must be a database handle; write db:query(...), with a colon");
  if (handle->job != host_of(lua)->job->serial)
    refuse(lua, "this handle was given to another function; each must use its own");
  LuaPosition position = position_at(lua, 1);
  return riffle_at(handle->db, position.file, position.line);
}

bool call_work(riffle_db *tx, void *context) {
  lua_State *lua = context;
  lua_settop(lua, WORK_FUNCTION);
  lua_pushcfunction(lua, note_error);
  lua_pushnil(lua);
  lua_pushvalue(lua, WORK_FUNCTION);
  push_handle(lua, tx);
  if (lua_pcall(lua, 1, LUA_MULTRET, WORK_HANDLER) == LUA_OK) return true;
  if (host_of(lua)->control->halt) unwind(lua);
  error_to_handle(lua, tx);
  lua_pushboolean(lua, true);
  lua_replace(lua, WORK_RAISED);
  return false;
}

int finish_work(lua_State *lua, const riffle_db *db, bool done) {
  if (done) return lua_gettop(lua) - WORK_RESULTS + 1;
  luaL_checkstack(lua, LUA_MINSTACK, NULL);
  bool raised = lua_gettop(lua) >= WORK_RAISED && lua_toboolean(lua, WORK_RAISED);
  return raised ? lua_error(lua) : raise_store_error(lua, db);
}

static int db_transaction(lua_State *lua) {
  static const char *const KEYS[] = {"attempts", "isolation", NULL};
  riffle_db *db = check_handle(lua);
  check_type(lua, WORK_FUNCTION, "a transaction's work", LUA_TFUNCTION);
  riffle_transaction_options options = {0};
  if (!lua_isnoneornil(lua, 3)) {
    check_keys(lua, 3, "transaction option", KEYS);
    if (lua_getfield(lua, 3, "attempts") != LUA_TNIL)
      options.attempts = (int)check_integer(lua, -1, "attempts", 1, MAX_ATTEMPTS);
    if (lua_getfield(lua, 3, "isolation") != LUA_TNIL)
      options.isolation = check_text(lua, -1, "isolation");
  }
  lua_settop(lua, WORK_FUNCTION);
  return finish_work(lua, db, riffle_transaction(db, &options, call_work, lua));
}

static int db_now(lua_State *lua) {
  push_value(lua, riffle_timestamp(host_of(lua)->pool, riffle_now(check_handle(lua))));
  return 1;
}

static int db_advance(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  check_type(lua, 2, "the seconds to advance", LUA_TNUMBER);
  Host *host = host_of(lua);
  const TaskKind kind = host->job->task.routine->kind;
  if (host->commands && host->clock_moves != CLOCK_ANY_TIME &&
      (kind == TASK_ACTOR || kind == TASK_TRIGGER))
    refuse(lua,
           "beside a program, code that calls advance must be loaded before the search begins");
  host->may_advance = true;
  riffle_advance(db, check_seconds(lua, 2));
  return 0;
}

static int db_choose(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  int count = (int)check_integer(lua, 2, "the count to choose from", 1, INT_MAX);
  lua_pushinteger(lua, riffle_choose(db, count));
  return 1;
}

static int db_emit(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  const char *name = check_text(lua, 2, "an effect's name");
  riffle_emit(db, name, to_value(lua, 3, KEYS_ANY));
  return 0;
}

static int db_emitted(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  push_value(lua, riffle_emitted(db, check_text(lua, 2, "an effect's name")));
  return 1;
}

/* One helper called from two lines is at two different points, so the callers count too. */
static int db_checkpoint(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  riffle_pool *pool = host_of(lua)->pool;
  const riffle_value *parts[1 + 2 * MAX_FRAMES] = {to_value_list(lua, 2, KEYS_ANY)};
  size_t count = 1;
  lua_Debug frame;
  for (int level = 2; count < G_N_ELEMENTS(parts) && lua_getstack(lua, level, &frame); level++) {
    lua_getinfo(lua, "Sl", &frame);
    parts[count++] = riffle_string(pool, frame.short_src);
    parts[count++] = riffle_integer(pool, frame.currentline);
  }
  host_of(lua)->job->random.varied_count = 0;
  /* A list cannot tell nil from null. */
  int64_t nils = 0;
  for (int i = 2; i <= lua_gettop(lua); i++) nils = nils % (INT64_MAX / 4) * 2 + lua_isnil(lua, i);
  riffle_checkpoint(db, RIFFLE_LIST_OF(pool, riffle_list(pool, parts, count),
                                       riffle_integer(pool, nils),
                                       host_of(lua)->job->ending.hidden_error));
  return 0;
}

/* Whether exec would give the number of rows that query would. */
static bool is_one_select(const char *sql) {
  sql += strspn(sql, " \t\r\n");
  const char *end = sql + strcspn(sql, ";");
  return (g_ascii_strncasecmp(sql, "select", 6) == 0 || g_ascii_strncasecmp(sql, "with", 4) == 0) &&
         !end[strspn(end, "; \t\r\n")];
}

/* A check that sees neither the rows nor their order does not look at the ids in them. */
static int count_rows(lua_State *lua, riffle_db *db, const char *sql) {
  int64_t count = 0;
  if (!riffle_exec(db, sql, to_value_list(lua, 3, KEYS_TEXT), &count))
    return raise_store_error(lua, db);
  lua_newtable(lua);
  for (int64_t i = 1; i <= count; i++) {
    lua_pushboolean(lua, true);
    lua_rawseti(lua, -2, i);
  }
  return 1;
}

static int db_query(lua_State *lua) {
  if (host_of(lua)->running->store == RIFFLE_FIRESTORE) return query_documents(lua);
  riffle_db *db = check_handle(lua);
  const char *sql = check_text(lua, 2, "the SQL");
  if (((const Handle *)lua_touserdata(lua, 1))->only_counts && is_one_select(sql))
    return count_rows(lua, db, sql);
  const riffle_value *rows = NULL;
  if (!riffle_query(db, sql, to_value_list(lua, 3, KEYS_TEXT), &rows))
    return raise_store_error(lua, db);
  push_value(lua, rows);
  return 1;
}

static int db_exec(lua_State *lua) {
  riffle_db *db = check_handle(lua);
  const char *sql = check_text(lua, 2, "the SQL");
  int64_t affected = 0;
  if (!riffle_exec(db, sql, to_value_list(lua, 3, KEYS_TEXT), &affected))
    return raise_store_error(lua, db);
  lua_pushinteger(lua, affected);
  return 1;
}

void open_handles(lua_State *lua) {
  static const luaL_Reg METHODS[] = {
      {"transaction", db_transaction}, {"now", db_now},     {"advance", db_advance},
      {"choose", db_choose},           {"emit", db_emit},   {"emitted", db_emitted},
      {"checkpoint", db_checkpoint},   {"query", db_query}, {"exec", db_exec},
      {"migrate", run_migrations},     {NULL, NULL}};
  luaL_newmetatable(lua, META_HANDLE);
  luaL_newlib(lua, METHODS);
  luaL_setfuncs(lua, DOCUMENT_METHODS, 0);
  refuse_missing_keys(lua, "method");
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 1);
}

static int call_export(lua_State *lua) {
  const riffle_export *export = lua_touserdata(lua, lua_upvalueindex(1));
  riffle_db *db = check_handle(lua);
  const riffle_value *result = NULL;
  if (!export->function(db, to_value_list(lua, 2, KEYS_TEXT), &result))
    return raise_store_error(lua, db);
  push_value(lua, result);
  return 1;
}

int riffle_open_module(lua_State *lua, const riffle_export *exports) {
  host_of(lua)->program.has_unwatched_code = true;
  lua_newtable(lua);
  for (; exports->name; exports++) {
    lua_pushlightuserdata(lua, (void *)exports);
    lua_pushcclosure(lua, call_export, 1);
    lua_setfield(lua, -2, exports->name);
  }
  return 1;
}
