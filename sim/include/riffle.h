/*
 * riffle.h: the database handle that application code is written against.
 *
 * Code that takes a riffle_db cannot tell whether a simulated store, a real server or a file is
 * behind it. Export such code with RIFFLE_MODULE and a scenario can `require` it.
 *
 * Memory: values belong to the handle's pool, and riffle_alloc's memory to the handle. Nothing is
 * freed one object at a time. Running out of memory ends the process, so nothing here returns
 * NULL for that reason.
 */
#ifndef RIFFLE_H
#define RIFFLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RIFFLE_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Values ---------------------------------------------------------------------------------------
 *
 * Values are immutable and interned: two values of one pool are identical exactly when their
 * pointers are equal. A NULL pointer means "absent": a missing field or document, or an SQL NULL.
 */

typedef struct riffle_pool riffle_pool;
typedef struct riffle_value riffle_value;

typedef enum riffle_type {
  /* In Firestore's sort order. */
  RIFFLE_NULL,
  RIFFLE_BOOLEAN,
  RIFFLE_INTEGER,
  RIFFLE_FLOAT,
  RIFFLE_TIMESTAMP,
  RIFFLE_STRING,
  RIFFLE_BYTES,
  RIFFLE_REFERENCE,
  RIFFLE_GEOPOINT,
  RIFFLE_LIST,
  RIFFLE_MAP,
  /* Transforms, which only a Firestore write accepts. */
  RIFFLE_SERVER_TIMESTAMP,
  RIFFLE_DELETE_FIELD,
  RIFFLE_INCREMENT,
  RIFFLE_ARRAY_UNION,
  RIFFLE_ARRAY_REMOVE,
  RIFFLE_MAXIMUM,
  RIFFLE_MINIMUM
} riffle_type;

/* Microseconds since 1970-01-01T00:00:00Z. */
typedef int64_t riffle_time;
#define RIFFLE_SECOND INT64_C(1000000)

typedef struct riffle_field {
  const riffle_value *key; /* a string, in all that a store takes or gives */
  const riffle_value *value;
} riffle_field;

struct riffle_value {
  riffle_type type;
  size_t length; /* of text, items or fields */
  uint64_t hash; /* of the content; the same in every process */
  union {
    bool boolean;
    int64_t integer;
    double number;
    riffle_time time;
    const char *text;                 /* string, bytes, reference; a NUL follows */
    double point[2];                  /* latitude, longitude */
    const riffle_value *const *items; /* list */
    const riffle_field *fields;       /* map, in byte order of the keys */
    const riffle_value *operand;      /* transforms */
  };
};

riffle_pool *riffle_pool_new(void);
void riffle_pool_free(riffle_pool *pool);

const riffle_value *riffle_null(void);
const riffle_value *riffle_boolean(bool boolean);
const riffle_value *riffle_integer(riffle_pool *pool, int64_t integer);
const riffle_value *riffle_float(riffle_pool *pool, double number);
const riffle_value *riffle_timestamp(riffle_pool *pool, riffle_time time);
const riffle_value *riffle_geopoint(riffle_pool *pool, double latitude, double longitude);
const riffle_value *riffle_string(riffle_pool *pool, const char *text);
const riffle_value *riffle_format(riffle_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* A string, bytes or a reference (a document path), by `type`. */
const riffle_value *riffle_text(riffle_pool *pool, riffle_type type, const char *text,
                                size_t length);
/* A transform. The operand is a list for a union or a removal, and otherwise a number or NULL. */
const riffle_value *riffle_transform(riffle_pool *pool, riffle_type type,
                                     const riffle_value *operand);
/* An absent item becomes null. */
const riffle_value *riffle_list(riffle_pool *pool, const riffle_value *const *items, size_t count);
/* Fields may come in any order. Of two with one key the later wins; an absent one is left out. */
const riffle_value *riffle_map(riffle_pool *pool, const riffle_field *fields, size_t count);

typedef struct riffle_entry {
  const char *key;
  const riffle_value *value;
} riffle_entry;

/* The fields of `map` (which may be NULL) with these entries set, or removed where absent. */
const riffle_value *riffle_with(riffle_pool *pool, const riffle_value *map,
                                const riffle_entry *entries, size_t count);

#define RIFFLE_ARRAY_OF(type, ...)                                                                 \
  (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
/* RIFFLE_LIST_OF(pool, a, b) and RIFFLE_MAP_OF(pool, {"key", value}, ...), in C but not C++ */
#define RIFFLE_LIST_OF(pool, ...)                                                                  \
  riffle_list(pool, RIFFLE_ARRAY_OF(const riffle_value *, __VA_ARGS__))
#define RIFFLE_MAP_OF(pool, ...) riffle_with(pool, NULL, RIFFLE_ARRAY_OF(riffle_entry, __VA_ARGS__))

/* Readers. Each takes any value, or NULL, and answers "absent" for one of another type. */
bool riffle_is(const riffle_value *value, riffle_type type);
const riffle_value *riffle_find(const riffle_value *map, const char *key);
const riffle_value *riffle_item(const riffle_value *list, size_t index);
const char *riffle_as_string(const riffle_value *value, const char *absent);
bool riffle_as_boolean(const riffle_value *value, bool absent);
double riffle_as_float(const riffle_value *value, double absent);
int64_t riffle_as_integer(const riffle_value *value, int64_t absent);
riffle_time riffle_as_time(const riffle_value *value, riffle_time absent);

/* The handle -----------------------------------------------------------------------------------
 *
 * A call that can fail returns false, and riffle_last_error says why.
 */

typedef struct riffle_db riffle_db;

typedef struct riffle_error {
  const char *code; /* an SQLSTATE, a status such as "ABORTED", or the application's own */
  const char *message;
} riffle_error;

riffle_pool *riffle_pool_of(riffle_db *db);
/* Zeroed memory that lasts as long as the connection. */
void *riffle_alloc(riffle_db *db, size_t count, size_t size);
/* The latest failure on this connection; both fields are NULL if there was none. */
riffle_error riffle_last_error(const riffle_db *db);
/* Records a failure of the application's own, and returns false. */
bool riffle_fail(riffle_db *db, const char *code, const char *message);

/* The work of a transaction or a batch. Returning false discards it. */
typedef bool riffle_work(riffle_db *tx, void *context);

typedef struct riffle_transaction_options {
  int attempts;          /* 0: one on PostgreSQL, five on Firestore */
  const char *isolation; /* PostgreSQL; NULL: the connection's default */
} riffle_transaction_options;

/* Runs `work` and commits, again from the start on the errors that the store's SDK retries. */
bool riffle_transaction(riffle_db *db, const riffle_transaction_options *options, riffle_work *work,
                        void *context);

riffle_time riffle_now(riffle_db *db);
void riffle_advance(riffle_db *db, riffle_time micros);
/* 1 to `count`. A search explores every value. */
int riffle_choose(riffle_db *db, int count);
/* A side effect that no rollback undoes, and the list of those so far. */
void riffle_emit(riffle_db *db, const char *name, const riffle_value *value);
const riffle_value *riffle_emitted(riffle_db *db, const char *name);
/* Promises that from this line on the caller depends only on `values`. */
void riffle_checkpoint(riffle_db *db, const riffle_value *values);

/* PostgreSQL. `parameters` is a list, or NULL. Rows are maps, without their NULL columns. */
bool riffle_query(riffle_db *db, const char *sql, const riffle_value *parameters,
                  const riffle_value **rows);
/* `affected` may be NULL. */
bool riffle_exec(riffle_db *db, const char *sql, const riffle_value *parameters, int64_t *affected);

/* Firestore. `*fields` is NULL for a missing document. */
bool riffle_get(riffle_db *db, const char *path, const riffle_value **fields);
/*
 * Reads a list of paths at one moment. `*documents` is a list of {id, path, data}, where a missing
 * document has no `data`. `options` is NULL or a map of `select` (a list of the fields wanted) and
 * `times` (true for each document's `create_time` and `update_time`).
 */
bool riffle_get_all(riffle_db *db, const riffle_value *paths, const riffle_value *options,
                    const riffle_value **documents);
/*
 * `query` is NULL or a map of these, and of the options of riffle_get_all:
 *
 *   where                  a list of [field, operator, value], {any: filters} and {all: filters}
 *   order_by               a list of [field, "asc" or "desc"]
 *   start_at, start_after  a list of values, for the first fields of `order_by`
 *   end_at, end_before     the same
 *   offset, limit          integers
 *   group                  true for every collection of that id
 *   aggregate              a map from names to "count", ["sum", field] or ["avg", field]
 *
 * `*documents` is a list of {id, path, data}, or with `aggregate` a map from its names to numbers.
 */
bool riffle_select(riffle_db *db, const char *collection, const riffle_value *query,
                   const riffle_value **documents);

typedef enum riffle_write_kind {
  RIFFLE_CREATE,
  RIFFLE_SET,
  RIFFLE_MERGE,
  RIFFLE_UPDATE, /* the keys of `data` are dotted field paths */
  RIFFLE_DELETE,
  RIFFLE_VERIFY /* changes nothing, and is there for its precondition */
} riffle_write_kind;

/* Commits at once, or with the transaction or batch that `db` belongs to. */
bool riffle_write(riffle_db *db, riffle_write_kind kind, const char *path,
                  const riffle_value *data);
/*
 * The same with a map of options, which may be NULL: one precondition, `exists` (a boolean) or
 * `update_time`, and for RIFFLE_SET a `mask`, which lists the only fields to set or delete.
 */
bool riffle_write_with(riffle_db *db, riffle_write_kind kind, const char *path,
                       const riffle_value *data, const riffle_value *options);
/* Runs `work` once, in a transaction that sees one snapshot, takes no lock and cannot write. */
bool riffle_read_only(riffle_db *db, riffle_work *work, void *context);
/* A document id that has not been given out before. */
const char *riffle_new_id(riffle_db *db);
/* Commits the writes of `work` together. */
bool riffle_batch(riffle_db *db, riffle_work *work, void *context);
/* A web client on the same connection. `auth` is a map of `uid` and `token`; NULL is signed out. */
riffle_db *riffle_as(riffle_db *db, const riffle_value *auth);

/* Drivers --------------------------------------------------------------------------------------
 *
 * What stands behind a handle answers requests, one at a time.
 */

typedef enum riffle_op {
  /* op                  target      argument          answer */
  RIFFLE_OP_QUERY,    /* SQL         parameters        rows */
  RIFFLE_OP_EXEC,     /* SQL         parameters        rows affected */
  RIFFLE_OP_GET,      /* path        options             fields, or absent */
  RIFFLE_OP_SELECT,   /* collection  query             documents */
  RIFFLE_OP_COMMIT,   /* -           [[kind, path, data or null, options if any], ...] */
  RIFFLE_OP_ROLLBACK, /* -           - */
  RIFFLE_OP_CLOSE,    /* -           -                 (the connection ends) */
  /* The rest do not concern the store. */
  RIFFLE_OP_NOW,        /* -         -                 timestamp */
  RIFFLE_OP_ADVANCE,    /* -         microseconds */
  RIFFLE_OP_CHOOSE,     /* -         count             integer */
  RIFFLE_OP_NEW_ID,     /* -         -                 string */
  RIFFLE_OP_EMIT,       /* name      value */
  RIFFLE_OP_EMITTED,    /* name      -                 list */
  RIFFLE_OP_CHECKPOINT, /* -         values */
  RIFFLE_OP_MISUSE,     /* cause     -                 (the caller broke a rule of this header) */
  /* Two more of Firestore. */
  RIFFLE_OP_GET_ALL, /* -            {paths, options}  documents */
  RIFFLE_OP_LIST,    /* parent       options           its collections or documents */
  /* Only riffle sends these, for a program that it runs as an actor. No driver gets them. */
  RIFFLE_OP_STATEMENT,
  RIFFLE_OP_DESCRIBE,
  RIFFLE_OP_SEED
} riffle_op;

typedef struct riffle_request {
  riffle_op op;
  bool transactional; /* Firestore: part of a transaction, which its first read opens */
  bool may_retry;     /* commit: a retryable error will be retried; rollback: a retry follows */
  const riffle_value *target;
  const riffle_value *argument;
  const riffle_value *auth; /* absent: the Admin SDK; null: signed out; else {uid, token} */
  const char *file;         /* where the call is, or NULL */
  int line;
} riffle_request;

typedef struct riffle_answer {
  const riffle_value *value;
  const riffle_value *code; /* a string if the request failed, else absent */
  const riffle_value *message;
} riffle_answer;

typedef enum riffle_store { RIFFLE_POSTGRES, RIFFLE_FIRESTORE } riffle_store;

typedef struct riffle_driver {
  riffle_store store;
  riffle_answer (*call)(void *context, const riffle_request *request);
  void *context;
} riffle_driver;

/* A handle on `driver`, whose answers must be values of `pool`. */
riffle_db *riffle_open(riffle_driver driver, riffle_pool *pool);

/* Carries out what riffle_emit announces. */
typedef void riffle_effect(void *context, const char *name, const riffle_value *value);
struct pg_conn;
/*
 * A handle on a libpq connection, which stays the caller's, with the system's clock. `emit` may be
 * NULL. This is for programs, and only libriffle has it.
 */
riffle_db *riffle_open_postgres(struct pg_conn *connection, riffle_pool *pool, riffle_effect *emit,
                                void *context);

/* Frees the handle and those made from it. It sends nothing to the driver. */
void riffle_close(riffle_db *db);

/* Modules --------------------------------------------------------------------------------------
 *
 *   static const riffle_export exports[] = {{"accept", accept_wave}, {NULL, NULL}};
 *   RIFFLE_MODULE(lanterns, exports)
 *
 * Built as lanterns.so, this gives a scenario `require("lanterns").accept(db, ...)`.
 */

/* `arguments` lists those after the handle. Returning false raises riffle_last_error. */
typedef bool riffle_function(riffle_db *db, const riffle_value *arguments,
                             const riffle_value **result);

typedef struct riffle_export {
  const char *name;
  riffle_function *function;
} riffle_export;

struct lua_State;
int riffle_open_module(struct lua_State *lua, const riffle_export *exports);

#define RIFFLE_MODULE(name, exports)                                                               \
  __attribute__((visibility("default"))) int luaopen_##name(struct lua_State *lua);                \
  int luaopen_##name(struct lua_State *lua) {                                                      \
    return riffle_open_module(lua, exports);                                                       \
  }

/* Source lines ---------------------------------------------------------------------------------
 *
 * These macros note where each call is, so that a trace can point into C code.
 */

/* `file` must outlive the pool. Returns `db`. */
riffle_db *riffle_at(riffle_db *db, const char *file, int line);

#ifndef RIFFLE_NO_SOURCE_LINES
#define RIFFLE_HERE(db) riffle_at(db, __FILE__, __LINE__)
#define riffle_transaction(db, ...) riffle_transaction(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_now(db) riffle_now(RIFFLE_HERE(db))
#define riffle_advance(db, ...) riffle_advance(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_choose(db, ...) riffle_choose(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_emit(db, ...) riffle_emit(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_emitted(db, ...) riffle_emitted(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_checkpoint(db, ...) riffle_checkpoint(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_query(db, ...) riffle_query(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_exec(db, ...) riffle_exec(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_get(db, ...) riffle_get(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_select(db, ...) riffle_select(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_write(db, ...) riffle_write(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_get_all(db, ...) riffle_get_all(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_write_with(db, ...) riffle_write_with(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_read_only(db, ...) riffle_read_only(RIFFLE_HERE(db), __VA_ARGS__)
#define riffle_new_id(db) riffle_new_id(RIFFLE_HERE(db))
#define riffle_batch(db, ...) riffle_batch(RIFFLE_HERE(db), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
