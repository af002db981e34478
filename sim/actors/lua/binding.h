/* What the files of the Lua binding share. */
#ifndef SIM_ACTORS_LUA_BINDING_H
#define SIM_ACTORS_LUA_BINDING_H

#define RIFFLE_NO_SOURCE_LINES
#include "sim/actors/lua/host.h"
#include "sim/actors/process/command.h"

#include <lauxlib.h>
#include <lua.h>

typedef struct LuaPosition {
  const char *file; /* lasts as long as the pool; or NULL */
  int line;
} LuaPosition;

enum { MAX_VARIED_DRAWS = 16 };

typedef struct RandomState {
  uint64_t state;
  bool drawn;
  bool seeded; /* by the user, who then wants a fixed sequence */
  /* The call stack of each draw whose ends were tried since the last checkpoint, as a hash. */
  uint64_t varied[MAX_VARIED_DRAWS];
  size_t varied_count;
} RandomState;

struct Job {
  lua_State *thread;
  int anchor;
  uint64_t serial;
  Task task; /* without a routine, and without handles, while the file loads */
  riffle_db *db;
  riffle_db *previous;
  RandomState random;
  Ending ending;
  /* The error in flight, and where it was first raised. */
  const void *error;
  LuaPosition error_position;
  bool is_runtime_error;
  bool wrote_bulk; /* it may have changed a table that only a whole comparison looks at */
};

struct Host {
  Program program;
  lua_State *lua;
  riffle_pool *pool;
  SearchControl *control;
  const char *path;
  GPtrArray *declarations;
  GHashTable *declarations_by_name;
  GArray *sites;           /* of Site, as marks.h has it */
  GHashTable *global_uses; /* for globals.c */
  const Declaration *running;
  GHashTable *settings_read;
  GHashTable *modules;
  Job *volatile job; /* the one that is running, or ran last */
  uint64_t job_count;
  bool drew_fixed_numbers;
  bool is_race;       /* there is no file, and `path` only names the scenario's data */
  bool may_advance;   /* some code that has been loaded may call db:advance */
  Commands *commands; /* NULL until a program has run */
  ClockMoves clock_moves;
  int functions; /* a reference to the list of the routines' functions */
  /* References to snapshots of the variables, or LUA_NOREF. */
  int before_setup;
  int sealed;
  bool watch_next_job;
  LuaPosition watched_line;
};

/* Names of metatables in the registry. */
#define META_ARRAY "riffle.array"
#define META_BOX "riffle.value"
#define META_COMMAND "riffle.command"
#define META_ERROR "riffle.error"
#define META_HANDLE "riffle.db"
#define META_SERVER "riffle.server"
#define META_TIMES "riffle.times"

/* position.c: where Lua code stands, and refusing what it does there. */

static inline Host *host_of(lua_State *lua) {
  return *(Host **)lua_getextraspace(lua);
}

/* The line of the nearest Lua function, from `level` outwards. */
LuaPosition position_at(lua_State *lua, int level);

/* Ends the scenario with exit 2 at the caller's line, whatever pcall may do with the error. */
_Noreturn void refuse(lua_State *lua, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, at another line. */
_Noreturn void refuse_at(lua_State *lua, LuaPosition position, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* As refuse, suggesting the nearest of `known`. */
_Noreturn void refuse_unknown(lua_State *lua, const char *what, const char *word,
                              const char *const *known);

/* Raises an error, to unwind code after the control has halted. */
_Noreturn void unwind(lua_State *lua);

/* Makes reading a key that the table on top lacks a refusal, which calls such a key `what`. */
void refuse_missing_keys(lua_State *lua, const char *what);

/* Refuses the value at `index` unless it is a table with only these keys. */
void check_keys(lua_State *lua, int index, const char *what, const char *const *known);

/* The text at `index`, which lasts as long as the pool. It must be a string without NULs. */
const char *check_text(lua_State *lua, int index, const char *what);
lua_Integer check_integer(lua_State *lua, int index, const char *what, lua_Integer least,
                          lua_Integer most);
void check_type(lua_State *lua, int index, const char *what, int type);

/* errors.c */

/* A message handler for lua_pcall, which notes in the job where the error arose. */
int note_error(lua_State *lua);

/* The error on top of the stack as an ending, at the place that note_error saw. */
Ending error_to_ending(lua_State *lua, const Job *job);

/* Raises the handle's last error as a table of `code` and `message`. */
int raise_store_error(lua_State *lua, const riffle_db *db);

/* Makes the error on top of the stack the handle's last, so that its code can cause a retry. */
void error_to_handle(lua_State *lua, riffle_db *db);

/* A __concat for values that have a __tostring. */
int concat_as_text(lua_State *lua);

void open_errors(lua_State *lua);

/* convert.c */

typedef enum KeyTypes { KEYS_TEXT, KEYS_ANY } KeyTypes;

/* NULL for nil. Refuses what is not data. */
const riffle_value *to_value(lua_State *lua, int index, KeyTypes keys);
/* The stack from `first` on, as a list. */
const riffle_value *to_value_list(lua_State *lua, int first, KeyTypes keys);
void push_value(lua_State *lua, const riffle_value *value);

/* The value in the box at `index`, or NULL. Boxes hold the values that Lua has no type for. */
const riffle_value *to_boxed(lua_State *lua, int index);

/* boxes.c: adds riffle.null, riffle.timestamp and their like to the table on top. */
void open_boxes(lua_State *lua);
riffle_time check_seconds(lua_State *lua, int index);

/* db.c */

void open_handles(lua_State *lua);
void push_handle(lua_State *lua, riffle_db *db);
/* If the value at `index` is a check's handle, puts one there whose query gives rows with no data.
 */
void make_handle_count(lua_State *lua, int index);
/* The handle in argument 1, which now knows the caller's line. */
riffle_db *check_handle(lua_State *lua);
/* Calls the function in argument 2 as the work of a transaction or a batch. */
bool call_work(riffle_db *tx, void *lua);
/* What a method returns after riffle_transaction or riffle_batch has run call_work. */
int finish_work(lua_State *lua, const riffle_db *db, bool done);

/* db_documents.c: the Firestore methods. */
extern const luaL_Reg DOCUMENT_METHODS[];
int query_documents(lua_State *lua);

/* command.c */

/* What a userdata of META_COMMAND holds. */
typedef struct LuaCommand {
  const ProgramCommand *command;
  LuaPosition position;
} LuaCommand;

/* Adds riffle.command and riffle.server to the table on top. */
void open_commands(lua_State *lua);
Ending run_command(Host *host, Task task, riffle_db *db);

/* declare.c: riffle.scenario and riffle.times. */
int declare_scenario(lua_State *lua);
int declare_times(lua_State *lua);

/* marks.c: the slips that show in how a table was written. */

#define REPEATED_KEY_FORMAT "the key '%s' is written twice in one table, and Lua keeps only one"

typedef enum TableRole { TABLE_OF_SECTIONS, TABLE_OF_ROUTINES, TABLE_OF_BUDGETS } TableRole;

/* Refuses a table that the next declaration reads, if a key is repeated or was given nil. */
void check_written(lua_State *lua, int index, TableRole role);
/* Refuses a key that has been added to such a table since. */
void refuse_late_keys(lua_State *lua);
/* Refuses `invariants` that a function hands on, if they have been nil in every declaration. */
void refuse_unfilled_invariants(lua_State *lua);

/* globals.c: refuses the reading of an undefined global, in the files that it has been shown. */

struct LuaToken;
void watch_globals(lua_State *lua);
void globals_note_file(Host *host, const char *path);
void globals_note_name(Host *host, const char *path, const struct LuaToken *name);

/* Whether the line reads a field of this name and tests it at once, as in `results.name or 0`. */
bool globals_line_tests_field(const Host *host, LuaPosition position, const char *name);

/* files.c: riffle.read_file, riffle.read_json and db:migrate. */

int read_text_file(lua_State *lua);
int read_json_file(lua_State *lua);
int run_migrations(lua_State *lua);
/* Pushes the text of a file, without its byte-order mark. */
void push_file(lua_State *lua, const char *path);

/* library.c: the module "riffle", and `require` beside the scenario. */
void open_library(lua_State *lua, const char *const *settings);
/* The path of `name` in the scenario's folder. It lasts as long as the pool. */
const char *path_beside(const Host *host, const char *name);
/* Pushes the file as a function, or refuses it. */
void load_chunk(lua_State *lua, const char *path);

/* repeatable.c: replaces what varies from run to run in Lua's own library. */
void make_repeatable(lua_State *lua);
/* Pushes a list of the keys of the table at `index`, in the order of `pairs`. */
void push_sorted_keys(lua_State *lua, int index);
/* random.c: math.random, and the clock of `os`. */
void replace_random_and_clock(lua_State *lua);

/* snapshot.c: a copy of every variable that the scenario's functions can reach. */

/* A reference in the registry. */
int snapshot_take(lua_State *lua);
/* Whether a variable differs from the snapshot; if so, pushes its name. Bulk counts if `whole`. */
bool snapshot_differs(lua_State *lua, int snapshot, bool whole);
/* The running job is about to write into the value at `index`. */
void snapshot_note_write(lua_State *lua, int index);
/* Makes the functions of Lua's library that change a table call snapshot_note_write. */
void watch_table_functions(lua_State *lua);
void snapshot_restore(lua_State *lua, int snapshot);

#endif
