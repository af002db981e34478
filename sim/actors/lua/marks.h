/*
 * Lua forgets what a table was written with: a field whose value is nil vanishes, and of two equal
 * keys one wins. So each file is loaded with calls to a marker, on the same lines:
 *
 *   { a = f, [k] = g }   becomes   (mark(1, { a = f, [mark(2, k)] = g }))
 *   t.u.a = f                      t.u[mark(3, t.u, "a")] = f
 *   t[i].a = f                     mark(4, t[i]).a = f
 *   #db:query(sql)                 #mark(5, db):query(sql)
 *
 * The number names a Site. The marker returns its last argument, and remembers what it has seen.
 * The last form is for rows that are only counted, and there it gives a handle that knows this.
 */
#ifndef SIM_ACTORS_LUA_MARKS_H
#define SIM_ACTORS_LUA_MARKS_H

#include "sim/actors/lua/binding.h"

/* In the order of the examples above. */
typedef enum SiteKind { SITE_TABLE, SITE_KEY, SITE_ASSIGNMENT, SITE_TARGET, SITE_COUNT } SiteKind;

/* Stands for the key of an entry that needs one and has none. Its value may have vanished. */
extern const char UNNAMED_KEY[];

/* One `key = value` of the source. */
typedef struct WrittenField {
  LuaPosition position;
  const char *key;       /* interned; NULL if it is computed */
  const char *last_name; /* with which the value ends, or NULL */
  bool means_nil;        /* the value ends with the word nil, or hangs on an `and` */
  bool is_variable;      /* it ends with a variable, and not with a field or a call */
  bool is_data;          /* it begins with a literal, so it is no function */
  bool copies;           /* the key and the value are both variables, as in a loop over pairs */
  bool passes_on;        /* a function or a loop hands on what it was given, which may be nothing */
} WrittenField;

typedef struct Site {
  SiteKind kind;
  const WrittenField *fields;
  size_t count;
} Site;

/* instrument.c */

/*
 * Source for a chunk that takes the marker and returns the file's function. `source` must be valid
 * Lua. Adds to the host's sites, and halts at a key that is written twice. The caller frees it.
 */
char *instrument_new(Host *host, const char *path, const char *source);

/* marks.c */

void push_marker(lua_State *lua);

#endif
