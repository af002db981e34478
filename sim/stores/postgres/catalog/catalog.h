/*
 * The schema. A catalog and its objects never change once the DDL statement that made them has
 * ended, and they last as long as the pool. Objects refer to each other by oid and to columns by
 * slot, both of which survive renaming; a dropped column keeps its slot.
 */
#ifndef SIM_STORES_POSTGRES_CATALOG_CATALOG_H
#define SIM_STORES_POSTGRES_CATALOG_CATALOG_H

#include "sim/base/tree.h"
#include "sim/stores/postgres/sql/node.h"
#include "sim/stores/postgres/types/datum.h"

/* An interned integer. */
typedef const riffle_value *Oid;

enum { MAX_KEY_COLUMNS = 32, MAX_TABLE_COLUMNS = 1600, NO_SLOT = -1 };

/* The name of a role, or NULL for the superuser. See privileges.h. */
typedef const riffle_value *Role;

typedef struct Privileges {
  const Tree *roles;       /* a name to its RoleFlag bits */
  const Tree *memberships; /* a grid of members and their groups */
  const Tree *owners;      /* an oid to its Role */
  const Tree *grants;      /* a grid from an oid and a grant_key to Privilege bits */
  const Tree *defaults;    /* a grid from [creator, schema, kind] and a grantee to the same */
} Privileges;

typedef struct Catalog {
  const Tree *objects; /* oid to Object */
  const Tree *names;   /* [namespace, schema, name] to oid */
  const Tree *links;   /* a grid: see catalog_link */
  Privileges privileges;
  const Tree *extensions; /* the name of each to that of its schema */
  const Tree *settings;   /* those of ALTER DATABASE, from name to value */
  const Tree *omissions;  /* a grid from a key and the name of a feature to its Omission */
  int64_t last_oid;
} Catalog;

/* What names mean at some moment. */
typedef struct Names {
  const Catalog *catalog;
  const riffle_value *path;  /* the search path as a list, or NULL for the default */
  Role role;                 /* the current user */
  uint32_t is_replica;       /* whether session_replication_role silences triggers */
  uint32_t forbids_policies; /* whether row_security is off, so that meeting one is an error */
} Names;

/* Where the setup's temporary tables are, and those of them that are dropped when it commits. */
#define TEMPORARY_SCHEMA "pg_temp"
#define TRANSACTION_SCHEMA "pg_temp_transaction"

typedef enum ObjectKind {
  OBJECT_TABLE,
  OBJECT_VIEW,
  OBJECT_SEQUENCE,
  OBJECT_INDEX,
  OBJECT_ENUM,
  OBJECT_COMPOSITE, /* a Table of the type's fields, with no rows */
  OBJECT_DOMAIN,    /* a Table with the one column "value", and no rows */
  OBJECT_BASE_TYPE, /* a NamedType: a range type, or one that is opaque */
  OBJECT_FUNCTION,  /* a PgFunction */
  OBJECT_SCHEMA
} ObjectKind;

/* The first member of each kind's own struct. Indexes and schemas have no more than this. */
typedef struct Object {
  ObjectKind kind;
  Oid oid;
  const char *schema; /* "" for a schema */
  const char *name;
  Oid owner;           /* the table of an index, or of a sequence that is dropped with a column */
  int owner_slot;      /* that column */
  const char *refusal; /* if riffle lacks what defines it: the refusal for whatever reaches it */
} Object;

/* An expression or query of the schema, with what its names meant when it was written. */
typedef struct Stored {
  const Node *node;
  Names names;
  const riffle_value *columns; /* the table's column names by slot */
  const Tree *uses;            /* a grid of the oids and slots that it depends on */
  const char *opaque; /* if riffle cannot translate it: the refusal for whatever would need to */
} Stored;

typedef enum Identity { IDENTITY_NONE, IDENTITY_BY_DEFAULT, IDENTITY_ALWAYS } Identity;

typedef struct Column {
  const char *name; /* NULL once dropped */
  const PgType *type;
  bool not_null;
  bool generated; /* `fallback` computes it from the others */
  Identity identity;
  Oid sequence;           /* gives the default of a serial or identity column */
  const Stored *fallback; /* the default, or NULL */
} Column;

typedef struct Slots {
  size_t count;
  int slots[MAX_KEY_COLUMNS];
} Slots;

/* The first member of each kind of constraint. */
typedef struct Constraint {
  Oid oid;
  const char *name;
  bool deferrable, deferred;
  bool unvalidated; /* NOT VALID: rows that were there before it are not held to it */
} Constraint;

/* How two rows' parts are compared by an exclusion constraint. */
typedef enum ExclusionOperator {
  EXCLUDE_NONE,
  EXCLUDE_EQUAL,
  EXCLUDE_UNEQUAL,
  EXCLUDE_OVERLAP,
  EXCLUDE_ADJACENT
} ExclusionOperator;

typedef struct Index {
  Constraint constraint;
  bool unique, primary, nulls_equal;
  bool is_constraint; /* PRIMARY KEY or UNIQUE, and not a bare index */
  bool opaque;        /* not unique, and on an expression that riffle cannot evaluate */
  Slots columns;      /* NO_SLOT for an expression */
  const Stored *expressions[MAX_KEY_COLUMNS]; /* NULL for a column */
  const Stored *predicate;
  Slots included;
  uint8_t operators[MAX_KEY_COLUMNS]; /* of an exclusion constraint, an ExclusionOperator by part */
  Oid inherited; /* on a partition, the index of the parent that it is a part of */
} Index;

typedef struct Check {
  Constraint constraint;
  const Stored *condition;
} Check;

/* By the letters of the parse tree. */
typedef enum Action {
  ACTION_NONE = 'a',
  ACTION_RESTRICT = 'r',
  ACTION_CASCADE = 'c',
  ACTION_SET_NULL = 'n',
  ACTION_SET_DEFAULT = 'd'
} Action;

typedef struct ForeignKey {
  Constraint constraint;
  Oid parent, parent_index;
  Slots columns; /* in the order of that index */
  Slots cleared; /* what ON DELETE SET NULL or SET DEFAULT sets */
  Action on_delete, on_update;
  bool match_full;
  Oid inherited; /* on a partition, the foreign key of the parent that it is a copy of */
} ForeignKey;

typedef enum WriteCommand { WRITE_INSERT = 1, WRITE_UPDATE = 2, WRITE_DELETE = 4 } WriteCommand;

/* Something of a table that riffle lacks, such as a rule, and that only some writes would meet. */
typedef struct WriteRefusal {
  const char *name; /* of the rule or the constraint */
  bool is_rule;
  unsigned commands; /* WriteCommand bits */
  const char *message;
} WriteRefusal;

typedef struct Table {
  Object object;
  Column *columns;
  Index *indexes;
  Check *checks; /* by name, which is the order in which they are tried */
  ForeignKey *foreign_keys;
  size_t column_count, index_count, check_count, foreign_key_count;
  WriteRefusal *write_refusals;
  size_t write_refusal_count;
  const struct PartitionKey *partition_key; /* if it is partitioned, and so holds no rows itself */
  const struct PartitionBound *partition_bound; /* if it is a partition */
  struct PgTrigger *triggers;                   /* by name, which is the order in which they fire */
  struct Policy *policies;
  size_t trigger_count, policy_count;
  bool has_row_security, forces_row_security;
  bool skips_foreign_keys; /* after DISABLE TRIGGER ALL */
} Table;

typedef struct PgView {
  Object object;
  Stored query;
  Node *const *aliases;
  size_t alias_count;
  bool is_invoker; /* it reads with its user's privileges, and not its owner's */
} PgView;

typedef struct Sequence {
  Object object;
  int64_t start, increment, min, max;
  PgKind kind;
  bool cycles;
} Sequence;

/* An enum, a range type or an opaque type. */
typedef struct NamedType {
  Object object;
  const PgType *type;
} NamedType;
typedef NamedType Enum;

/*
 * An aggregate, operator, cast, event trigger or setting that the schema defines and riffle lacks.
 * The first two are filed under their names, and the others under the keys below.
 */
typedef struct Omission {
  size_t count;
  const PgType *types[MAX_KEY_COLUMNS]; /* of the arguments, or from and to; NULL stands for any */
  const char *event;                    /* of an event trigger */
  const riffle_value *tags;             /* a list of the commands that fire it; empty for all */
} Omission;

#define OMITTED_CAST " cast"
#define OMITTED_EVENT_TRIGGER " event trigger"
#define OMITTED_SETTING " setting"

/* A catalog with nothing but the schema `public`. */
const Catalog *catalog_new(riffle_pool *pool);
/* The object with this oid, or NULL. */
const void *catalog_get(const Catalog *catalog, Oid oid);
/* Adds, renames or replaces an object. */
const Catalog *catalog_put(riffle_pool *pool, const Catalog *catalog, const Object *object);
const Catalog *catalog_remove(riffle_pool *pool, const Catalog *catalog, const Object *object);
/* The objects of one kind, oldest first. */
GPtrArray *catalog_list_new(const Catalog *catalog, ObjectKind kind);
/*
 * Files an object under a key, so that it is found without a walk over the catalog. A table is
 * filed under the names of its constraints, and under the oids of all that it depends on.
 * Links are never removed, so the reader checks that one still holds.
 */
const Catalog *catalog_link(riffle_pool *pool, const Catalog *catalog, const riffle_value *key,
                            Oid oid);
/* The objects that exist and were ever filed under a key, oldest first. */
GPtrArray *catalog_linked_new(const Catalog *catalog, const riffle_value *key);
/* Those of one kind that are filed under an oid. */
GPtrArray *catalog_dependents_new(const Catalog *catalog, Oid oid, ObjectKind kind);

/* Whether objects of this kind are named among the types. Look for any of them as OBJECT_ENUM. */
static inline bool object_kind_is_type(ObjectKind kind) {
  return kind >= OBJECT_ENUM && kind <= OBJECT_BASE_TYPE;
}
/* Whether the object is a Table. */
static inline bool object_has_columns(const Object *object) {
  return object->kind == OBJECT_TABLE || object->kind == OBJECT_COMPOSITE ||
         object->kind == OBJECT_DOMAIN;
}

/* The type that an object is: for a table, that of its rows. NULL if it is none. */
const PgType *object_type(riffle_pool *pool, const Object *object);
/* A type as the catalog now defines it, after any ALTER. NULL if it has been dropped. */
const PgType *catalog_current_type(riffle_pool *pool, const Catalog *catalog, const PgType *type);
/* The name by which messages know a type. */
const riffle_value *object_type_name(riffle_pool *pool, const Object *object);
/* The sequence that a column owns, or NULL. */
const Object *catalog_owned_sequence(const Catalog *catalog, Oid table, int slot);

/* What a name means among the objects that share a namespace with `kind`, or NULL. */
const Object *names_find(riffle_pool *pool, Names names, ObjectKind kind, QualifiedName name);
/* The same, but it is an error if there is none or it is of another kind. */
const void *names_require(riffle_pool *pool, Names names, ObjectKind kind, QualifiedName name,
                          PgError *error);
/* A search path, which may be the default one, with a schema put before it. */
const riffle_value *path_with_first(riffle_pool *pool, const riffle_value *path,
                                    const char *schema);
/* The first schema of the search path that exists, or NULL. */
const char *names_current_schema(riffle_pool *pool, Names names);
/* Splits `a."B"` at `separator` into a list of identifiers, as SQL would read them. */
const riffle_value *identifiers_split(riffle_pool *pool, const char *text, char separator);
/* Appends a name, in quotes if it needs them. */
void identifier_append(GString *text, const char *name);
/* Reads `a."B"` as a name with its schema. */
QualifiedName name_of_text(riffle_pool *pool, const char *text);
/* A text that names a relation whatever it comes to be called. */
const riffle_value *object_lasting_name(riffle_pool *pool, const Object *object);
/* The text that names an object whatever the search path is. */
const riffle_value *object_full_name(riffle_pool *pool, const Object *object);

/* Each is false, with the refusal, if riffle lacks something that this would meet. */
bool object_is_supported(const Object *object, PgError *error);
bool table_allows_write(const Table *table, WriteCommand command, PgError *error);
/* For a use of `name` on these types, or for OMITTED_CAST or OMITTED_SETTING. */
bool catalog_supports(riffle_pool *pool, const Catalog *catalog, const char *name,
                      const PgType *const *types, size_t count, PgError *error);

bool column_is_system(const char *name);
/* The slot of a column, or NO_SLOT. */
int table_find_column(const Table *table, const char *name);
/* The same, but it is an error if there is none. */
int table_require_column(const Table *table, const char *name, PgError *error);
/* The position of the index with this oid, or NO_SLOT. */
int table_find_index(const Table *table, Oid oid);
/* The constraint or index of this name, or NULL. */
const Constraint *table_find_constraint(const Table *table, const char *name);
/* The index whose keys are the ids of the rows (the primary key if it can be), or NULL. */
const Index *table_identity(const Table *table);
/* Whether changing the column is a key update, which conflicts with FOR KEY SHARE. */
bool table_is_key_column(const Table *table, int slot);

static inline bool index_excludes(const Index *index) {
  return index->operators[0] != EXCLUDE_NONE;
}
/* Whether it is unique, on columns alone, and covers every row. */
bool index_is_plain_key(const Index *index);
/* Whether it is a plain key that at no moment has duplicates. */
bool index_finds_one(const Index *index);

bool slots_hold(const Slots *slots, int slot);

#endif
