/*
 * What the files of ddl/ share. A function that fails sets the run's error and returns NULL or
 * false. The first error wins, so a caller may go on wherever that is safe.
 */
#ifndef SIM_STORES_POSTGRES_DDL_PRIVATE_H
#define SIM_STORES_POSTGRES_DDL_PRIVATE_H

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/ddl/ddl.h"

enum { MAX_NAME_BYTES = 63 };

/* One statement. */
typedef struct Ddl {
  PgExec *exec;
  riffle_pool *pool;
  Arena *scratch;    /* freed with the statement */
  GPtrArray *drafts; /* of the tables that it has changed */
  GPtrArray *
      diminished; /* the oids of what it has dropped, or dropped a part of, and not yet swept for */
  int64_t affected;
} Ddl;

/* A table that the statement is changing. The catalog holds it already. */
typedef struct Draft {
  Table *table;
  const Table *original;
  GPtrArray *cells; /* of each row, if they are to be written again at the end of the statement */
  bool only;        /* the statement leaves the table's partitions alone, where it can */
} Draft;

typedef PgQuery__Constraint ConstraintNode;
typedef void Handler(Ddl *ddl, const Node *statement);

#define DDL_RAISE(ddl, ...) pgerror_raise(&(ddl)->exec->error, __VA_ARGS__)
#define DDL_REFUSE(ddl, ...) pgerror_refuse(&(ddl)->exec->error, __VA_ARGS__)
#define DDL_NEW(ddl, type, count) ARENA_NEW(pool_arena((ddl)->pool), type, count)
#define CONSTRAINT_KIND(kind) PG_QUERY__CONSTR_TYPE__CONSTR_##kind
#define OBJECT_TYPE(type) PG_QUERY__OBJECT_TYPE__OBJECT_##type
#define ALTERATION(kind) PG_QUERY__ALTER_TABLE_TYPE__AT_##kind

static inline bool ddl_failed(const Ddl *ddl) {
  return exec_failed(ddl->exec);
}

static inline const Catalog *ddl_catalog(const Ddl *ddl) {
  return ddl->exec->names.catalog;
}

/* A copy that lasts as long as the catalog. */
static inline const char *ddl_keep(const Ddl *ddl, const char *text) {
  return riffle_string(ddl->pool, text)->text;
}

static inline bool cascades(PgQuery__DropBehavior behavior) {
  return behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE;
}

/* The statements, each in the file of its subject. */
Handler table_create, table_create_as, table_alter, tables_truncate, index_create, view_create;
Handler sequence_create, sequence_alter, enum_create, enum_alter, schema_create;
Handler composite_create, range_create, domain_create, domain_alter;
Handler rule_create, foreign_table_create, object_define, cast_create, event_trigger_create,
    event_trigger_alter, database_set;
Handler object_rename, object_set_schema, objects_drop;
Handler extension_create, object_comment, object_set_owner, privileges_grant;

/* object.c */
void ddl_set_catalog(Ddl *ddl, const Catalog *catalog);
void ddl_put(Ddl *ddl, const Object *object);
Oid ddl_next_oid(Ddl *ddl);
/* See catalog_link. */
void ddl_link(Ddl *ddl, const riffle_value *key, const Object *object);
/* A copy of an object other than a table, which replaces it in the catalog. */
void *object_edit(Ddl *ddl, const Object *object);
/* It is an error if there is none, unless that is `missing_ok`, or if it is of another kind.
 * OBJECT_ENUM finds any type. */
const void *object_find(Ddl *ddl, ObjectKind kind, QualifiedName name, bool missing_ok);
/* The same, for a table, a view, a sequence or an index. */
const Object *relation_find(Ddl *ddl, QualifiedName name, bool missing_ok);
/* False for a type of object that the catalog never holds. */
bool object_kind_of(PgQuery__ObjectType type, ObjectKind *kind);
/* The name in a String, a List or a TypeName. */
QualifiedName name_of_node(const Node *node);
/* Whether an object may take this name. If not, that is an error. */
bool name_is_free(Ddl *ddl, ObjectKind kind, const char *schema, const char *name);
/* Gives a new object its oid and its name. With `if_not_exists`, it may fail without an error. */
bool object_begin(Ddl *ddl, Object *object, ObjectKind kind, QualifiedName name,
                  bool if_not_exists);
bool relation_begin(Ddl *ddl, Object *object, ObjectKind kind, const PgQuery__RangeVar *range,
                    bool if_not_exists);

/* refusal.c. What riffle lacks of a definition is noted in the catalog, and refused when it is met.
 */

/* If the error is a refusal, clears it and returns its message, which lasts. Otherwise NULL. */
const char *ddl_take_refusal(Ddl *ddl);
/* Likewise, but the refusal goes to an object that may still be changed. */
void object_take_refusal(Ddl *ddl, Object *object);
void table_refuse_writes(Ddl *ddl, Oid table, WriteRefusal refusal);
/* Removes the WriteRefusals of a rule or a constraint. False if there were none. */
bool table_forget_refusal(Ddl *ddl, Oid table, const char *name, bool is_rule);
/* In place of a constraint, refuses the writes that it would have checked. */
void constraint_set_aside(Ddl *ddl, const Table *table, const ConstraintNode *node,
                          const char *message);
/* That of the relation which the statement changes, or NULL. With one, its errors mean nothing. */
const char *statement_earlier_refusal(Ddl *ddl, const Node *statement);
/* In place of a statement that was refused and undone, refuses what it was about. False if it
 * cannot. */
bool statement_set_aside(Ddl *ddl, const Node *statement, const char *message);

/* omission.c */

/* It is refused if an event trigger would fire for the command. */
bool require_no_event_trigger(Ddl *ddl, const Node *statement, const char *command);
/* For DROP of a kind of object that the catalog does not hold. False for any other kind. */
bool omitted_drop(Ddl *ddl, const PgQuery__DropStmt *drop);

/* links.c */

/*
 * Files the objects that have changed since `before` under what they depend on. Types of columns,
 * foreign keys and partitions are filed at once, where they are defined.
 */
void links_update(Ddl *ddl, const Catalog *before);

/* name.c */
typedef enum NameSpace { AMONG_RELATIONS = 1, AMONG_CONSTRAINTS = 2 } NameSpace;
/* PostgreSQL's choice of `table_detail_label`, where `detail` may be NULL. */
const char *name_choose(Ddl *ddl, const Table *table, const char *detail, const char *label,
                        unsigned spaces);
const char *name_for_index(Ddl *ddl, const Table *table, const Index *index);
const char *name_for_foreign_key(Ddl *ddl, const Table *table, const Slots *columns);

/* draft.c */
/* Takes an object that object_begin has filled. */
Draft *draft_create(Ddl *ddl, const Object *object);
Draft *draft_open(Ddl *ddl, Oid oid);
/* The cells of its rows, for the caller to change. They will be held to every constraint. */
GPtrArray *draft_cells(Ddl *ddl, Draft *draft);
/* The same rows as they were before the statement. */
GPtrArray *draft_first_cells_new(Ddl *ddl, const Draft *draft);
/* Sets one cell of a row of draft_cells. The slot may be a new one. */
void draft_set_cell(Ddl *ddl, Draft *draft, guint row, int slot, Datum value);
/* Writes the rows again, and forgets the drafts. */
void drafts_finish(Ddl *ddl);
/* For the arrays of a draft's table. */
void *draft_grow(Ddl *ddl, void *items, size_t count, size_t size);
void draft_shrink(void *items, size_t *count, size_t size, size_t position);
#define DRAFT_APPEND(ddl, items, count, item)                                                      \
  ((items) = draft_grow(ddl, items, count, sizeof *(items)), (items)[(count)++] = (item))
#define DRAFT_REMOVE(items, count, position)                                                       \
  draft_shrink(items, &(count), sizeof *(items), position)
/* It is an error if a deferred check is owed for a row of the table, or by the constraint. */
bool require_no_after_triggers(Ddl *ddl, const Table *table, Oid constraint);

/* stored.c */
typedef enum Purpose {
  PURPOSE_DEFAULT,
  PURPOSE_GENERATION,
  PURPOSE_CHECK,
  PURPOSE_INDEX,
  PURPOSE_PREDICATE
} Purpose;
/* A copy of an expression or a query, which is not checked. `table` may be NULL. */
Stored *stored_new(Ddl *ddl, const Table *table, const Node *node);
/* Puts off a refusal that translating it has met, until a statement needs it. */
void stored_defer_refusal(Ddl *ddl, Stored *stored);
/* Checks an expression and completes its `uses`. A default or a generation is for `column`. */
bool stored_check(Ddl *ddl, Stored *stored, const Table *table, Purpose purpose,
                  const Column *column);
/* Both of those. */
const Stored *stored_expression(Ddl *ddl, const Table *table, const Node *node, Purpose purpose,
                                const Column *column);
/* A copy whose tree may be changed. */
Stored *stored_copy(Ddl *ddl, const Stored *stored);
void stored_add_uses(Ddl *ddl, Stored *stored, const Tree *uses);
/* Whether the expression reads this column. It is false if `stored` is NULL. */
bool stored_uses_column(Ddl *ddl, const Stored *stored, const Table *table, int slot);
const PgType *type_resolve(Ddl *ddl, const PgQuery__TypeName *name);
/* The plan of all the expressions of a table, to see that they still translate. */
Plan *table_plan_new(Ddl *ddl, const Table *table, PgError *error);
/* Where expressions are translated for a moment, over a row of `table` if that is not NULL. */
typedef struct Trial {
  Ddl *ddl;
  PlanContext context;
  Scope *scope;
  Source *row;
} Trial;
void trial_open(Trial *trial, Ddl *ddl, const Table *table);
void trial_close(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_close)
const PgExpr *trial_translate(Trial *trial, const Stored *stored, const char *clause);
/* Sets a slot of each of the draft's rows to what `value` gives for the row as it first was. */
void trial_fill(Trial *trial, Draft *draft, int slot, const PgExpr *value);

/* column.c */
/* Returns the slot, or NO_SLOT. */
int column_append(Ddl *ddl, Table *table, const char *name, const PgType *type);
bool column_name_is_free(Ddl *ddl, const Table *table, const char *name);
/* Whether a column of the table may have this type. If not, that is an error. */
bool column_type_fits(Ddl *ddl, const Table *table, const PgType *type);
/* The type of a definition, with its collation checked. */
const PgType *column_type(Ddl *ddl, const PgQuery__ColumnDef *definition);
/*
 * Appends a column, and adds to `constraints` those that need the rest of the table. A definition
 * with no type adds to a column that is there.
 */
int column_define(Ddl *ddl, Table *table, const PgQuery__ColumnDef *definition,
                  GPtrArray *constraints);
/* Gives columns the defaults and the generations among `constraints`. */
void columns_complete(Ddl *ddl, Table *table, const GPtrArray *constraints);
void column_add_identity(Ddl *ddl, Table *table, int slot, const ConstraintNode *node);
Identity identity_of(int letter);

/* alter_column.c */
/* For a subcommand of ALTER TABLE that names a column which should exist. */
void column_alter(Ddl *ddl, Draft *draft, const PgQuery__AlterTableCmd *command);
/* Fills a column that has just been added. */
void column_fill(Ddl *ddl, Draft *draft, int slot);

/* constraint.c */
/* Adds the checks, keys and foreign keys among `constraints`. */
void constraints_add(Ddl *ddl, Table *table, const GPtrArray *constraints);
/* A constraint of the table, which a bare index is not. NULL with no error if there is none. */
Constraint *constraint_find(const Table *table, const char *name);
Constraint *constraint_require(Ddl *ddl, const Table *table, const char *name);
/* Files the table under a name for one of its constraints. It is an error if it has one so named.
 */
bool constraint_claim_name(Ddl *ddl, const Table *table, const char *name);
void check_install(Ddl *ddl, Table *table, Check check);
void checks_sort(Table *table);
/* The slots of named columns. */
bool slots_find(Ddl *ddl, const Table *table, Node *const *names, size_t count, Slots *slots);

/* foreign_key.c */
void foreign_key_add(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint);
/* The table's foreign key with this oid, or NULL. */
ForeignKey *foreign_key_find(const Table *table, Oid oid);
/* Checks again the foreign keys from and to a table whose columns have changed type. */
void foreign_keys_review(Ddl *ddl, const Table *table);
bool table_refers_to(const Table *child, Oid parent);

/* index.c */
/* For PRIMARY KEY and UNIQUE. */
void index_add_key(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint);
void index_add_element(Ddl *ddl, const Table *table, Index *index,
                       const PgQuery__IndexElem *element);
void index_add_exclusion(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint);
/* Gives it an oid and, if it has none, a name. */
void index_install(Ddl *ddl, Table *table, Index *index);
bool index_uses_column(Ddl *ddl, const Table *table, const Index *index, int slot);

/* partition.c */

void partition_key_define(Ddl *ddl, Table *table, const PgQuery__PartitionSpec *spec);
/* It is an error if the table is partitioned so that it cannot have this index. */
bool partition_key_allows(Ddl *ddl, const Table *table, const Index *index);
void partition_attach(Ddl *ddl, const Table *parent, Table *partition,
                      const PgQuery__PartitionBoundSpec *spec);
/* ATTACH PARTITION or DETACH PARTITION. */
void partition_alter(Ddl *ddl, const Table *parent, const PgQuery__AlterTableCmd *command);
void partition_attach_index(Ddl *ddl, const Object *index, const PgQuery__PartitionCmd *change);

/* partition_copies.c */

/* Gives a table's partitions what the statement has changed of it, but for the types of columns. */
void partitions_follow(Ddl *ddl, const Draft *parent);
/* Gives a new partition the copies that it lacks. */
void partition_adopt(Ddl *ddl, const Table *parent, Table *partition);
/* Makes the copies of a detached partition its own. */
void partition_disown(const Table *parent, Table *partition);

/* sequence.c */
/* Makes the sequence of a serial or identity column. `like`, if not NULL, gives its settings. */
void sequence_create_for(Ddl *ddl, Table *table, int slot, Node *const *options, size_t count,
                         const Sequence *like);
/* Whether the column that owns the sequence is an identity column that draws from it. */
bool sequence_is_identity(const Table *owner, const Object *sequence);
/* Applies options and, unless it is NULL, a new type. */
void sequence_change(Ddl *ddl, Oid oid, Node *const *options, size_t count, const PgType *type);

/* enum.c */
/* Gives an enum, and the columns that have it, a type for its present name and these labels. */
void enum_retype(Ddl *ddl, Enum *enumeration, const riffle_value *labels);

/* type.c */

/* Adds a range type or, with no `subtype`, an opaque one. */
void base_type_install(Ddl *ddl, const Object *object, const PgType *subtype);
/* The oid of a type that the schema defines, or of an array's items. NULL for any other. */
Oid type_oid(const PgType *type);
/* Gives the columns of a type its present form. Their values change too, unless `only_names` have.
 */
void type_refresh_users(Ddl *ddl, Oid oid, bool only_names);

/* view.c */
Plan *view_plan_new(Ddl *ddl, const Stored *query, PgError *error);
/* The name of a column that a query gives, unless there is an alias for it. */
const char *query_column_name(const PlanQuery *query, Node *const *aliases, size_t count,
                              size_t index);
/* Whether a view depends on an object or, unless `slot` is NO_SLOT, on that column of it. */
bool views_use(Ddl *ddl, Oid oid, int slot);
/* Its position, or NO_SLOT after an error. */
int view_require_column(Ddl *ddl, const PgView *view, const char *name);
void view_rename_column(Ddl *ddl, const PgView *view, const char *from, const char *to);

/* rename.c */
void object_move(Ddl *ddl, const Object *object, const char *schema, const char *name);

/* drop.c. Each removes what goes with its subject, and leaves the rest to drop_dependents. */
void drop_object(Ddl *ddl, const Object *object);
void drop_column(Ddl *ddl, Draft *draft, int slot);
void drop_constraint(Ddl *ddl, Draft *draft, Oid oid);
/* Removes all that refers to something dropped or, without CASCADE, fails if anything does. */
void drop_dependents(Ddl *ddl, PgQuery__DropBehavior behavior, const char *noun, const char *name);

#endif
