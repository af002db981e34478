/* What the marker of marks.h remembers while a file loads, and the slips that this shows. */
#include "sim/actors/lua/marks.h"

#include <string.h>

/*
 * Tables in the registry:
 *
 *   WRITTEN    a table -> its keys that may have been given nil -> the WrittenField
 *   REPEATED   a table -> a computed key that it was written with twice
 *   KEYS       a WrittenField with a computed key -> that key's latest value
 *   DECLARED   a table that a scenario has read -> the keys that it then had
 *   READER     such a table -> the index of the last declaration that read it
 *   FILLED     a WrittenField that hands on `invariants` -> whether a scenario has got any from it
 */
static const char WRITTEN, REPEATED, KEYS, DECLARED, READER, FILLED;

const char UNNAMED_KEY[] = "(unnamed)";

enum { SITE = 1, SUBJECT, KEY };

static void push_register(lua_State *lua, const char *which) {
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, which) == LUA_TTABLE) return;
  lua_pop(lua, 1);
  lua_newtable(lua);
  lua_newtable(lua);
  /* A declared table must last until the file has loaded, to be looked at again. */
  lua_pushstring(lua, which == &DECLARED ? "" : "k");
  lua_setfield(lua, -2, "__mode");
  lua_setmetatable(lua, -2);
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, which);
}

/* Pushes what the register holds for the value at `index`, and returns its type. */
static int look_up(lua_State *lua, const char *which, int index) {
  index = lua_absindex(lua, index);
  push_register(lua, which);
  lua_pushvalue(lua, index);
  int type = lua_rawget(lua, -2);
  lua_remove(lua, -2);
  return type;
}

/* Pops a value, and keeps it in the register for the value at `index`. */
static void enter(lua_State *lua, const char *which, int index) {
  push_register(lua, which);
  lua_pushvalue(lua, index);
  lua_rotate(lua, -3, -1);
  lua_rawset(lua, -3);
  lua_pop(lua, 1);
}

/* Notes that `field` wrote the key at KEY into the table at SUBJECT. */
static void note_written(lua_State *lua, const WrittenField *field) {
  if (look_up(lua, &WRITTEN, SUBJECT) == LUA_TNIL) {
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    enter(lua, &WRITTEN, SUBJECT);
  }
  lua_pushvalue(lua, KEY);
  lua_pushlightuserdata(lua, (void *)field);
  lua_rawset(lua, -3);
  lua_settop(lua, KEY);
}

static void push_key(lua_State *lua, const WrittenField *field) {
  if (field->key) {
    lua_pushstring(lua, field->key);
    return;
  }
  push_register(lua, &KEYS);
  lua_rawgetp(lua, -1, field);
  lua_remove(lua, -2);
}

/* Whether the key at KEY is in the set at SITE, which it then joins. */
static bool is_repeated(lua_State *lua) {
  lua_pushvalue(lua, KEY);
  bool repeated = lua_rawget(lua, SITE) != LUA_TNIL;
  lua_pushvalue(lua, KEY);
  lua_pushboolean(lua, true);
  lua_rawset(lua, SITE);
  lua_settop(lua, KEY);
  return repeated;
}

static void note_table(lua_State *lua, const Site *site) {
  bool computes_keys = false;
  for (size_t i = 0; i < site->count; i++) computes_keys |= !site->fields[i].key;
  if (computes_keys) {
    lua_newtable(lua);
    lua_replace(lua, SITE);
  }
  for (const WrittenField *field = site->fields; field < site->fields + site->count; field++) {
    lua_settop(lua, SUBJECT);
    push_key(lua, field);
    if (lua_type(lua, KEY) != LUA_TSTRING) continue;
    const bool repeated = computes_keys && is_repeated(lua);
    lua_pushvalue(lua, KEY);
    if (repeated) {
      enter(lua, &REPEATED, SUBJECT);
      note_written(lua, field);
    } else if (lua_rawget(lua, SUBJECT) == LUA_TNIL || field->passes_on) {
      note_written(lua, field);
    }
  }
}

static _Noreturn void refuse_late_key(lua_State *lua, LuaPosition position, const char *key) {
  refuse_at(lua, position,
            "'%s' is added after riffle.scenario has read its table, so it would be left out", key);
}

/* The field that last wrote this key of the table at `index`, if that was noted. */
static const WrittenField *writer_of(lua_State *lua, int index, const char *key) {
  const int top = lua_gettop(lua);
  if (look_up(lua, &WRITTEN, index) == LUA_TTABLE) lua_getfield(lua, -1, key);
  const WrittenField *field = lua_touserdata(lua, -1);
  lua_settop(lua, top);
  return field;
}

/*
 * Notes a key that one assignment in a loop writes twice. One that copies a table over another may,
 * and so may one whose table a scenario has read in between.
 */
static void note_rewritten(lua_State *lua, const WrittenField *field) {
  if (field->copies || writer_of(lua, SUBJECT, lua_tostring(lua, KEY)) != field) return;
  lua_pushvalue(lua, KEY);
  if (lua_rawget(lua, SUBJECT) != LUA_TNIL && look_up(lua, &DECLARED, SUBJECT) == LUA_TNIL) {
    lua_pushvalue(lua, KEY);
    enter(lua, &REPEATED, SUBJECT);
  }
  lua_settop(lua, KEY);
}

static void note_assignment(lua_State *lua, const WrittenField *field) {
  const Host *host = host_of(lua);
  if (!lua_istable(lua, SUBJECT) || lua_type(lua, KEY) != LUA_TSTRING) return;
  if (!host->running) {
    note_rewritten(lua, field);
    note_written(lua, field);
  } else if (host->sealed == LUA_NOREF && look_up(lua, &DECLARED, SUBJECT) != LUA_TNIL) {
    refuse_late_key(lua, field->position, lua_tostring(lua, KEY));
  }
}

static int mark(lua_State *lua) {
  const Host *host = host_of(lua);
  const size_t index = (size_t)lua_tointeger(lua, SITE);
  luaL_argcheck(lua, index < host->sites->len, SITE, "no such site");
  const Site site = g_array_index(host->sites, Site, index);
  const int last = site.kind == SITE_ASSIGNMENT ? KEY : SUBJECT;
  lua_settop(lua, last);
  if (site.kind == SITE_ASSIGNMENT || site.kind == SITE_TARGET) snapshot_note_write(lua, SUBJECT);
  if (site.kind == SITE_COUNT) make_handle_count(lua, SUBJECT);
  if (site.kind == SITE_ASSIGNMENT) note_assignment(lua, site.fields);
  if (site.kind == SITE_TABLE && !host->running) note_table(lua, &site);
  if (site.kind == SITE_KEY && !host->running) {
    push_register(lua, &KEYS);
    lua_pushvalue(lua, SUBJECT);
    lua_rawsetp(lua, -2, site.fields);
  }
  lua_settop(lua, last);
  return 1;
}

void push_marker(lua_State *lua) {
  lua_pushcfunction(lua, mark);
}

/* Declarations ------------------------------------------------------------------------------ */

/* The keys of a scenario whose absence leaves something unchecked. */
static const char *const SECTIONS[] = {"actors",  "setup",  "invariants", "always", "reachable",
                                       "observe", "serial", "triggers",   "faults", NULL};

static bool may_be_nil(const Host *host, const WrittenField *field, const char *key,
                       TableRole role) {
  if (field->means_nil) return true;
  if (role == TABLE_OF_ROUTINES) return false;
  if (field->passes_on) return true;
  if (field->last_name && g_hash_table_contains(host->settings_read, field->last_name)) return true;
  if (role == TABLE_OF_BUDGETS) return false;
  return !g_strv_contains(SECTIONS, key) || (field->is_variable && strcmp(key, "faults") == 0);
}

static _Noreturn void refuse_nil(lua_State *lua, const WrittenField *field, const char *key,
                                 const char *when) {
  refuse_at(lua, field->position,
            "'%s' is nil%s, so it would be left out; check the spelling%s%s%s, or end the value "
            "with `or nil` if it is optional",
            key, when, field->last_name ? " of '" : "", field->last_name ? field->last_name : "",
            field->last_name ? "'" : "");
}

/* A helper in another file may serve scenarios that this one does not have. */
static void note_handed_on(lua_State *lua, const WrittenField *field, bool filled) {
  if (!field->passes_on || field->means_nil || g_strcmp0(field->key, "invariants") != 0 ||
      field->position.file != host_of(lua)->path)
    return;
  push_register(lua, &FILLED);
  filled |= lua_rawgetp(lua, -1, field) == LUA_TBOOLEAN && lua_toboolean(lua, -1);
  lua_pushboolean(lua, filled);
  lua_rawsetp(lua, -3, field);
  lua_pop(lua, 2);
}

static void refuse_nil_fields(lua_State *lua, int index, TableRole role) {
  if (look_up(lua, &WRITTEN, index) == LUA_TNIL) return;
  push_sorted_keys(lua, -1);
  for (int i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
    const char *key = lua_tostring(lua, -1);
    const WrittenField *field = writer_of(lua, index, key);
    const bool filled = lua_getfield(lua, index, key) != LUA_TNIL;
    if (field->key == UNNAMED_KEY)
      refuse_at(lua, field->position, "this entry has no name; write it as name = value");
    if (!filled && !may_be_nil(host_of(lua), field, key, role)) refuse_nil(lua, field, key, "");
    if (role == TABLE_OF_SECTIONS) note_handed_on(lua, field, filled);
    lua_pop(lua, 2);
  }
}

/* Settings may decide which scenarios a file has, and what they hold. */
void refuse_unfilled_invariants(lua_State *lua) {
  if (g_hash_table_size(host_of(lua)->settings_read)) return;
  const WrittenField *first = NULL;
  push_register(lua, &FILLED);
  for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
    const WrittenField *field = lua_touserdata(lua, -2);
    if (!lua_toboolean(lua, -1) && (!first || field->position.line < first->position.line))
      first = field;
  }
  if (first) refuse_nil(lua, first, first->key, " in every scenario");
  lua_pop(lua, 1);
}

void check_written(lua_State *lua, int index, TableRole role) {
  const int top = lua_gettop(lua);
  index = lua_absindex(lua, index);
  if (look_up(lua, &REPEATED, index) != LUA_TNIL) {
    const char *key = lua_tostring(lua, -1);
    refuse_at(lua, writer_of(lua, index, key)->position, REPEATED_KEY_FORMAT, key);
  }
  refuse_nil_fields(lua, index, role);
  lua_newtable(lua);
  for (lua_pushnil(lua); lua_next(lua, index); lua_rawset(lua, -4)) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
  }
  enter(lua, &DECLARED, index);
  lua_pushinteger(lua, host_of(lua)->declarations->len);
  enter(lua, &READER, index);
  lua_settop(lua, top);
}

/* Pushes a table from the name of each routine to the last declaration that has it. */
static void push_last_users(lua_State *lua) {
  const GPtrArray *declarations = host_of(lua)->declarations;
  lua_newtable(lua);
  for (guint i = 0; i < declarations->len; i++) {
    const Routines *all = ((const Declaration *)declarations->pdata[i])->scenario.routines;
    for (const Routines *kind = all; kind < all + TASK_KINDS; kind++) {
      for (size_t j = 0; j < kind->count; j++) {
        lua_pushinteger(lua, i);
        lua_setfield(lua, -2, kind->items[j].name);
      }
    }
  }
}

/* The table at `table` was declared with the keys of the table after it. */
static void refuse_late_keys_of(lua_State *lua, int table, int last_users) {
  const GPtrArray *declarations = host_of(lua)->declarations;
  look_up(lua, &READER, table);
  const lua_Integer reader = lua_tointeger(lua, -1);
  push_sorted_keys(lua, table);
  const int keys = lua_gettop(lua);
  for (int i = 1; reader < declarations->len && lua_rawgeti(lua, keys, i) != LUA_TNIL; i++) {
    const char *key = luaL_tolstring(lua, -1, NULL);
    const bool is_new = lua_getfield(lua, table + 1, key) == LUA_TNIL;
    lua_getfield(lua, last_users, key);
    /* A later scenario may have had it through a copy of the table. */
    if (is_new && lua_tointeger(lua, -1) <= reader) {
      const Scenario *scenario = &((const Declaration *)declarations->pdata[reader])->scenario;
      const WrittenField *field = writer_of(lua, table, key);
      refuse_late_key(lua, field ? field->position : (LuaPosition){scenario->file, scenario->line},
                      key);
    }
    lua_settop(lua, keys);
  }
}

void refuse_late_keys(lua_State *lua) {
  push_last_users(lua);
  const int last_users = lua_gettop(lua);
  push_register(lua, &DECLARED);
  const int table = last_users + 2;
  for (lua_pushnil(lua); lua_next(lua, last_users + 1); lua_settop(lua, table))
    refuse_late_keys_of(lua, table, last_users);
  lua_settop(lua, last_users - 1);
}
